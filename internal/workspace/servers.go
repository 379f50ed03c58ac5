package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// NewServer is a server as the user describes it. In its strings, ${NAME} is a reference.
type NewServer struct {
	engine.Selection
	Name string
	// Command holds the program and its arguments, unless there is a URL.
	Command      []string
	URL          string
	SSE          bool
	Env, Headers map[string]string
}

// Add writes a block for a new server.
func (w *Workspace) Add(s NewServer) (*Edited, error) {
	e, t, err := w.editNew(s.Selection, s.Name)
	if err != nil {
		return nil, err
	}
	if all := fmt.Sprint(s); !utf8.ValidString(all) || !norm.NFC.IsNormalString(all) {
		return nil, diag.New("an argument is not UTF-8, or has an accent that is a separate character", "HCL would change it. Type it in its composed form.")
	}
	text := func(written string) *schema.Text { return t.Shape().Spelling.Parse(written, "env", false) }
	texts := func(written map[string]string) map[string]*schema.Text {
		out := map[string]*schema.Text{}
		for key, value := range written {
			out[key] = text(value)
		}
		return out
	}
	launch := &schema.Launch{Transport: schema.Transport_HTTP, Url: text(s.URL), Headers: texts(s.Headers)}
	if s.SSE {
		launch.Transport = schema.Transport_SSE
	} else if len(s.Command) > 0 {
		launch = &schema.Launch{Command: text(s.Command[0]), Env: texts(s.Env)}
		for _, arg := range s.Command[1:] {
			launch.Args = append(launch.Args, text(arg))
		}
	}
	e.importer.Scrub(s.Name, t, &client.Server{Launch: launch})
	e.drafts = []*config.Draft{{Name: s.Name, Scope: t.Scope, Clients: s.Clients, Launch: launch}}
	return w.saveLocked(e)
}

// editNew starts the edit that adds a server, whose name has to be free. The target says how typed references are spelled.
func (w *Workspace) editNew(selection engine.Selection, name string) (*edit, *client.Target, error) {
	if _, err := w.survey(selection); err != nil {
		return nil, nil, err
	}
	e, scope, err := w.editFor(selection.Scopes)
	if err != nil {
		return nil, nil, err
	}
	if declared, err := e.declared(); err != nil {
		return nil, nil, err
	} else if taken := declared[identity{scope, name}]; taken != nil {
		return nil, nil, diag.At(taken.At(""), fmt.Sprintf("server %q is declared already", name), "Edit that block, or choose another name.")
	}
	return e, w.typedTarget(scope), nil
}

func (w *Workspace) typedTarget(scope schema.Scope) *client.Target {
	return w.engine.Clients.Target(client.Place{Client: "claude-code", Scope: scope, Table: []string{"mcpServers"}})
}

// find starts an edit of the configuration that declares a name: this one, or else the global one.
func (w *Workspace) find(name string, scopes []schema.Scope) (*edit, *config.Block, error) {
	if _, err := w.survey(engine.Selection{Scopes: scopes}); err != nil {
		return nil, nil, err
	}
	var missing error
	for _, target := range w.configurations() {
		e, err := target.edit()
		if err != nil {
			return nil, nil, err
		}
		block, err := e.editor.Find(name, scopes)
		if err == nil && block.Overrides() && len(scopes) == 0 {
			// Find falls back on an override only for want of a team's server, and knows none of a module's.
			declared, _ := e.declared()
			for id, server := range declared {
				if id.name == name && server.Override == nil {
					err = cmp.Or(err, fromModule(server))
				}
			}
		}
		if !errors.As(err, &config.NoBlockError{}) {
			return e, block, err
		}
		// Find knows only names that are written out. One that is computed must not be taken for the global configuration's.
		declared, failed := e.declared()
		for id, server := range declared {
			if id.name == name && (len(scopes) == 0 || slices.Contains(scopes, id.scope)) {
				failed = cmp.Or(fromModule(server), diag.At(server.At(""), fmt.Sprintf("the name %q is computed by this block", name), "Edit it by hand, or name the block by its label."))
			}
		}
		if failed != nil {
			return nil, nil, failed
		}
		if missing == nil {
			missing = err
		}
	}
	return nil, nil, missing
}

