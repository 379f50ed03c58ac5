package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/module"
)

// Got says what a get did.
type Got struct {
	Modules []GotModule `json:"modules"`
	// Removed lists the vendored folders that no module needs any more.
	Removed     []string  `json:"removed"`
	Diagnostics diag.List `json:"diagnostics"`
}

// GotModule is a git module that is now at hand.
type GotModule struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Commit string `json:"commit"`
	Folder string `json:"folder"`
	// Written is false if the folder had it already.
	Written bool `json:"written"`
	// Configuration is the folder of the one that calls it, in a recursive get.
	Configuration string `json:"configuration,omitempty"`
}

// Get fetches exactly what is pinned for the git modules, into the cache or the vendor folder. It changes no pin.
func (w *Workspace) Get(ctx context.Context, vendor bool) (*Got, error) {
	if err := w.requireConfig(); err != nil {
		return nil, err
	}
	// A runner may have no home, and so no ledger.
	var r Request
	r.Committed = !w.engine.Global
	survey, err := w.survey(r.Selection)
	if err != nil {
		return nil, err
	}
	kept, err := w.engine.Vendor()
	if err != nil {
		return nil, err
	}
	got, options := &Got{Modules: []GotModule{}, Removed: []string{}, Diagnostics: diag.List{}}, w.engine.ConfigOptions()
	err = config.WalkModules(options, func(m config.GitModule) (string, error) {
		pin, err := survey.ModulePin(m)
		if err != nil {
			return "", err
		}
		dir, stale, err := w.engine.FindModule(m.Name, pin)
		if stale && !vendor {
			return "", w.engine.StaleVendor(m, diag.Error)
		}
		written := dir == ""
		if err == nil && written {
			_, dir, err = w.fetchModule(ctx, m, pin)
		}
		if own := filepath.Join(kept, m.Name); err == nil && vendor && dir != own {
			dir, written, err = own, true, w.vendorModule(dir, own, &got.Diagnostics)
		}
		got.Modules = append(got.Modules, GotModule{m.Name, pin.Source, pin.Commit, options.Display(dir), written, ""})
		return dir, err
	})
	if err == nil && vendor {
		err = w.pruneVendor(kept, got)
	}
	return got, err
}

func (w *Workspace) vendorModule(from, to string, notes *diag.List) error {
	display := w.engine.ConfigOptions().Display
	content, err := module.Read(from)
	if err == nil {
		err = content.Write(to)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", display(to), disk.Cause(err))
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if file := filepath.Join(to, name); w.engine.Checkout.Ignores(file) {
			notes.Warn(diag.Position{}, "git ignores "+display(file), "A clone needs every file of a vendored module. Add them with git add --force "+display(to)+".")
			break
		}
	}
	return nil
}

func (w *Workspace) pruneVendor(dir string, got *Got) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		ours := entry.IsDir() && !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return !config.ValidLabel(label) })
		if ours && !slices.ContainsFunc(got.Modules, func(m GotModule) bool { return m.Name == name }) {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
			got.Removed = append(got.Removed, w.engine.ConfigOptions().Display(filepath.Join(dir, name)))
		}
	}
	_ = os.Remove(dir) // It goes only if it is empty.
	return nil
}

// fetchModule puts a module into the cache: what a pin says, or with the zero Pin what its source stands for now.
func (w *Workspace) fetchModule(ctx context.Context, m config.GitModule, pinned module.Pin) (module.Pin, string, error) {
	source := m.Source
	if pinned.Commit != "" {
		source.Ref = pinned.Commit
	}
	commit, content, err := fetchContent(ctx, source)
	pin := module.Pin{Source: m.Source.String(), Commit: commit, Digest: content.Digest()}
	dir, again := w.engine.Cached(pin), w.Command("lock "+m.Name+" --upgrade")
	switch {
	case err != nil:
		return pin, "", diag.At(m.At, fmt.Sprintf("cannot fetch module %q: %s", m.Name, w.engine.Masker.Message(err.Error())),
			"mcpform uses your git and its credentials, so try git ls-remote with the same URL. A runner without access needs the copy that mcpform get --vendor keeps.")
	case pinned.Commit != "" && pin != pinned:
		return pin, "", diag.At(m.At, fmt.Sprintf("commit %.12s of module %q does not have the pinned digest", pinned.Commit, m.Name), "Look at how the pin was changed. To pin afresh, run "+again+".")
	case dir == "":
		return pin, "", diag.New("there is no folder for the cache of modules", "Set HOME or XDG_CACHE_HOME.")
	case pin.In(dir):
		return pin, dir, nil
	}
	// A private repository's files stay private. Another get may be writing the same.
	if err = errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), content.Write(dir)); pin.In(dir) {
		return pin, dir, nil
	} else if err == nil {
		err = errors.New("this file system does not keep the names of the module's files apart")
	}
	return pin, "", fmt.Errorf("cannot write to %s: %w", w.engine.Display(dir), disk.Cause(err))
}

// fetchContent returns a source's commit, and the files of its folder and of the folders that it calls in the same repository.
func fetchContent(ctx context.Context, source module.Source) (string, module.Content, error) {
	commit, err := module.Fetch(ctx, source)
	if err != nil {
		return "", nil, err
	}
	defer commit.Close()
	content, folders := module.Content{}, []string{source.Folder}
	for i := 0; i < len(folders); i++ {
		if err := commit.Add(ctx, content, folders[i]); err != nil {
			return "", nil, err
		}
		for name, data := range maps.Clone(content) {
			if path.Dir(name) != folders[i] {
				continue
			}
			for _, relative := range config.LocalSourcesOf(path.Base(name), data) {
				// One that leaves the repository is reported at its line, when the module is read.
				if next := path.Join(folders[i], relative); (next == "." || module.Carries(next)) && !slices.Contains(folders, next) {
					folders = append(folders, next)
				}
			}
		}
	}
	return commit.ID, content, nil
}
