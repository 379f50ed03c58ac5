package mask

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Lengths below which a part of a secret is too likely to be an ordinary word.
const (
	shortestPart    = 8
	shortestSegment = 16
)

// Parts returns what a server may take out of a secret, and repeat alone: the password, parameters and long
// path segments of a URL, the token after a scheme such as Bearer, and the credentials in a JSON object.
func Parts(secret string) []string {
	var parts []string
	var object map[string]any
	if words := strings.Split(secret, " "); len(words) == 2 {
		parts = words[1:]
	}
	if u, err := url.Parse(secret); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		parts = append(slices.DeleteFunc(strings.Split(u.Path, "/"), func(s string) bool { return len(s) < shortestSegment }), password)
		for _, values := range u.Query() {
			parts = append(parts, values...)
		}
	} else if strings.HasPrefix(strings.TrimSpace(secret), "{") && json.Unmarshal([]byte(secret), &object) == nil {
		for key, value := range object {
			if text, ok := value.(string); ok && SecretName(key) {
				parts = append(parts, text)
			}
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestPart })
}
