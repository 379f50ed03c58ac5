package secret

import (
	"slices"
	"strings"
	"time"
)

// loginPrefix starts the names of logins. With its colon none is a valid name, so no secret() reaches one.
const loginPrefix = "login:"

func (e entry) isLogin() bool { return strings.HasPrefix(e.Name, loginPrefix) }

// Logins returns what is stored of OAuth logins, by key.
func (s *Store) Logins() (map[string][]byte, error) {
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	logins := map[string][]byte{}
	for _, e := range c.logins {
		logins[strings.TrimPrefix(e.Name, loginPrefix)] = e.Value
	}
	return logins, nil
}

// SetLogin stores a login, or with nil removes it.
func (s *Store) SetLogin(key string, value []byte) error {
	return s.update(func(c *contents) error {
		c.logins = slices.DeleteFunc(c.logins, func(e entry) bool { return e.Name == loginPrefix+key })
		if now := time.Now().UTC(); value != nil {
			c.logins = append(c.logins, entry{Name: loginPrefix + key, Type: "token", Value: value, Created: now, Updated: now})
		}
		return nil
	})
}
