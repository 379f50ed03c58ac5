package engine

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/module"
	"github.com/mcpform/mcpform/engine/record"
)

// ModulePin returns the pin of a git module, if it has one that fits its source.
func (s *Survey) ModulePin(m config.GitModule) (module.Pin, error) {
	pins, err := s.Pins()
	if err != nil {
		return module.Pin{}, err
	}
	pin := module.ReadPin(pins.Shared.Get(record.Modules, m.Name))
	switch pin.Source {
	case m.Source.String():
		return pin, nil
	case "":
		return pin, diag.At(m.At, fmt.Sprintf("module %q is not pinned", m.Name), "Run "+s.Command("lock")+".")
	}
	return pin, diag.At(m.At, fmt.Sprintf("the pin of module %q no longer fits its source", m.Name), "Run "+s.Command("lock")+".")
}

// Vendor returns the folder in which the configuration keeps its git modules, which may not exist.
func (e *Engine) Vendor() (string, error) {
	dir := filepath.Join(e.Dir, config.VendorDir)
	// What is in it gets replaced, so it must not stand for another folder.
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return "", diag.At(diag.Position{File: config.VendorDir}, config.VendorDir+" is a link or a file", "Remove it. mcpform get --vendor makes it a folder.")
	}
	return dir, nil
}

// Cached returns the folder of the cache for a pin, or "" if there is no cache.
func (e *Engine) Cached(pin module.Pin) string {
	if !filepath.IsAbs(e.Cache) {
		return ""
	}
	return filepath.Join(disk.Resolve(e.Cache), "modules", pin.CacheName())
}

// FindModule returns the folder that has what is pinned for a git module: the vendored one, or else the cache's.
// It is "" if neither has. stale says that there is a vendored copy of something else.
func (e *Engine) FindModule(name string, pin module.Pin) (dir string, stale bool, err error) {
	vendor, err := e.Vendor()
	if err != nil {
		return "", false, err
	}
	if dir = filepath.Join(vendor, name); pin.In(dir) {
		return dir, false, nil
	}
	stale = disk.Exists(dir)
	if dir = e.Cached(pin); dir == "" || !pin.In(dir) {
		dir = ""
	}
	return dir, stale, nil
}

// StaleVendor says that a module's vendored copy is not what is pinned.
func (e *Engine) StaleVendor(m config.GitModule, severity diag.Severity) diag.List {
	return diag.List{{
		Severity: severity, Position: m.At, Summary: fmt.Sprintf("%s/%s is not what is pinned for module %q", config.VendorDir, m.Name, m.Name),
		Detail: "Run " + e.Command("get --vendor") + ", which replaces that folder.",
	}}
}

// moduleFinder finds the git modules of one Load, offline.
type moduleFinder struct {
	*Survey
	called map[string]bool
	notes  diag.List
}

func (f *moduleFinder) locate(m config.GitModule) (string, error) {
	if f.Module {
		f.notes.Warn(m.At, fmt.Sprintf("module %q is not checked here", m.Name), "Its pin belongs to the configuration that calls this module.")
		return "", nil
	}
	f.called[m.Name] = true
	pin, err := f.ModulePin(m)
	if err != nil {
		return "", err
	}
	dir, stale, err := f.FindModule(m.Name, pin)
	switch {
	case stale && !f.Locking:
		return "", f.StaleVendor(m, diag.Error)
	case err == nil && dir == "":
		return "", diag.At(m.At, fmt.Sprintf("module %q is not fetched yet", m.Name), "Run "+f.Command("get")+".")
	}
	return dir, err
}

// misfits returns the pins of the modules that nothing has called.
func (f *moduleFinder) misfits(pins *Pins) (misfits []Misfit) {
	file := pins.fileOf(pins.Shared)
	for _, name := range pins.Shared.Keys(record.Modules) {
		if !f.called[name] {
			misfits = append(misfits, Misfit{At: diag.Position{File: file}, Summary: fmt.Sprintf("%s has a pin of module %q, which no longer comes from git", file, name)})
		}
	}
	return misfits
}
