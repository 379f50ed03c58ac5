package workspace

import (
	"errors"
	"path/filepath"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/traffic"
)

func (m *machine) recordings() traffic.Store {
	return traffic.Store{Dir: filepath.Join(m.base.State, "recordings")}
}

// Recordings lists this user's recordings, the newest first. One that cannot be read gives a warning.
func (w *Workspace) Recordings() ([]*traffic.Recording, diag.List) { return w.recordings().List() }

// Recording opens a recording by its id, or as "last".
func (w *Workspace) Recording(id string) (*traffic.Recording, error) {
	r, err := w.recordings().Open(id)
	return r, withListAdvice(err)
}

func withListAdvice(err error) error {
	if errors.Is(err, traffic.ErrNotFound) {
		return diag.New(err.Error(), "mcpform traffic list shows the recordings. mcpform proxy makes them, and so does record = true on a server.")
	}
	return err
}
