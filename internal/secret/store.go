// Package secret keeps mcpform's encrypted store, and finds the value that a reference stands for.
package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

const (
	// MaxValue is the size of the largest secret, in bytes.
	MaxValue = 1 << 20
	// lockWait outlasts a writer that waits for the keyring.
	lockWait = keyringWait + 30*time.Second
)

// ErrNotFound matches the error for a secret that does not exist, and no other: a default may stand in for it.
var ErrNotFound = errors.New("no such secret")

// absent is an error with advice that also matches ErrNotFound.
type absent struct{ error }

func (a absent) Unwrap() error      { return a.error }
func (absent) Is(target error) bool { return target == ErrNotFound }

func notFound(summary, advice string) error { return absent{diag.New(summary, advice)} }

// Store is the user's encrypted secrets. It is safe for concurrent use, also by several processes.
type Store struct {
	// dir is a folder of its own, since an apply sweeps staged files from the state folder under another lock.
	dir     string
	getenv  func(string) string
	keyring systemKeyring

	mu   sync.Mutex
	keys map[origin][]byte
}

// Open returns the store in mcpform's state folder. It reads nothing yet.
func Open(state string, getenv func(string) string) *Store {
	return &Store{dir: filepath.Join(state, "secrets"), getenv: getenv, keyring: realKeyring(getenv), keys: map[origin][]byte{}}
}

func (s *Store) path() string { return filepath.Join(s.dir, "store.json") }

// Get returns a repository's secret, or else the global one of that name. A link has no value.
func (s *Store) Get(repository, name string) (value string, item Item, err error) {
	c, err := s.load()
	if err != nil {
		return "", Item{}, err
	}
	if c.followed { // Once it is saved, the checkout may move. If that fails, the next use tries again.
		_ = s.update(func(*contents) error { return nil })
	}
	for _, owner := range []string{repository, ""} {
		if i := c.index(owner, name); i >= 0 {
			return string(c.entries[i].Value), c.entries[i].item(), nil
		}
	}
	command := "mcpform secret set " + name
	if repository == "" {
		command += " --global"
	}
	return "", Item{}, c.missing(repository, name, "Set it with `"+command+"`.")
}

// Set stores a value, or the item's link, and reports whether it replaced one. It sets the item's times itself.
func (s *Store) Set(item Item, value string) (replaced bool, err error) {
	problem := checkValue(item.Name, value)
	if item.Link != "" {
		problem = checkLink(item.Link, value)
	}
	if item.Type == "" {
		item.Type = guessType(item.Name, value)
	}
	if err := cmp.Or(item.check(), problem); err != nil {
		return false, err
	}
	err = s.update(func(c *contents) error {
		now := time.Now().UTC()
		e := entry{item.Name, item.Type, []byte(item.Repository), []byte(value), now, now, false, item.Link}
		i := c.index(item.Repository, item.Name)
		if replaced = i >= 0; replaced {
			e.Created = c.entries[i].Created
			c.entries[i] = e
		} else {
			c.entries = append(c.entries, e)
		}
		return nil
	})
	return replaced && err == nil, err
}

// Held is a secret's value.
type Held struct {
	Value string
	// Imported says that Add stored it, and that nobody has set it since.
	Imported bool
}

// Values returns what a repository's names stand for, with the global ones that it falls back on.
func (s *Store) Values(repository string) (map[string]Held, error) {
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	values := map[string]Held{}
	for _, e := range c.entries {
		if _, own := values[e.Name]; Same(string(e.Repository), repository) || len(e.Repository) == 0 && !own {
			values[e.Name] = Held{string(e.Value), e.Imported}
		}
	}
	return values, nil
}

// Add stores several values of a repository at once. It refuses to put any over another value.
func (s *Store) Add(repository string, values map[string]string) error {
	return s.update(func(c *contents) error {
		now := time.Now().UTC()
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value, i := values[name], c.index(repository, name)
			if err := checkValue(name, value); err != nil {
				return err
			} else if i >= 0 && string(c.entries[i].Value) != value {
				return diag.New(fmt.Sprintf("the secret %q has just been given another value", name), "Run the command again.")
			} else if i < 0 {
				c.entries = append(c.entries, entry{name, guessType(name, value), []byte(repository), []byte(value), now, now, true, ""})
			}
		}
		return nil
	})
}

// Remove deletes a secret. It never falls back on the global one.
func (s *Store) Remove(repository, name string) error {
	return s.update(func(c *contents) error {
		i := c.index(repository, name)
		switch {
		case i >= 0:
			c.entries = slices.Delete(c.entries, i, i+1)
			return nil
		case c.index("", name) >= 0:
			return notFound(fmt.Sprintf("this repository has no secret %q", name), "There is a global one: remove it with --global.")
		}
		return c.missing(repository, name, "See the names with `mcpform secret list`.")
	})
}

// List describes every secret, in order of repository and name.
func (s *Store) List() ([]Item, error) {
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, e := range c.entries {
		items = append(items, e.item())
	}
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Name, b.Name))
	})
	return items, nil
}

// update changes the store under its lock. A store that cannot be read is left as it is.
func (s *Store) update(change func(*contents) error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return cannotWrite(s.dir, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return diag.New("another mcpform is changing the secret store", "Let it finish, or stop it, and try again.")
	} else if err != nil {
		return cannotWrite(lock.Path(), err)
	}
	defer lock.Close()
	c, err := s.load()
	if err != nil {
		return err
	}
	if err := change(c); err != nil {
		return err
	}
	disk.Sweep(c.file)
	return s.save(c)
}

func cannotWrite(path string, err error) error {
	return diag.New(fmt.Sprintf("cannot write %s: %v", path, disk.Cause(err)), "Check its permissions, and that the disk has room.")
}

func (c *contents) index(repository, name string) int {
	return slices.IndexFunc(c.entries, func(e entry) bool { return e.Name == name && Same(string(e.Repository), repository) })
}

// missing is the error for a name that a repository does not have, with any near miss.
func (c *contents) missing(repository, name, advice string) error {
	var visible []string
	elsewhere := ""
	for _, e := range c.entries {
		if len(e.Repository) == 0 || Same(string(e.Repository), repository) {
			visible = append(visible, e.Name)
		} else if e.Name == name {
			elsewhere = " Another repository has one of that name; only those set with --global are shared."
		}
	}
	return notFound(fmt.Sprintf("there is no secret %q", name), suggest(name, visible, advice)+elsewhere)
}

// suggest puts the nearest name, if one is near, before some advice.
func suggest(name string, names []string, advice string) string {
	// The others are not listed: in a file that is no dotenv file, they may be values.
	if near := diag.Suggest(name, names); strings.HasPrefix(near, "Did you mean") {
		return near + " " + advice
	}
	return advice
}
