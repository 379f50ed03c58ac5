package traffic

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

// FormatVersion is that of stored recordings, and of exports.
const FormatVersion = 1

// A recording is a folder. It exists once its header does, and whoever writes it holds its lock.
const headerFile, messagesFile, lockFile = "header.json", "messages", "lock"

// Last stands for the id of the recording that was begun or imported last.
const Last = "last"

// ErrNotFound says that there is no such recording.
var ErrNotFound = errors.New("there is no recording")

// Store is the folder of this user's recordings.
type Store struct {
	Dir string
	// Limits are the usual ones where they are zero.
	Limits Limits
}

// Header is what is known of a recording besides its messages. Secrets in it are replaced by their names.
type Header struct {
	FormatVersion int       `json:"format_version"`
	ID            string    `json:"id"`
	StartedAt     time.Time `json:"started_at"`
	// EndedAt is nil while it is written, and after a crash.
	EndedAt *time.Time `json:"ended_at"`
	// Transport is that of the first client.
	Transport Transport `json:"transport"`
	Server    Server    `json:"server"`
	// Stopped says why the recording ends before its traffic did.
	Stopped string `json:"stopped,omitempty"`
	// Imported says that somebody else may have written all of it. Nothing in it may be run unseen.
	Imported bool `json:"imported"`
	// Other is an import's metadata that means nothing here.
	Other   map[string]json.RawMessage `json:"other,omitempty"`
	AddedAt time.Time                  `json:"added_at"`
	// Count is the number of messages.
	Count int64 `json:"messages"`
}

// Server says how to reach a recording's server again.
type Server struct {
	// Name is "" for a server that was given by its command or URL.
	Name  string `json:"name,omitempty"`
	Scope string `json:"scope,omitempty"`
	// Dir is the configuration's folder, or the one that a command was started in.
	Dir     string   `json:"dir,omitempty"`
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
	// Transport is the one between mcpform and the server.
	Transport Transport `json:"transport,omitempty"`
}

// Recording is a stored recording, which may still be growing.
type Recording struct {
	Header
	// Live says that it is being written.
	Live bool  `json:"live"`
	Size int64 `json:"size"`
	dir  string
}

// State words what has become of the recording.
func (r *Recording) State() string {
	switch {
	case r.Imported:
		return "imported"
	case r.Live:
		return "recording"
	case r.Stopped != "":
		return "stopped early"
	case r.EndedAt == nil:
		return "interrupted"
	}
	return "ended"
}

// ReachedBy returns the server's URL or command line.
func (r *Recording) ReachedBy() string {
	return cmp.Or(r.Server.URL, strings.Join(r.Server.Command, " "))
}

func validID(id string) bool {
	return id != "" && id != Last && len(id) <= 64 && id[0] != '-' && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// Open returns the recording with an id, or the Last.
func (s Store) Open(id string) (*Recording, error) {
	r, err := s.open(id)
	if err == nil {
		r.count()
	}
	return r, err
}

func (s Store) open(id string) (*Recording, error) {
	if id == Last {
		// One that cannot be read may be the newest, so an older one must not be taken for it.
		all, broken := s.all()
		for other, err := range broken {
			if len(all) == 0 || modified(filepath.Join(s.Dir, other)).After(all[0].AddedAt) {
				return nil, err
			}
		}
		if len(all) == 0 {
			return nil, fmt.Errorf("%w yet", ErrNotFound)
		}
		return all[0], nil
	}
	r := &Recording{dir: filepath.Join(s.Dir, id)}
	path := filepath.Join(r.dir, headerFile)
	if !validID(id) || !disk.Exists(path) {
		return nil, fmt.Errorf("%w %q", ErrNotFound, id)
	}
	r.Live, r.Size = locked(r.dir), sizeOf(r.dir)
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r.Header)
	}
	if r.FormatVersion > FormatVersion {
		return nil, diag.New(fmt.Sprintf("recording %s was written by a newer mcpform", id), "Upgrade mcpform.")
	} else if err != nil || r.FormatVersion < 1 {
		return nil, diag.New(fmt.Sprintf("recording %s cannot be read: %v", id, cmp.Or(disk.Cause(err), errors.New("it has no format_version"))), "mcpform traffic rm "+id+" removes it.")
	}
	r.ID = id
	return r, nil
}

func (s Store) ids() (ids []string) {
	entries, _ := os.ReadDir(s.Dir) // It is made with the first recording.
	for _, entry := range entries {
		if entry.IsDir() && validID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func (s Store) all() (all []*Recording, broken map[string]error) {
	all, broken = []*Recording{}, map[string]error{}
	for _, id := range s.ids() {
		if r, err := s.open(id); err == nil {
			all = append(all, r)
		} else if !errors.Is(err, ErrNotFound) {
			broken[id] = err
		}
	}
	slices.SortStableFunc(all, func(a, b *Recording) int { return b.AddedAt.Compare(a.AddedAt) })
	return all, broken
}

// List returns the recordings, the newest first, and a warning for each that cannot be read.
func (s Store) List() (all []*Recording, warnings diag.List) {
	all, broken := s.all()
	for _, err := range broken {
		warnings.AddWarning(err)
	}
	for _, r := range all {
		r.count()
	}
	return all, warnings.Sorted()
}

// Remove removes a recording, unless it is being written, and returns its id.
func (s Store) Remove(id string) (string, error) {
	if r, err := s.open(id); err == nil {
		id = r.ID
	} else if errors.Is(err, ErrNotFound) || id == Last {
		return "", err
	}
	if locked(filepath.Join(s.Dir, id)) {
		return "", diag.New(fmt.Sprintf("recording %s is still being written", id), "End its proxy or its client first.")
	}
	return id, os.RemoveAll(filepath.Join(s.Dir, id))
}

func locked(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// draft is a recording that this process writes.
type draft struct {
	Header
	dir  string
	lock *flock.Flock
	file *os.File
}

// create begins a recording, under a new id.
func (s Store) create(h Header) (d *draft, err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	h.FormatVersion, h.AddedAt = FormatVersion, time.Now().UTC()
	for !validID(h.ID) || disk.Exists(filepath.Join(s.Dir, h.ID)) {
		h.ID = h.AddedAt.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	}
	d = &draft{Header: h, dir: filepath.Join(s.Dir, h.ID)}
	if err := os.Mkdir(d.dir, 0o700); err != nil {
		return nil, err
	}
	d.lock = flock.New(filepath.Join(d.dir, lockFile))
	if err = d.lock.Lock(); err == nil {
		d.file, err = os.OpenFile(filepath.Join(d.dir, messagesFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// save writes the header. It is padded, so that on a full disk it can still be written over, to say so.
func (d *draft) save() error {
	data, err := json.Marshal(d.Header)
	if err != nil {
		return err
	}
	path := filepath.Join(d.dir, headerFile)
	if err = disk.Write(path, append(data, bytes.Repeat([]byte{' '}, 1024)...), 0o600); err == nil {
		return nil
	}
	file, missing := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(missing, fs.ErrNotExist) {
		return err
	} else if missing != nil {
		return missing
	}
	_, err = file.Write(append(data, bytes.Repeat([]byte{' '}, 64)...))
	return cmp.Or(err, file.Close())
}

func (d *draft) close() {
	_ = d.file.Close()
	_ = d.lock.Close()
}

func (d *draft) discard() {
	d.close()
	_ = os.RemoveAll(d.dir) // What stays has no header, and is pruned.
}
