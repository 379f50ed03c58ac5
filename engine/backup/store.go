package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
)

// What is kept when old backups are pruned. The newest always is.
const (
	KeepCount = 100
	KeepBytes = 500_000_000
)

const (
	stampLayout = "20060102-150405"
	manifest    = "backup.json"
)

// Store is the folder that holds the backups, one folder each. Whoever changes it holds mcpform's lock.
type Store string

// IDs lists the backups, the newest first.
func (s Store) IDs() []string {
	entries, _ := os.ReadDir(string(s))
	var ids []string
	for _, entry := range entries {
		if stamp, _ := splitID(entry.Name()); stamp != "" {
			ids = append(ids, entry.Name())
		}
	}
	slices.SortFunc(ids, func(a, b string) int {
		stampA, serialA := splitID(a)
		stampB, serialB := splitID(b)
		return cmp.Or(cmp.Compare(stampB, stampA), serialB-serialA)
	})
	return ids
}

func splitID(id string) (stamp string, serial int) {
	stamp = id[:min(len(id), len(stampLayout))]
	serial, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(id[len(stamp):], "-"), "1"))
	if _, bad := time.Parse(stampLayout, stamp); bad != nil || err != nil {
		return "", 0
	}
	return stamp, serial
}

// Begin gives a backup its id and its folder. The id sorts after all others, even if the clock has been set back.
func (s Store) Begin(b *Backup) error {
	b.FormatVersion, b.ID = formatVersion, b.Time.UTC().Format(stampLayout)
	if ids := s.IDs(); len(ids) > 0 {
		if stamp, serial := splitID(ids[0]); stamp >= b.ID {
			b.ID = fmt.Sprintf("%s-%d", stamp, serial+1)
		}
	}
	return os.MkdirAll(filepath.Join(string(s), b.ID), 0o700)
}

// Save writes a backup's manifest. Without one, its folder is the leftover of a run that changed nothing.
func (s Store) Save(b *Backup) error {
	return disk.Write(filepath.Join(string(s), b.ID, manifest), b.encode(), 0o600)
}

// Copy returns where the earlier version of a backup's file at an index is kept.
func (s Store) Copy(b *Backup, index int) string {
	return filepath.Join(string(s), b.ID, fmt.Sprintf("%d-%s", index+1, strings.TrimLeft(filepath.Base(b.Files[index].File), ".")))
}

// ErrNotFound says that there is no backup with an id.
var ErrNotFound = errors.New("no such backup")

// Load reads a backup's manifest.
func (s Store) Load(id string) (*Backup, error) { return s.load(id, false) }

// Outline is Load, but only for the names and what describes the backup. It leaves out the states, which are most of the work.
func (s Store) Outline(id string) (*Backup, error) { return s.load(id, true) }

func (s Store) load(id string, outline bool) (*Backup, error) {
	path := filepath.Join(string(s), id, manifest)
	if stamp, _ := splitID(id); stamp == "" {
		return nil, ErrNotFound
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	if outline {
		data = withoutStates(data)
	}
	b := &Backup{}
	if err := record.Decode(path, data, formatVersion, b); err != nil {
		return nil, err
	}
	if b.ID = id; slices.ContainsFunc(b.Tables, func(t Table) bool { return len(t.Table) == 0 }) ||
		slices.ContainsFunc(b.Files, func(f File) bool { return len(f.Table) == 0 }) {
		return nil, diag.New(path+" is damaged", "")
	}
	return b, nil
}

// Size returns the bytes that a backup takes.
func (s Store) Size(id string) (size int64) {
	entries, _ := os.ReadDir(filepath.Join(string(s), id))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// Remove deletes a backup.
func (s Store) Remove(id string) error {
	_ = os.Remove(filepath.Join(string(s), id, manifest)) // First, so that a kill leaves no backup that lacks its files.
	return os.RemoveAll(filepath.Join(string(s), id))
}

// Prune removes the oldest backups until at most count are left, in at most the given bytes.
// The newest is never removed for its size.
func (s Store) Prune(count int, bytes int64) (removed []string, err error) {
	kept := 0
	for _, id := range s.IDs() {
		if !disk.Exists(filepath.Join(string(s), id, manifest)) {
			_ = s.Remove(id)
			continue
		}
		if bytes -= s.Size(id); kept < count && (bytes >= 0 || kept == 0) {
			kept++
		} else if err := s.Remove(id); err != nil {
			return removed, err
		} else {
			removed = append(removed, id)
		}
	}
	return removed, nil
}