// Remove takes a server's block out of the HCL.
func (w *Workspace) Remove(name string, scopes []schema.Scope) (*Edited, error) {
	e, block, err := w.find(name, scopes)
	if err != nil {
		return nil, err
	}
	e.removed, _, _ = e.serversOf(block) // Pins under names that cannot be known now are left for lock.
	e.editor.Remove(block)
	return w.saveLocked(e)
}

// SetEnabled switches a server on or off in the HCL. With personal, it does that for this user alone, by an override.
func (w *Workspace) SetEnabled(name string, scopes []schema.Scope, on, personal bool) (*Edited, error) {
	if personal {
		scopes = []schema.Scope{schema.Local}
	}
	e, block, err := w.find(name, scopes)
	if personal && (err != nil || !block.Personal) {
		if e, err = w.edit(); err == nil {
			if e.editor.Override(name, on); len(e.editor.Clients) > 1 {
				e.importer.Diagnostics.Warn(diag.Position{}, "this reaches only Claude Code, since the other clients have no local scope", "")
			}
		}
	} else if err == nil {
		err = e.editor.SetEnabled(block, on)
	}
	if err != nil {
		return nil, err
	}
	return w.saveLocked(e)
}

// Forget stops managing a server: its block and its claims go, and its entries stay.
func (w *Workspace) Forget(name string, scopes []schema.Scope) (*Edited, error) {
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, block, err := w.find(name, scopes)
	missing, chosen := err, func(other string) bool { return other == name }
	switch {
	case errors.As(err, &config.NoBlockError{}): // The block may be gone already.
		e, err = w.edit()
	case err == nil:
		chosen, scopes, err = e.serversOf(block)
		e.removed = chosen
		e.editor.Remove(block)
	}
	if err != nil {
		return nil, err
	}
	p, err := e.engine.Survey(engine.Selection{Scopes: scopes}).Forget(chosen)
	if err != nil {
		return nil, err
	} else if missing != nil && p.Empty() {
		return nil, missing
	}
	for _, change := range p.Changes {
		if slices.Contains(e.editor.Exclusive, change.Scope) && !slices.ContainsFunc(e.importer.Diagnostics, func(d diag.Diagnostic) bool { return strings.Contains(d.Summary, "exclusive") }) {
			e.importer.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("%s scope is exclusive, so the next apply will offer to remove %q", change.Scope, change.Server),
				"To keep it, take that scope out of exclusive in the mcpform block.")
		}
	}
	// The claims go first: a kill in between then leaves a block that adopts its entry, not a claim that removes it.
	if len(e.editor.Texts) > 0 {
		if _, err := e.evaluate(); err != nil {
			return nil, err
		}
	}
	if _, err := p.Apply(); err != nil {
		return nil, err
	}
	return save(e)
}

// serversOf returns a test for the names that a block declares, or has declared under other variables, and their scopes.
func (e *edit) serversOf(block *config.Block) (chosen func(string) bool, scopes []schema.Scope, err error) {
	declared, err := e.declared()
	own, others := map[string]bool{block.Name: true}, map[string]bool{}
	for id, server := range declared {
		if at := server.At(""); at.File != block.At.File || at.Line != block.At.Line {
			others[id.name] = true
		} else if own[id.name], scopes = true, append(scopes, id.scope); id.scope == "" || id.name == "" && block.Prefix() == "" {
			err = diag.At(at, "the names or scopes of this block depend on a variable that has no value", "Set it with MCPFORM_VAR_NAME, so that all its servers are forgotten.")
		}
	}
	return func(name string) bool {
		return own[name] || block.Prefix() != "" && strings.HasPrefix(name, block.Prefix()) && !others[name]
	}, append(scopes, block.Scope), err
}
