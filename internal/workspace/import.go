package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/importer"
)

// Import says which entries to import.
type Import struct {
	engine.Selection
	// Names is empty for all.
	Names []string
	// Data is JSON to take in place of the clients' files, and From is what to call it.
	Data []byte
	From string
	// Profile is the id of a profile of Docker's gateway to take, whether or not an entry starts it.
	Profile string
}

// Import writes HCL for entries that no configuration manages, and takes them over. It changes no client's file.
func (w *Workspace) Import(r Import) (*Edited, error) {
	if _, err := w.survey(r.Selection); err != nil {
		return nil, err
	}
	if r.Data != nil {
		return w.paste(r)
	} else if r.Profile != "" {
		return w.importProfile(r)
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	var edits []*edit
	var known []string
	for _, target := range w.configurations() {
		selection := r.Selection
		if selection.Scopes = target.scopes(r.Scopes); len(selection.Scopes) == 0 {
			continue
		}
		e, err := target.edit()
		if err != nil {
			return nil, err
		}
		names, err := e.take(selection, r.Names)
		if err != nil {
			return nil, err
		}
		edits, known = append(edits, e), append(known, names...)
	}
	if err := diag.Unknown(r.Names, known, "there is no unmanaged server %q here"); err != nil {
		return nil, err
	}
	edited, err := save(edits...)
	// A server that was asked for by name has to be had.
	for i, d := range edited.Diagnostics {
		if slices.ContainsFunc(r.Names, func(name string) bool {
			return !slices.ContainsFunc(edited.Servers, func(s Written) bool { return s.Name == name })
		}) && d.Line > 0 {
			edited.Diagnostics[i].Severity = diag.Error
		}
	}
	if err == nil {
		err = edited.Diagnostics.Err()
	}
	return edited, err
}

// take drafts the unmanaged entries with some names, or all. It returns the names that there were to choose from.
func (e *edit) take(selection engine.Selection, names []string) (known []string, err error) {
	survey := e.engine.Survey(selection)
	sources, diags := survey.Importable(e.importer.Listed)
	if diags.Failed() {
		return nil, diags
	}
	e.importer.Diagnostics = append(e.importer.Diagnostics, diags...)
	declared, err := e.declared()
	if err != nil {
		return nil, err
	}
	sources = slices.DeleteFunc(sources, func(source *importer.Source) bool {
		scope := source.Target.Scope
		// A block whose name waits for a variable may be the one that declares it.
		return source.Owned && cmp.Or(declared[identity{scope, source.Name}], declared[identity{scope, ""}], declared[identity{}]) != nil
	})
	for _, source := range sources {
		known = append(known, source.Name)
	}
	sources = slices.DeleteFunc(sources, func(source *importer.Source) bool {
		if len(names) > 0 && !slices.Contains(names, source.Name) {
			return true
		}
		taken := declared[identity{source.Target.Scope, source.Name}]
		if taken != nil {
			e.importer.Diagnostics.Warn(source.At, fmt.Sprintf("server %q in %s is not imported: that name is declared at %s", source.Name, source.At.File, taken.At("")),
				"To have the declaration replace it, list its client there and run mcpform apply --adopt.")
		}
		return taken != nil
	})
	e.addDrafts(sources)
	return known, nil
}

func (e *edit) addDrafts(sources []*importer.Source) (all bool) {
	drafts, covered := e.importer.Drafts(sources, func(drafts ...*config.Draft) error {
		_, err := e.with(drafts...).evaluate()
		return err
	})
	e.drafts = append(e.drafts, drafts...)
	e.takeProfiles()
	e.claim = func() (*engine.Plan, error) {
		return e.engine.Survey(engine.Selection{}).Claim(covered, e.editor.CommitFiles)
	}
	return len(covered) == len(sources)
}

func (w *Workspace) paste(r Import) (*Edited, error) {
	e, scope, err := w.editFor(r.Scopes)
	if err != nil {
		return nil, err
	}
	from := append(r.Clients, "")[0]
	if e.drafts, err = e.importer.Paste(r.From, r.Data, from, scope, r.Names); err != nil {
		return nil, err
	}
	if len(e.drafts) == 0 || len(r.Names) > len(e.drafts) {
		e.importer.Diagnostics.Fail(diag.Position{}, r.From+" has no such server to import", `It should look like {"mcpServers": {"NAME": {"command": "…"}}}.`)
		return nil, e.importer.Diagnostics
	}
	return w.saveLocked(e)
}
