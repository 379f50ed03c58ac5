package secret

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

const (
	keyVariable = "MCPFORM_SECRET_KEY"
	keySize     = 32
	// rounds stretches a passphrase. It is part of the file's format.
	rounds = 600_000
)

// The sources of a key.
const (
	fromEnvironment = "environment"
	fromKeyring     = "keyring"
	fromFile        = "file"
)

// origin says where a store's key is. It is chosen once, when the store is made.
type origin struct {
	Source string `json:"key_source"`
	// ID is random. It salts the key, and names the store's item in the keyring.
	ID string `json:"id"`
}

func (s *Store) keyPath() string { return filepath.Join(s.dir, "key") }

// place names a key's source for a message.
func (s *Store) place(o origin) string {
	switch o.Source {
	case fromEnvironment:
		return keyVariable
	case fromKeyring:
		return "the system's keyring"
	}
	return s.keyPath()
}

// newKey finds or makes the key of a new store.
func (s *Store) newKey() (origin, error) {
	id := rand.Text()
	if s.getenv(keyVariable) != "" {
		return origin{fromEnvironment, id}, nil
	}
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // It never fails.
	text := hex.EncodeToString(key)
	if s.keyring.keep(id, text) {
		return origin{fromKeyring, id}, nil
	}
	// A key that is there stays, since a store that was moved away may come back.
	file, err := disk.Read(s.keyPath())
	if err == nil && len(file.Data) == 0 {
		err = file.Replace([]byte(text+"\n"), 0o600)
	}
	if err != nil {
		return origin{}, cannotWrite(s.keyPath(), err)
	}
	return origin{fromFile, id}, nil
}

// key returns a store's key, and asks the keyring or stretches a passphrase only once.
func (s *Store) key(o origin) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := s.keys[o]; key != nil {
		return key, nil
	}
	text, err := s.keyText(o)
	if err != nil {
		return nil, err
	}
	key := rawKey(text)
	if key == nil {
		if key, err = pbkdf2.Key(sha256.New, text, []byte(o.ID), rounds, keySize); err != nil {
			return nil, err
		}
	}
	s.keys[o] = key
	return key, nil
}

// keyText reads a key from its source.
func (s *Store) keyText(o origin) (string, error) {
	is := "the secret store's key is in " + s.place(o)
	switch o.Source {
	case fromEnvironment:
		if text := s.getenv(keyVariable); text != "" {
			return text, nil
		}
		return "", s.keyError(is+", which is not set", "Set it as it was when the store was made, also for the client that starts the server.")
	case fromKeyring:
		text, err := s.keyring.fetch(o.ID)
		if errors.Is(err, keyring.ErrNotFound) {
			return "", s.keyError(is+", which no longer has it", fmt.Sprintf("Restore the keyring's item %q of the service %q.", o.ID, keyringService))
		} else if err != nil {
			return "", diag.New(fmt.Sprintf("%s, which cannot be read: %v", is, err),
				"Run this in your desktop session, with the keyring unlocked and without "+keyringVariable+"=off.")
		}
		return text, nil
	case fromFile:
		file, err := disk.Read(s.keyPath())
		if err != nil {
			return "", cannotRead(s.keyPath(), err)
		}
		if !file.Exists() {
			return "", s.keyError(is+", which is missing", "Put that file back.")
		}
		return string(file.Data), nil
	}
	return "", s.damaged()
}

// DropKey removes the store's key from the system's keyring, if that is where it is. The secrets are lost with it.
func (s *Store) DropKey() error {
	file, err := disk.Read(s.path())
	if err != nil {
		return cannotRead(s.path(), err)
	}
	var o origin
	_ = json.Unmarshal(file.Data, &o) // A store that is missing or damaged names no key.
	if o.Source != fromKeyring {
		return nil
	}
	if err := s.keyring.drop(o.ID); err != nil {
		return fmt.Errorf("its key cannot be removed from the system's keyring (%w): use your desktop session, with the keyring unlocked", err)
	}
	return nil
}

func (s *Store) keyError(summary, advice string) error {
	return diag.New(summary, advice+" If the key is lost, move "+s.path()+" away and set the secrets again.")
}

// rawKey returns the key that a text spells in hex or base64, which needs no stretching, or nil.
func rawKey(text string) []byte {
	text = strings.TrimRight(strings.TrimSpace(text), "=")
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString} {
		if key, err := decode(text); err == nil && len(key) == keySize {
			return key
		}
	}
	return nil
}
