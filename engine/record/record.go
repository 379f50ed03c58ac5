// Package record remembers which entries mcpform wrote: in mcpform.lock for committed files,
// and in the user's ledger for the rest. It holds digests, never values.
package record

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
)

// Claim says that a configuration wrote an entry.
type Claim struct {
	// Owner identifies the configuration across clones, and Dir is the one that applied it last.
	Owner  string `json:"owner,omitempty"`
	Dir    string `json:"dir,omitempty"`
	Digest string `json:"digest"`
	// Committed says that the claim is in mcpform.lock, which needs no owner.
	Committed bool `json:"committed,omitempty"`
	// Sensitive lists the paths in the entry that hold sensitive values.
	Sensitive []string `json:"sensitive,omitempty"`
	// Personal says that it comes from mcpform.local.hcl, which other checkouts do not have.
	Personal bool `json:"personal,omitempty"`
	// Lost says that another owner took the entry over.
	Lost bool `json:"lost,omitempty"`
}

// Imported is the digest of an entry that was imported with a credential in it, and that still has it.
// A real digest would help to guess the credential.
const Imported = "imported"

// Digest returns the digest of an entry's normal form, for mcpform.lock.
func Digest(normal any) string {
	sum := sha256.Sum256([]byte(document.Canonical(normal)))
	return hex.EncodeToString(sum[:16])
}

// KeyName is the key's file in the state folder.
const KeyName = "key"

// Key is the machine's key. Digests outside the repository are made with it, since an entry there may hold a weak password.
type Key struct {
	file   *disk.File
	secret []byte
}

// newSecret is the same throughout a run, so that its plans can be compared before the key is stored.
var newSecret = sync.OnceValue(rand.Text)

// ReadKey reads the key from the state folder, or makes one that Save will store.
func ReadKey(state string) (*Key, error) {
	file, err := disk.Read(filepath.Join(state, KeyName))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", filepath.Join(state, KeyName), err)
	}
	if !file.Exists() {
		return &Key{file, []byte(newSecret())}, nil
	}
	return &Key{file, file.Data}, nil
}

// Save stores a new key. The caller holds mcpform's lock.
func (k *Key) Save() error {
	if k.file.Exists() || !k.file.Unchanged() {
		return nil
	}
	return k.file.Replace(k.secret, 0o600)
}

// Digest returns the keyed digest of an entry's normal form.
func (k *Key) Digest(normal any) string {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(document.Canonical(normal)))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Decode reads one of mcpform's own JSON files into a value, and refuses a version that is newer than the given one.
func Decode(name string, data []byte, version int, into any) error {
	var header struct {
		FormatVersion int `json:"format_version"`
	}
	_ = json.Unmarshal(data, &header)
	if err := CheckVersion(name, header.FormatVersion, version); err != nil {
		return err
	}
	if json.Unmarshal(data, into) != nil {
		return damaged(name)
	}
	return nil
}

// CheckVersion refuses a file whose format_version is missing, or newer than the one known.
func CheckVersion(name string, found, known int) error {
	switch {
	case found > known:
		return diag.At(diag.Position{File: name}, fmt.Sprintf("%s was written by a newer mcpform", name),
			fmt.Sprintf("It has format %d, and this version reads up to %d. Upgrade mcpform.", found, known))
	case found < 1:
		return damaged(name)
	}
	return nil
}

func damaged(name string) error {
	return diag.At(diag.Position{File: name}, name+" is damaged, or is not a file that mcpform wrote", "Put back a good copy, or move it away.")
}

// Compare orders claims by owner.
func Compare(a, b Claim) int { return strings.Compare(a.Owner, b.Owner) }
