package secret

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
)

// Only a store that has a link has the later format: an older mcpform would take the link for an empty value, and drop it.
const (
	plainFormat  = 1
	linkedFormat = 2
)

// envelope is the store's file. The entries are sealed as one, so none can be renamed, moved or dropped unnoticed.
type envelope struct {
	FormatVersion int `json:"format_version"`
	origin
	// KeyCheck tells a wrong key from damage.
	KeyCheck []byte `json:"key_check"`
	Sealed   []byte `json:"sealed"`
}

// entry is a secret. Paths and values are bytes, since JSON would alter a string that is not UTF-8.
type entry struct {
	Name       string    `json:"name"`
	Type       string    `json:"type"`
	Repository []byte    `json:"repository"`
	Value      []byte    `json:"value"`
	Created    time.Time `json:"created"`
	Updated    time.Time `json:"updated"`
	Imported   bool      `json:"imported,omitempty"`
	Link       string    `json:"link,omitempty"`
}

func (e entry) item() Item {
	return Item{e.Name, string(e.Repository), e.Type, e.Link, e.Created, e.Updated}
}

// contents is the store as it was read.
type contents struct {
	// followed says that followOrigins has changed what was read.
	followed bool
	file     *disk.File
	origin   origin
	entries  []entry
	// logins are apart in memory, so that no way to a secret leads to one.
	logins []entry
}

// load reads and decrypts the store. A missing one is empty, and needs no key.
func (s *Store) load() (*contents, error) {
	file, err := disk.Read(s.path())
	if err != nil {
		return nil, cannotRead(s.path(), err)
	}
	c := &contents{file: file}
	if !file.Exists() {
		return c, nil
	}
	var e envelope
	if err := record.Decode(s.path(), file.Data, linkedFormat, &e); err != nil {
		return nil, err
	}
	if c.origin = e.origin; e.ID == "" || len(e.KeyCheck) == 0 {
		return nil, s.damaged()
	}
	aead, check, err := s.cipher(e.origin)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(check, e.KeyCheck) {
		return nil, s.keyError("the key in "+s.place(e.origin)+" does not open the secret store", "Put back the key that the store was made with.")
	}
	plain, err := aead.Open(nil, nil, e.Sealed, e.header())
	if err != nil || json.Unmarshal(plain, &c.entries) != nil {
		return nil, s.damaged()
	}
	c.logins = slices.DeleteFunc(slices.Clone(c.entries), func(e entry) bool { return !e.isLogin() })
	c.entries = slices.DeleteFunc(c.entries, entry.isLogin)
	c.followOrigins()
	return c, nil
}

// save encrypts and replaces the store, and gives a new one its key. The caller holds the lock.
func (s *Store) save(c *contents) (err error) {
	if c.file.Exists() {
		// The new file takes the old one's mode, which a copy from elsewhere may have widened.
		if os.Chmod(s.path(), 0o600) != nil {
			return diag.New("cannot make "+s.path()+" private", "Check that it belongs to you, and that its disk can be written.")
		}
	} else if c.origin, err = s.newKey(); err != nil {
		return err
	}
	aead, check, err := s.cipher(c.origin)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(slices.Concat(c.entries, c.logins))
	if err != nil {
		return err
	}
	e := envelope{FormatVersion: plainFormat, origin: c.origin, KeyCheck: check}
	if slices.ContainsFunc(c.entries, func(e entry) bool { return e.Link != "" }) {
		e.FormatVersion = linkedFormat
	}
	e.Sealed = aead.Seal(nil, nil, plain, e.header())
	data, _ := json.MarshalIndent(e, "", "  ") // It holds only strings and a number.
	if err := disk.Write(s.path(), append(data, '\n'), 0o600); err != nil {
		return cannotWrite(s.path(), err)
	}
	return nil
}

// header is what is authenticated without being encrypted.
func (e envelope) header() []byte {
	return fmt.Appendf(nil, "%d %s %s", e.FormatVersion, e.Source, e.ID)
}

// cipher returns the store's AES-256-GCM, and the check value of its key.
func (s *Store) cipher(o origin) (aead cipher.AEAD, check []byte, err error) {
	key, err := s.key(o)
	if err != nil {
		return nil, nil, err
	}
	derived, err := hkdf.Key(sha256.New, key, []byte(o.ID), "mcpform secret store", keySize+8)
	if err != nil {
		return nil, nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, nil, err
	}
	aead, err = cipher.NewGCMWithRandomNonce(block)
	return aead, derived[keySize:], err
}

func (s *Store) damaged() error {
	return diag.New("the secret store "+s.path()+" is damaged", "Put back a good copy, or move it away and set the secrets again.")
}

func cannotRead(path string, err error) error {
	return diag.New(fmt.Sprintf("cannot read %s: %v", path, disk.Cause(err)), "Check the path and its permissions.")
}
