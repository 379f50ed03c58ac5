package workspace

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/repo"
)

// Start returns the folder that the user is in.
func (w *Workspace) Start() string { return w.base.Start }

// Below returns the configurations in and below the user's folder, in order of path, each as if the user were in it.
// exclude holds patterns of folders, as in .gitignore. It is an error if there is none.
func (w *Workspace) Below(exclude []string) ([]*Workspace, error) {
	if w.engine.Global {
		return nil, diag.New("--recursive is for a repository's configurations, not for the global one", "Leave it out, or run it in a repository.")
	}
	var diags diag.List
	excluded := repo.Matcher(exclude)
	chosen := func(dir string) bool {
		name, below := disk.Within(w.Start(), dir)
		return below && dir != w.own && (name == "." || !excluded(name))
	}
	// A module may be used from anywhere in the repository.
	dirs := w.engine.Checkout.Folders(config.IsFile, func(dir string, err error) {
		if chosen(dir) {
			diags.Fail(diag.Position{}, fmt.Sprintf("cannot look in %s: %v", w.engine.ConfigOptions().Display(dir), disk.Cause(err)), "Make it readable, or leave it out with --exclude.")
		}
	})
	found, used, links := make([]*Workspace, len(dirs)), make([][]string, len(dirs)), &disk.Resolver{}
	each(len(dirs), true, func(i int) {
		options := w.base
		options.Dir, options.Start, options.Links = dirs[i], dirs[i], links
		found[i] = &Workspace{w.machine, engine.New(options), !config.IsModule(dirs[i])}
		used[i] = config.ModuleDirs(found[i].engine.ConfigOptions())
	})
	modules := map[string]bool{}
	for _, dir := range slices.Concat(used...) {
		modules[dir] = true
	}
	vendored := func(dir string) bool {
		for ; len(dir) > len(w.engine.Checkout.Root); dir = filepath.Dir(dir) {
			if modules[dir] && filepath.Base(dir) == config.VendorDir {
				return true
			}
		}
		return false
	}
	found = slices.DeleteFunc(found, func(f *Workspace) bool {
		// A folder that has been applied is a configuration, even if another takes it as a module.
		dir := f.engine.Dir
		return !f.found || !chosen(dir) || vendored(dir) || modules[dir] && !disk.Exists(filepath.Join(dir, record.LockName))
	})
	if len(found) == 0 && diags == nil {
		return nil, diag.New("there is no configuration in this folder or below it",
			"--recursive leaves out modules, what git ignores, node_modules, other repositories, links to folders, and what --exclude names.")
	}
	return found, diags.Err()
}

// CheckBelow checks the configurations of Below side by side, with one set of providers.
// The error is of the run as a whole, and may come with results.
func (w *Workspace) CheckBelow(r Request, all bool, exclude []string) ([]*Checked, error) {
	// What is wrong with the command line is said once.
	if _, err := w.providers(); err != nil {
		return nil, err
	}
	r.Committed = w.committed(r, all)
	if _, err := w.survey(r.Selection); err != nil {
		return nil, err
	}
	for _, path := range r.VarFiles {
		if !disk.Exists(path) {
			return nil, fmt.Errorf("there is no file %s", w.engine.ConfigOptions().Display(path))
		}
	}
	for _, path := range r.Policies {
		if _, diags := config.ReadPolicy(w.engine.ConfigOptions(), path); diags.Failed() {
			return nil, diags
		}
	}
	if slices.ContainsFunc(r.Vars, func(flag string) bool { return !strings.Contains(flag, "=") }) {
		return nil, diag.New("--var takes NAME=VALUE", "One of them has no equals sign.")
	}
	found, err := w.Below(exclude)
	var diags diag.List
	diags.Add(err)

	var noting sync.Mutex
	taken := map[string]bool{}
	r.offered = func(name string, declared bool) {
		noting.Lock()
		defer noting.Unlock()
		taken[name] = taken[name] || declared
	}
	results := make([]*Checked, len(found))
	// Other scopes take the Docker engine, whose runtime serves one plan at a time.
	each(len(found), r.Committed, func(i int) {
		results[i] = found[i].Check(r, all)
		results[i].Root = w.engine.Checkout.Root // Outside git, each would be its own.
	})
	// A configuration that is broken may be the one that declares it.
	if !slices.ContainsFunc(results, func(c *Checked) bool { return c.Err != nil && c.Plan == nil }) {
		for _, name := range slices.Sorted(maps.Keys(taken)) {
			if !taken[name] {
				diags.Fail(diag.Position{}, fmt.Sprintf("a value is given for variable %q, which no configuration declares", w.engine.Masker.Message(name)), "Check its spelling.")
			}
		}
	}
	return results, diags.Err()
}

// GetBelow is Get for the configurations of Below. One that fails does not stop the others.
func (w *Workspace) GetBelow(ctx context.Context, vendor bool, exclude []string) (*Got, error) {
	found, err := w.Below(exclude)
	all := &Got{Modules: []GotModule{}, Removed: []string{}, Diagnostics: diag.List{}}
	all.Diagnostics.Add(err)
	for _, f := range found {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		folder, _ := disk.Within(w.Start(), f.engine.Dir)
		got, err := w.at(f.engine.Dir).Get(ctx, vendor)
		if err != nil {
			var diags diag.List
			diags.Add(err)
			for _, d := range diags {
				if d.File == "" || d.File == record.LockName {
					d.File = path.Join(folder, d.File)
				}
				all.Diagnostics = append(all.Diagnostics, d)
			}
			continue
		}
		for _, m := range got.Modules {
			m.Configuration = folder
			all.Modules = append(all.Modules, m)
		}
		all.Removed, all.Diagnostics = append(all.Removed, got.Removed...), append(all.Diagnostics, got.Diagnostics...)
	}
	return all, all.Diagnostics.Err()
}
