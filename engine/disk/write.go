package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

// Staged is the new content of a file, written and synced beside it.
type Staged struct {
	file    *File
	pieces  [][]byte
	temp    string
	made    []string // folders, the deepest first
	inPlace bool
	torn    bool
}

// Stage prepares to replace the file. The mode is for a new file; an existing one keeps its own.
func (f *File) Stage(pieces [][]byte, mode fs.FileMode) (*Staged, error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	if size > MaxSize {
		return nil, errors.New("it would be larger than the limit of 1 GB")
	}
	dir, prefix := filepath.Dir(f.Real), "."+filepath.Base(f.Real)+tempMark
	s := &Staged{file: f, pieces: pieces}
	for missing := dir; !f.Exists() && filepath.Dir(missing) != missing; missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); err == nil {
			break
		}
		s.made = append(s.made, missing)
	}
	if f.Exists() {
		// A rename would go through on a read-only file, against the wish of whoever made it so.
		probe, err := os.OpenFile(f.Real, os.O_WRONLY, 0)
		if err != nil {
			return nil, Cause(err)
		}
		_ = probe.Close()
		mode = f.info.Mode().Perm()
	} else if err := os.MkdirAll(dir, mode|mode&0o444>>2); err != nil {
		s.Discard()
		return nil, Cause(err)
	}
	out, err := os.CreateTemp(dir, prefix)
	if err != nil {
		s.Discard()
		return nil, Cause(err)
	}
	s.temp = out.Name()
	s.inPlace = f.Exists() && copyOwner(out, f) != nil
	if err := fill(out, pieces, out.Chmod(mode)); err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

const tempMark = ".mcpform-"

// Sweep removes the staged files that a killed run left beside some files. The caller holds mcpform's lock.
func Sweep(files ...*File) {
	swept := map[string]bool{}
	for _, f := range files {
		dir := filepath.Dir(f.Real)
		if swept[dir] {
			continue
		}
		swept[dir] = true
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name := strings.TrimRight(entry.Name(), "0123456789")
			if name != entry.Name() && name[:min(1, len(name))] == "." && strings.HasSuffix(name, tempMark) {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

// fill writes, syncs and closes a file, unless there is an error already.
func fill(out *os.File, pieces [][]byte, err error) error {
	size := 0
	for _, piece := range pieces {
		if size += len(piece); err == nil {
			_, err = out.Write(piece)
		}
	}
	if err == nil {
		err = errors.Join(out.Truncate(int64(size)), out.Sync())
	}
	return Cause(errors.Join(err, out.Close()))
}

// Discard removes what was staged and not committed, and the folders made for it if they are empty.
func (s *Staged) Discard() {
	if s == nil {
		return
	}
	for _, path := range append([]string{s.temp}, s.made...) {
		_ = os.Remove(path)
	}
}

// ErrChanged says that another program has written a file since it was read.
var ErrChanged = diag.Stale.Mark(errors.New("it changed after the plan was made; run the command again"))

// Commit replaces the file, after keeping the old one at the path backup, if that is given.
// If the file is no longer as it was read, it returns ErrChanged and has done nothing.
//
// A file that cannot be replaced by rename, because it is mounted singly or belongs to
// another user, is written in place. A kill can then leave it torn, and the backup is the remedy.
func (s *Staged) Commit(backup string) error {
	f := s.file
	seen, _ := os.Stat(f.Real)
	if !f.Unchanged() {
		return ErrChanged
	}
	if backup != "" && f.Exists() {
		// A file that is about to lose its only name can simply be given another.
		private := f.info.Mode().Perm()&0o077 == 0
		if s.inPlace || !private || !soleName(f.info) || os.Link(f.Real, backup) != nil {
			if err := f.Keep(backup); err != nil {
				return err
			}
		}
	}
	// Most clients take no lock, so nothing slow may come between this last look and the rename.
	f.AwaitRival()
	if now, _ := os.Stat(f.Real); !sameStamp(seen, now) {
		_ = os.Remove(backup)
		return ErrChanged
	}
	return s.put(backup)
}

// AwaitRival waits, for up to a second, while another program is about to rename a FILE.tmp* over the file, as Claude Code does.
func (f *File) AwaitRival() {
	dir, prefix := filepath.Dir(f.Real), filepath.Base(f.Real)+".tmp"
	entries, _ := os.ReadDir(dir)
	deadline := time.Now().Add(time.Second)
	for _, entry := range entries {
		for strings.HasPrefix(entry.Name(), prefix) && time.Now().Before(deadline) {
			// An old one is what a crash has left.
			if info, err := os.Lstat(filepath.Join(dir, entry.Name())); err != nil || time.Since(info.ModTime()).Abs() > staleAfter {
				break
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// Keep writes the bytes that were read to a private file. A kill leaves all of it or none.
func (f *File) Keep(path string) error { return Missing(path).Replace(f.Data, 0o600) }

func (s *Staged) put(backup string) error {
	f := s.file
	if !s.inPlace {
		err := rename(s.temp, f.Real)
		if err == nil {
			s.temp = ""
		}
		if !isMountPoint(err) {
			return Cause(err)
		}
		// The backup may be a link to the very bytes that are about to be overwritten.
		if backup != "" {
			if err := f.Keep(backup); err != nil {
				return err
			}
		}
	}
	defer s.Discard()
	out, err := os.OpenFile(f.Real, os.O_WRONLY, 0)
	if err != nil {
		return Cause(err)
	}
	if err = fill(out, s.pieces, nil); err != nil {
		out, again := os.OpenFile(f.Real, os.O_WRONLY, 0)
		s.torn = again != nil || fill(out, [][]byte{f.Data}, nil) != nil
	}
	return err
}

// Torn reports whether a write in place failed, and the old content could not be put back.
func (s *Staged) Torn() bool { return s != nil && s.torn }

// Create writes and syncs a new file that only the user can read.
func Create(path string, data []byte) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return fill(out, [][]byte{data}, nil)
}

// Replace gives the file new content in one step.
func (f *File) Replace(data []byte, mode fs.FileMode) error {
	staged, err := f.Stage([][]byte{data}, mode)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.put("")
}

// Write replaces or creates the file at a path in one step. Nil data removes it.
func Write(path string, data []byte, mode fs.FileMode) error {
	if data == nil {
		return os.Remove(path)
	}
	f, err := Read(path)
	if err != nil {
		return err
	}
	return f.Replace(data, mode)
}
