package module

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
)

// Limits on a fetched module.
const (
	MaxFiles = 2000
	MaxBytes = 32_000_000
)

var errTooLarge = fmt.Errorf("a module can have %d files and %d MB; give it a folder of its own", MaxFiles, MaxBytes/1_000_000)

// Pin says what a module's source stood for when it was locked.
type Pin struct{ Source, Commit, Digest string }

// ReadPin takes a stored pin. It returns the zero Pin for anything else, since a lock comes from the repository.
func ReadPin(stored any) Pin {
	fields, _ := stored.(document.Object)
	text := func(key string) string { value, _ := fields.Get(key).(string); return value }
	if commit := text("commit"); len(commit) == 40 && isHex(commit) {
		return Pin{text("source"), commit, text("digest")}
	}
	return Pin{}
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// Value returns the pin as it is stored.
func (p Pin) Value() document.Object {
	return document.Object{{Key: "source", Value: p.Source}, {Key: "commit", Value: p.Commit}, {Key: "digest", Value: p.Digest}}
}

// CacheName names the pin's folder in the cache. It depends on the whole pin, so that
// a lock cannot pair one source with what was fetched from another.
func (p Pin) CacheName() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", p))
	return hex.EncodeToString(sum[:16])
}

// In reports whether a folder holds exactly what is pinned.
func (p Pin) In(dir string) bool {
	content, err := Read(dir)
	return err == nil && content.Digest() == p.Digest
}

// Content holds a module's files, by their paths from the root of their repository.
type Content map[string][]byte

// Digest returns a digest of the names and the bytes. It is the same for a checkout in which git has written CRLF.
func (c Content) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(c)) {
		data := c[name]
		if bytes.IndexByte(data, 0) < 0 {
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		_, _ = fmt.Fprintf(hash, "%s\x00%d\x00%s", name, len(data), data)
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// Read returns what Write has put in a folder, or what has become of it.
func Read(dir string) (Content, error) {
	content, size := Content{}, int64(0)
	return content, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := disk.Within(dir, path)
		switch hidden := path != dir && !Carries(name); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", name)
		}
		if size += info.Size(); size > MaxBytes || len(content) >= MaxFiles {
			return errTooLarge
		}
		content[name], err = os.ReadFile(path)
		return err
	})
}

// Write makes a folder hold the content and nothing else. A kill leaves it as it was, or missing.
func (c Content) Write(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".staging-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fresh := filepath.Join(staging, "new")
	for name, data := range c {
		path := filepath.Join(fresh, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	_ = os.Rename(dir, filepath.Join(staging, "old")) // If it is there and stays, the next step says so.
	return os.Rename(fresh, dir)
}
