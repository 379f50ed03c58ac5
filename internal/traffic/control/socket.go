package control

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// letters make up the id of a proxy. They spell no words, and none looks like a digit.
	letters  = "bcdfghjkmnpqrstvwxz"
	idLength = 3
	suffix   = ".sock"
	// maxPath is the longest path of a socket that all systems take.
	maxPath = 103
	// settling is how long a new socket may refuse connections, and not be taken for a stale one.
	settling = 5 * time.Second
	// refusedOnWindows is WSAECONNREFUSED.
	refusedOnWindows = syscall.Errno(10061)
)

// errGone says that a proxy has ended.
var errGone = errors.New("the proxy has ended")

// Folder is the private folder in which each of a user's running proxies has a socket.
type Folder string

func (f Folder) path(id string) string { return filepath.Join(string(f), id+suffix) }

// ids lists the sockets, stale ones too.
func (f Folder) ids() (ids []string) {
	entries, _ := os.ReadDir(string(f)) // No proxy has run yet.
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), suffix); ok && len(id) == idLength {
			ids = append(ids, id)
		}
	}
	return ids
}

// reach calls f with an address of a socket. Where its path is too long, that leads through a link which lasts for the call.
func (f Folder) reach(id string, use func(*net.UnixAddr) error) error {
	path := f.path(id)
	for _, temp := range []string{os.TempDir(), "/tmp"} {
		if len(path) <= maxPath {
			break
		}
		dir, err := os.MkdirTemp(temp, "mf")
		if err != nil {
			continue
		}
		link := filepath.Join(dir, "p")
		defer func() { _, _ = os.Remove(link), os.Remove(dir) }()
		if os.Symlink(string(f), link) == nil {
			path = Folder(link).path(id)
		}
	}
	if len(path) > maxPath {
		return fmt.Errorf("the path %s is too long for a socket", f.path(id))
	}
	return use(&net.UnixAddr{Name: path, Net: "unix"})
}

// listen takes an id that no other proxy has.
func (f Folder) listen() (id string, listener *net.UnixListener, err error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return "", nil, err
	}
	if err := os.Chmod(string(f), 0o700); err != nil {
		return "", nil, err
	}
	for range 20 {
		for id = ""; len(id) < idLength; {
			id += string(letters[rand.IntN(len(letters))])
		}
		err = f.reach(id, func(address *net.UnixAddr) (err error) {
			listener, err = net.ListenUnix("unix", address)
			return err
		})
		if err == nil {
			listener.SetUnlinkOnClose(false) // Its address may be a link that is gone.
			_ = os.Chmod(f.path(id), 0o600)  // The folder is what guards it.
			break
		}
	}
	return id, listener, err
}

// dial connects to a proxy, and removes the socket of one that was killed.
func (f Folder) dial(id string) (conn net.Conn, err error) {
	err = f.reach(id, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialTimeout("unix", address.Name, greetingTime)
		return err
	})
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows) {
		if info, err := os.Lstat(f.path(id)); err == nil && time.Since(info.ModTime()) > settling {
			_ = os.Remove(f.path(id))
		}
		return nil, errGone
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errGone
	}
	return conn, err
}

// sweep removes the stale sockets.
func (f Folder) sweep() {
	for _, id := range f.ids() {
		if info, err := os.Lstat(f.path(id)); err != nil || time.Since(info.ModTime()) <= settling {
			continue
		}
		if conn, err := f.dial(id); err == nil {
			_ = conn.Close()
		}
	}
}
