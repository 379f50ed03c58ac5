package workspace

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/catalog"
	"github.com/mcpform/mcpform/schema"
)

// pinAdded pins the new servers of a saved edit, if the configuration pins its others. A failure is only a warning,
// since the edit stands. The caller does not hold the lock.
func (e *edit) pinAdded(out *Edited) {
	var r Locking
	for _, draft := range e.drafts {
		if len(engine.Pinnable(draft.Launch)) > 0 {
			r.Names = append(r.Names, draft.Name)
		}
	}
	if r.Names == nil {
		return
	} else if pins, err := e.engine.Survey(engine.Selection{}).Pins(); err != nil || pins.Shared.Keys(record.Packages) == nil {
		return
	}
	var problems diag.List
	locked, err := e.Lock(e.options.Context, r)
	if problems.Add(err); err == nil {
		out.Files, problems = append(out.Files, locked.Files...), locked.Diagnostics
	}
	if !problems.Failed() {
		out.Diagnostics = slices.DeleteFunc(out.Diagnostics, func(d diag.Diagnostic) bool { return strings.HasSuffix(d.Summary, catalog.TagCanMove) })
	}
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			problem.Severity, problem.Detail = diag.Warning, strings.TrimSpace(problem.Detail+"\nThe server is added without a pin. Run "+e.Command("lock")+" later.")
		}
		out.Diagnostics = append(out.Diagnostics, problem)
	}
}

// unpinRemoved drops the pins of the servers that a saved edit has taken out, and returns the files that it wrote.
func (e *edit) unpinRemoved() ([]string, error) {
	if e.removed == nil {
		return nil, nil
	}
	survey := e.engine.Survey(engine.Selection{})
	pins, err := survey.Pins()
	if err != nil || len(pins.Shared.ServerKeys())+len(pins.Personal.ServerKeys()) == 0 {
		return nil, nil //nolint:nilerr // A record that cannot be read is the plan's error.
	}
	desired, err := survey.Load(config.Inputs{Lenient: true, Providers: e.host})
	if err != nil {
		return nil, err
	}
	for _, left := range pins.Leftovers(desired, schema.Scopes) {
		if e.removed(left.Name) {
			left.Pins.Set(left.Section, left.Key, nil)
		}
	}
	return survey.SavePins()
}
