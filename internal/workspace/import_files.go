package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// ReplaceError names the files that an import would replace, and has no leave to.
type ReplaceError struct{ Names []string }

func (e ReplaceError) Error() string {
	return "this would replace " + strings.Join(e.Names, ", ") + ", so nothing has been written"
}

// ImportFiles saves whole files of HCL, by name, if the configuration is valid with them. Other files stay.
// It replaces only those in replace, and returns where it has kept a copy of each.
func (w *Workspace) ImportFiles(files map[string]string, replace []string) (edited *Edited, kept map[string]string, err error) {
	if err := w.refuseModule(); err != nil {
		return nil, nil, err
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	exported, _ := w.Export()
	editor, _ := config.Edit(w.engine.ConfigOptions()) // An import may be what mends it.
	var diags diag.List
	earlier := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// A file that is as it would be exported is the one that is here, which has its secrets.
		if text, here := exported[name]; here && text == files[name] {
			continue
		}
		old, err := editor.Put(name, files[name])
		if diags.Add(err); old != nil {
			earlier[name] = old
		}
	}
	if diags.Failed() {
		return nil, nil, diags
	}
	edited = &Edited{}
	if len(editor.Texts) == 0 {
		return edited, nil, nil
	}
	if edited.Diagnostics = w.validateWith(editor.Texts); edited.Diagnostics.Failed() {
		edited.Diagnostics.Fail(diag.Position{}, "the configuration would not be valid, so nothing has been written", "")
		return nil, nil, edited.Diagnostics
	}
	if names := slices.Sorted(maps.Keys(earlier)); slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(replace, name) }) {
		return nil, nil, ReplaceError{names}
	}
	if kept, err = w.keepCopies(earlier); err != nil {
		return nil, nil, fmt.Errorf("cannot keep a copy of what would be replaced, so nothing has been written: %w", err)
	}
	edited.Files, err = (&edit{Workspace: w, editor: editor}).write()
	return edited, kept, err
}

// validateWith returns what Validate would say if some files had other texts.
func (w *Workspace) validateWith(texts map[string][]byte) (diags diag.List) {
	options := w.engine.Options
	providers, err := w.providers()
	if err == nil && options.Global { // Its client blocks may be among what changes.
		overlaid := w.engine.ConfigOptions()
		overlaid.Overlay = texts
		options.Clients, err = config.Clients(overlaid)
	} else {
		err = cmp.Or(err, w.broken)
	}
	if diags.Add(err); err != nil {
		return diags
	}
	survey := engine.New(options).Survey(engine.Selection{})
	survey.Overlay = texts
	desired, err := survey.Load(config.Inputs{Lenient: true, Providers: providers})
	if err != nil {
		return desired.Warnings
	}
	return slices.Concat(desired.Warnings, desired.Faults, survey.Violations(desired))
}

// replacedName is the folder of the copies, in the state folder.
const replacedName = "replaced"

// keepCopies saves files in a new folder of the state folder, where only the user can read the secrets that they may hold.
func (w *Workspace) keepCopies(files map[string][]byte) (places map[string]string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	dir := filepath.Join(w.engine.State, replacedName)
	if err = os.MkdirAll(dir, 0o700); err == nil {
		// As many are kept as of backups. Their names sort by time, and what will not go now goes next time.
		earlier, _ := os.ReadDir(dir)
		for _, old := range earlier[:max(0, len(earlier)-backup.KeepCount+1)] {
			_ = os.RemoveAll(filepath.Join(dir, old.Name()))
		}
		dir, err = os.MkdirTemp(dir, time.Now().UTC().Format("20060102-150405-"))
	}
	places = map[string]string{}
	for name, data := range files {
		if path := filepath.Join(dir, name); err == nil {
			places[name], err = w.engine.Display(path), disk.Create(path, data)
		}
	}
	return places, err
}

// Importable is an entry of a client's that no configuration manages.
type Importable struct {
	Name   string
	Scope  schema.Scope
	Client string
	File   string
}

// Importables lists what Import would take. It needs no configuration, and writes nothing.
func (w *Workspace) Importables() (entries []Importable, err error) {
	for _, c := range w.configurations() {
		survey, err := c.survey(engine.Selection{Scopes: c.scopes(nil)})
		if err != nil {
			return nil, err
		}
		sources, diags := survey.Importable(nil)
		if diags.Failed() {
			return nil, diags
		}
		for _, source := range sources {
			if !source.Owned {
				entries = append(entries, Importable{source.Name, source.Target.Scope, w.Titles(source.Target.Client)[0], source.At.File})
			}
		}
	}
	return entries, nil
}
