package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// Checked is the outcome of checking one configuration.
type Checked struct {
	// Dir is the configuration's folder, and Root that of its repository.
	Dir, Root string
	// Plan may be nil if there is an error.
	Plan *engine.Plan
	Err  error
}

// OK reports whether all is in order: no error, no change, no pin that does not fit,
// no violation of a policy, and no credential in clear in a project file.
func (c *Checked) OK() bool {
	p := c.Plan
	return c.Err == nil && p.Empty() && len(p.Leaks)+len(p.Misfits)+len(p.Violations) == 0
}

// Diagnostics returns the errors and the warnings.
func (c *Checked) Diagnostics() (diags diag.List) {
	if diags.Add(c.Err); c.Err == nil {
		return c.Plan.Diagnostics
	}
	return diags.Sorted()
}

// Locate gives a position its file's path from a folder, and reports whether the repository has that file.
// If it has not, the result is the configuration's first file, with no line. The check must have come from a Detached workspace.
func (c *Checked) Locate(at diag.Position, from string) (diag.Position, bool) {
	path := filepath.Join(c.Dir, at.File)
	_, inside := disk.Within(c.Root, path)
	found := at.File != "" && inside && !filepath.IsAbs(at.File) && !strings.HasPrefix(at.File, "~/") && disk.Exists(path)
	if !found {
		paths := config.Paths(c.Dir)
		if paths == nil {
			return diag.Position{}, false
		}
		at, path = diag.Position{}, paths[0]
	}
	at.File, _ = disk.Within(from, path)
	return at, found
}

// Detached returns the workspace with all the positions in its repository given from the configuration's folder.
// Otherwise those in HCL are from the user's.
func (w *Workspace) Detached() *Workspace {
	detached := w.at(w.engine.Dir)
	detached.engine.Start = w.engine.Dir // The clients' layers are still those of the user's folder.
	return detached
}

// Check plans what is committed, or with all everything.
func (w *Workspace) Check(r Request, all bool) *Checked {
	r.Committed = w.committed(r, all)
	p, err := w.Plan(r)
	return &Checked{Dir: w.engine.Dir, Root: w.engine.Checkout.Root, Plan: p, Err: err}
}

// committed reports whether a check looks only at what a fresh clone has.
// Nothing of the global configuration is committed, and a scope that is asked for is meant.
func (w *Workspace) committed(r Request, all bool) bool {
	return !all && !w.engine.Global && !slices.ContainsFunc(r.Scopes, func(s schema.Scope) bool { return s != schema.Project })
}
