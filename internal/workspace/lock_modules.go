package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/module"
	"github.com/mcpform/mcpform/engine/record"
)

// pinModules pins and fetches the git modules, and drops the pins of those that are gone.
func (l *locker) pinModules() error {
	l.survey.Locking = true
	pins, called := l.pins.Shared, map[string]bool{}
	err := config.WalkModules(l.engine.ConfigOptions(), func(m config.GitModule) (dir string, err error) {
		chosen := l.chosenModule(m.Name)
		called[m.Name] = true
		before, misfit := l.survey.ModulePin(m)
		pin := before
		if misfit != nil && !chosen {
			return "", misfit
		} else if misfit != nil || l.Upgrade && chosen {
			if pin, _, err = l.fetchModule(l.ctx, m, module.Pin{}); err != nil {
				return "", err
			}
		}
		dir, stale, err := l.engine.FindModule(m.Name, pin)
		if err == nil && dir == "" {
			_, dir, err = l.fetchModule(l.ctx, m, pin)
		}
		if stale {
			l.out.Diagnostics = append(l.out.Diagnostics, l.engine.StaleVendor(m, diag.Warning)...)
		}
		if pin != before {
			pins.Set(record.Modules, m.Name, pin.Value())
			l.out.Pins = append(l.out.Pins, Pinned{Kind: "module", Name: m.Name, Subject: pin.Source, Before: before.Commit, After: pin.Commit})
		}
		return dir, err
	})
	for _, name := range pins.Keys(record.Modules) {
		if !called[name] {
			pins.Set(record.Modules, name, nil)
			l.out.Pins = append(l.out.Pins, Pinned{Kind: "module", Name: name, Before: "pinned"})
			l.known = append(l.known, name)
		}
	}
	return err
}

// chosenModule reports whether the user asked for a module, or for one that calls it.
func (l *locker) chosenModule(name string) (chosen bool) {
	for i, r := range name + "." {
		chosen = r == '.' && l.chosen(name[:i]) || chosen
	}
	return chosen
}

// chooseModuleServers takes the name of a module for the names of its servers too.
func (l *locker) chooseModuleServers() error {
	var names []string
	for _, server := range l.desired.Servers {
		if name, _ := server.Module(); name != "" && len(l.Names) > 0 && l.chosenModule(name) {
			names = append(names, server.Name)
		}
	}
	l.Names = slices.Concat(l.Names, names)
	return nil
}

// outdatedModules adds the news of the git modules, of all or the named ones.
func (w *Workspace) outdatedModules(ctx context.Context, survey *engine.Survey, names []string, out *Outlook) error {
	return config.WalkModules(w.engine.ConfigOptions(), func(m config.GitModule) (string, error) {
		pinned, err := survey.ModulePin(m)
		if err != nil {
			return "", err
		}
		if len(names) == 0 || slices.Contains(names, m.Name) {
			wanted, latest, err := module.News(ctx, m.Source)
			if err != nil {
				out.Diagnostics.Fail(m.At, fmt.Sprintf("cannot ask about module %q", m.Name), w.engine.Masker.Message(err.Error()))
			} else if out.Checked++; wanted != "" && wanted != pinned.Commit || latest != "" {
				out.Outdated = append(out.Outdated, Outdated{Server: m.Name, Kind: "module", Subject: pinned.Source, Pinned: pinned.Commit, Wanted: wanted, Latest: latest})
			}
		}
		dir, _, err := w.engine.FindModule(m.Name, pinned)
		return dir, err
	})
}
