package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// Edited says what a change of the HCL did.
type Edited struct {
	// Files lists the files that were written.
	Files   []string  `json:"files"`
	Servers []Written `json:"servers"`
	// Credentials lists the references that stand where credentials were.
	Credentials []Replaced `json:"credentials"`
	Diagnostics diag.List  `json:"diagnostics"`
	// Changed holds the configurations whose HCL changed.
	Changed []*Workspace `json:"-"`
}

// Written is a server whose block was added.
type Written struct {
	Name  string       `json:"name"`
	Scope schema.Scope `json:"scope"`
	File  string       `json:"file"`
}

// Replaced is a literal credential that became a reference.
type Replaced struct {
	Server string `json:"server"`
	Field  string `json:"field"`
	// It is now the variable or the secret with this name. Stored says that the store has its value.
	Variable string `json:"variable,omitempty"`
	Secret   string `json:"secret,omitempty"`
	Stored   bool   `json:"stored"`
}

// edit is a change of one configuration's HCL that has not been saved.
type edit struct {
	*Workspace
	editor   *config.Editor
	importer *importer.Importer
	drafts   []*config.Draft
	replaced []Replaced
	// named holds the credentials that this edit has named, and stored those in the store, by name.
	named  map[string]string
	stored map[string]secret.Held
	// claim plans the change of the records that goes with it, if any.
	claim func() (*engine.Plan, error)
	// removed, if there is one, tells the names of the servers whose block goes.
	removed func(name string) bool
	// vet, if there is one, has the last word on a configuration that is valid.
	vet func(*engine.Survey, *engine.Desired) error
	// typed says that the drafts come from the user's words, and not from the clients' files.
	typed bool
	// ignore asks for the line in .gitignore even without a personal file.
	ignore bool
}

func (w *Workspace) edit() (*edit, error) {
	if err := cmp.Or(w.requireHome(), w.broken, w.refuseModule()); err != nil {
		return nil, err
	}
	editor, err := config.Edit(w.engine.ConfigOptions())
	e := &edit{Workspace: w, editor: editor}
	e.importer = &importer.Importer{Masker: w.engine.Masker, Clients: w.engine.Clients, Listed: editor.Clients, Keep: e.keep}
	return e, err
}

// configurations returns those that an import can write to: this one, and the global one.
func (w *Workspace) configurations() []*Workspace {
	if w.engine.Global {
		return []*Workspace{w}
	}
	return []*Workspace{w, w.at(w.own)}
}

// scopes returns those of some scopes, or of all, whose new servers go into this configuration. The default comes first.
func (w *Workspace) scopes(chosen []schema.Scope) []schema.Scope {
	own := []schema.Scope{schema.Project, schema.Local}
	if w.engine.Global {
		own = []schema.Scope{schema.User}
	}
	return slices.DeleteFunc(own, func(scope schema.Scope) bool { return len(chosen) > 0 && !slices.Contains(chosen, scope) })
}

// editFor starts an edit of the configuration that a new server of a scope goes into.
func (w *Workspace) editFor(scopes []schema.Scope) (*edit, schema.Scope, error) {
	for _, target := range w.configurations() {
		if own := target.scopes(scopes); len(own) > 0 && len(scopes) < 2 {
			e, err := target.edit()
			if err != nil {
				return nil, "", err
			}
			e.typed = true
			return e, own[0], nil
		}
	}
	return nil, "", diag.New("a new server needs one scope that this configuration has", "The global configuration has only user scope.")
}

type identity struct {
	scope schema.Scope
	name  string
}

// evaluate checks the configuration as it would be with the edit.
func (e *edit) evaluate() (*engine.Desired, error) {
	providers, err := e.providers()
	if err != nil {
		return nil, err
	}
	survey := e.engine.Survey(engine.Selection{})
	survey.Overlay = e.editor.Texts
	desired, err := survey.Load(config.Inputs{Lenient: true, Providers: providers})
	if err == nil && e.vet != nil {
		err = e.vet(survey, desired)
	}
	return desired, err
}

func (e *edit) declared() (map[identity]*config.Server, error) {
	desired, err := e.evaluate()
	if err != nil {
		return nil, err
	}
	declared := map[identity]*config.Server{}
	for _, server := range slices.Concat(desired.Disabled, desired.Servers) {
		declared[identity{server.Scope, server.Name}] = server
	}
	return declared, nil
}

func (w *Workspace) saveLocked(e *edit) (*Edited, error) {
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	out, err := save(e)
	if unlock(); err == nil {
		e.pinAdded(out)
	}
	return out, err
}

// save writes edits, if every one of them leaves a valid configuration. The caller holds the lock.
func save(edits ...*edit) (*Edited, error) {
	out := &Edited{Files: []string{}, Servers: []Written{}, Credentials: []Replaced{}, Diagnostics: diag.List{}}
	notes := finishDrafts(edits)
	for _, e := range edits {
		for _, draft := range e.drafts {
			e.nameLocalClients(draft)
			out.Servers = append(out.Servers, Written{draft.Name, draft.Scope, e.editor.Add(draft)})
		}
		out.Diagnostics = append(out.Diagnostics, e.importer.Diagnostics...)
		out.Credentials = append(out.Credentials, e.usedCredentials()...)
		if len(e.editor.Texts) == 0 {
			continue
		}
		if _, err := e.evaluate(); err != nil {
			out.Diagnostics.Add(err)
			out.Diagnostics.Fail(diag.Position{}, "the configuration would not be valid, so nothing has been written", "")
			return out, out.Diagnostics
		}
	}
	out.Diagnostics = append(out.Diagnostics, notes...)
	for _, e := range edits {
		names, err := e.write()
		if out.Files = append(out.Files, names...); err != nil {
			return out, err
		}
		if len(names) > 0 {
			e.found, out.Changed = true, append(out.Changed, e.Workspace)
		}
	}
	return out, nil
}

// nameLocalClients lists the clients of a local server if some default ones lack that scope, or every plan would warn of them.
func (e *edit) nameLocalClients(d *config.Draft) {
	if d.Scope != schema.Local || len(d.Clients) > 0 {
		return
	}
	listed := e.importer.Listed
	able := slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		c := e.engine.Clients.Find(name)
		return c == nil || c.Files[schema.Local] == nil
	})
	if len(able) > 0 && len(able) < len(listed) {
		d.Clients = able
	}
}

func (e *edit) write() (names []string, err error) {
	if err := e.storeCredentials(); err != nil {
		return nil, err
	}
	personal := filepath.Join(e.engine.Dir, config.LocalFile)
	if e.ignore || slices.Contains(slices.Collect(maps.Keys(e.editor.Texts)), personal) {
		if added, err := e.engine.Checkout.Ignore(personal); err != nil {
			return nil, fmt.Errorf("cannot write .gitignore: %w", err)
		} else if added != "" {
			names = append(names, e.engine.ConfigOptions().Display(added))
		}
	}
	saved, err := e.editor.Save()
	if names = append(saved, names...); err != nil {
		return names, err
	}
	unpinned, err := e.unpinRemoved()
	if names = append(names, unpinned...); err != nil || e.claim == nil {
		return names, err
	}
	pinned, err := e.pinProfiles()
	if names = append(names, pinned...); err != nil {
		return names, err
	}
	p, err := e.claim()
	if err == nil {
		_, err = p.Apply()
	}
	return names, err
}
