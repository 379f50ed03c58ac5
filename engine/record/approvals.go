package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/disk"
)

const approvalsVersion = 1

// Approvals holds the digests of the launches that this user has seen and accepted, by owner.
type Approvals struct {
	File    *disk.File
	owners  map[string]map[string]bool
	changed bool
}

type storedApprovals struct {
	FormatVersion int                 `json:"format_version"`
	Launches      map[string][]string `json:"launches"`
}

// ReadApprovals reads the approvals. A missing file has none.
func ReadApprovals(path string) (*Approvals, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	a := &Approvals{File: file, owners: map[string]map[string]bool{}}
	var stored storedApprovals
	if file.Exists() {
		err = Decode(path, file.Data, approvalsVersion, &stored)
	}
	for owner, digests := range stored.Launches {
		for _, digest := range digests {
			a.Add(owner, digest)
		}
	}
	a.changed = false
	return a, err
}

// Has reports whether a launch has been accepted.
func (a *Approvals) Has(owner, digest string) bool { return a.owners[owner][digest] }

// Add accepts a launch.
func (a *Approvals) Add(owner, digest string) {
	if a.owners[owner] == nil {
		a.owners[owner] = map[string]bool{}
	}
	a.changed = a.changed || !a.owners[owner][digest]
	a.owners[owner][digest] = true
}

// Changed reports whether Add has changed anything.
func (a *Approvals) Changed() bool { return a.changed }

// Encode returns the file's bytes.
func (a *Approvals) Encode() []byte {
	stored := storedApprovals{approvalsVersion, map[string][]string{}}
	for owner, digests := range a.owners {
		stored.Launches[owner] = slices.Sorted(maps.Keys(digests))
	}
	data, _ := json.Marshal(stored) // It holds only strings.
	return append(data, '\n')
}
