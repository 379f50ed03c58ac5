package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
)

const notesVersion = 1

// Note says that a configuration may have an object somewhere, and what it was made from. The object's
// own labels say whose it is; notes tell where to look, and hold what must not be in a label.
type Note struct {
	Runtime  string `json:"runtime"`
	Endpoint string `json:"endpoint"`
	State
	// Forgotten says that the object is no longer managed, whatever its labels say.
	Forgotten bool `json:"forgotten,omitempty"`
	// Pending says that the apply which wrote the note has not ended.
	Pending bool `json:"pending,omitempty"`
}

// Notes is the file of all notes, in the state folder.
type Notes struct {
	FormatVersion int    `json:"format_version"`
	List          []Note `json:"objects"`

	path   string
	stored []byte
}

// ReadNotes reads the notes. A missing file has none.
func ReadNotes(state string) (*Notes, error) {
	n := &Notes{path: filepath.Join(state, "objects.json")}
	file, err := disk.Read(n.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", n.path, err)
	}
	if n.stored = file.Data; file.Exists() {
		err = record.Decode(n.path, file.Data, notesVersion, n)
	}
	n.List = slices.DeleteFunc(n.List, func(note Note) bool { return note.Spec == nil })
	return n, err
}

// Save stores a list in place of the one before, if it differs.
func (n *Notes) Save(list []Note) error {
	var data []byte
	if len(list) > 0 {
		data, _ = json.Marshal(Notes{FormatVersion: notesVersion, List: list}) // It holds only strings and flags.
	}
	var err error
	switch {
	case bytes.Equal(data, n.stored):
	case data == nil:
		err = os.Remove(n.path)
	default:
		err = disk.Write(n.path, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", n.path, disk.Cause(err))
	}
	n.List, n.stored = list, data
	return nil
}
