package engine

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/record"
)

// Sources lists the files and folders that a survey goes by: the HCL, the records, and the clients' files that it knows of so far.
func (s *Survey) Sources() []string {
	paths := append(slices.Collect(maps.Keys(s.files)), filepath.Join(s.Dir, config.LocalFile), filepath.Join(s.Dir, record.LockName), s.Dir)
	for _, name := range []string{ledgerName, approvalsName, journalName, "objects.json"} {
		paths = append(paths, filepath.Join(s.State, name))
	}
	// A configuration may turn up on the way to the repository's root.
	for dir := s.Start; !s.Global && dir != s.Checkout.Root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, dir, filepath.Dir(dir))
	}
	return append(paths, config.Paths(s.Dir)...)
}
