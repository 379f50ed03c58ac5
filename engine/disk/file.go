// Package disk reads and replaces files without losing anything: not a byte, a mode, an owner or a link.
package disk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// MaxSize is the size of the largest file that is read or written.
const MaxSize = 1_000_000_000

// File is a file as it was when it was read.
type File struct {
	// Real is Path with its symbolic links resolved.
	Path, Real string
	Data       []byte

	info fs.FileInfo
}

// Exists reports whether the file was there.
func (f *File) Exists() bool { return f.info != nil }

// Exists reports whether there is a file or folder at a path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Missing describes a file that is expected not to be there.
func Missing(path string) *File { return &File{Path: path, Real: Resolve(path)} }

// Read reads a file. A missing one is no error.
func Read(path string) (*File, error) {
	f := Missing(path)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return f, nil
	case err != nil:
		return nil, Cause(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxSize:
		return nil, errors.New("it is larger than the limit of 1 GB")
	}
	f.info = info
	if f.Data, err = readAll(path, int(info.Size())); err != nil {
		return nil, Cause(err)
	}
	return f, nil
}

// readAll is os.ReadFile, but reads a large file into huge pages. Faulting in small ones takes longer than the read.
func readAll(path string, size int) ([]byte, error) {
	const large = 4 << 20
	if size < large {
		return os.ReadFile(path)
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	room := make([]byte, size+bytes.MinRead)
	AdviseHuge(room)
	buffer := bytes.NewBuffer(room[:0])
	_, err = buffer.ReadFrom(in)
	return buffer.Bytes(), err
}

// Unchanged reports whether the file still has the bytes that were read. It holds no second copy of them.
func (f *File) Unchanged() bool {
	if Resolve(f.Path) != f.Real {
		return false
	}
	in, err := os.Open(f.Path)
	if err != nil {
		return !f.Exists() && errors.Is(err, fs.ErrNotExist)
	}
	defer in.Close()
	if info, err := in.Stat(); err != nil || !f.Exists() || info.Mode() != f.info.Mode() {
		return false
	}
	buffer := make([]byte, min(len(f.Data)+1, 256<<10))
	for rest := f.Data; ; {
		n, err := in.Read(buffer)
		var same bool
		if rest, same = bytes.CutPrefix(rest, buffer[:n]); !same || err != nil {
			return same && err == io.EOF && len(rest) == 0
		}
	}
}

// Resolve follows the symbolic links in an absolute path, even if what they lead to is not there yet.
func Resolve(path string) string {
	for range 40 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		if filepath.Dir(path) == path {
			break
		}
		dir := Resolve(filepath.Dir(path))
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return path
}

// Resolver is Resolve for many paths that share folders, each of which it looks at once. Goroutines may share one.
type Resolver struct{ known sync.Map }

type resolution struct {
	path    string
	missing bool
}

// Resolve follows the symbolic links in an absolute path.
func (r *Resolver) Resolve(path string) string { return r.resolve(path).path }

func (r *Resolver) resolve(path string) resolution {
	if known, ok := r.known.Load(path); ok {
		return known.(resolution)
	}
	found := resolution{path: path}
	if dir := filepath.Dir(path); dir != path {
		found = r.resolve(dir)
		found.path = filepath.Join(found.path, filepath.Base(path))
	}
	if !found.missing {
		info, err := os.Lstat(found.path)
		if found.missing = errors.Is(err, fs.ErrNotExist); err == nil && (info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 || runtime.GOOS == "windows") {
			found.path = Resolve(found.path)
		}
	}
	r.known.Store(path, found)
	return found
}

// Within returns a path relative to a folder, with forward slashes, and whether it lies in that folder.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// Cause strips the operation and paths from a file system error, for a message that names the file itself.
func Cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
