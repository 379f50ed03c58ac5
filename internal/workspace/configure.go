package workspace

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Configure changes some values of a server's block, and puts credentials among them in the store. It returns the server as it then is.
// Unless revision is "", it has to be that of the block, or the error is a config.StaleError.
func (w *Workspace) Configure(scope schema.Scope, name, revision string, changes []config.Change) (*Edited, *config.Server, error) {
	e, server, err := w.editServer(scope, name)
	if err != nil {
		return nil, nil, err
	} else if revision != "" && revision != server.Revision() {
		return nil, nil, server.Stale()
	}
	providers, err := e.providers()
	if err != nil {
		return nil, nil, err
	}
	provider, err := providers.Describe(server.Provider)
	if err != nil {
		return nil, nil, err
	}
	if err := e.editor.Change(server, provider.Attributes, changes, e.scrubber(name, scope)); err != nil {
		return nil, nil, err
	}
	block, policy := server.At(""), e.vet
	e.vet = func(survey *engine.Survey, desired *engine.Desired) error {
		for _, s := range desired.All() {
			if at := s.At(""); at.File == block.File && at.Line == block.Line {
				server = s
			}
		}
		return policy(survey, desired)
	}
	edited, err := w.saveLocked(e)
	return edited, server, err
}

// editServer starts an edit of the configuration that declares a server. That may have mistakes, which the edit has to mend.
func (w *Workspace) editServer(scope schema.Scope, name string) (*edit, *config.Server, error) {
	for _, target := range w.configurations() {
		e, err := target.edit()
		if err != nil {
			return nil, nil, err
		}
		desired, err := e.guardPolicy()
		if desired == nil {
			return nil, nil, err
		}
		for _, s := range desired.All() {
			if s.Scope == scope && (s.Enabled() && s.Name == name || !s.Enabled() && s.Gist().Name == name) {
				e.typed = true
				return e, s, nil
			}
		}
	}
	return nil, nil, diag.New(fmt.Sprintf("no configuration here declares a server %q in %s scope", name, scope), "If it is only in a client's file, import it first.")
}

// guardPolicy evaluates the configuration as it is, and has the edit refuse any violation of a policy that it would add.
func (e *edit) guardPolicy() (*engine.Desired, error) {
	var known diag.List
	e.vet = func(survey *engine.Survey, desired *engine.Desired) error {
		known = survey.Violations(desired)
		return nil
	}
	desired, err := e.evaluate()
	e.vet = func(survey *engine.Survey, desired *engine.Desired) error {
		return slices.DeleteFunc(survey.Violations(desired), func(d diag.Diagnostic) bool {
			return slices.ContainsFunc(known, func(k diag.Diagnostic) bool { return k.Summary == d.Summary })
		}).Err()
	}
	return desired, err
}

// scrubber takes the credentials out of single values, as Add does for a whole launch.
func (e *edit) scrubber(server string, scope schema.Scope) config.Scrub {
	t := e.typedTarget(scope)
	return func(path, name string, index int, text *schema.Text) *schema.Text {
		l, known := &schema.Launch{Command: &schema.Text{}}, len(e.replaced)
		named, field := map[string]*schema.Text{name: text}, path
		switch path {
		case "env":
			l.Env, field = named, path+"."+name
		case "headers":
			l.Headers, field = named, path+"."+name
		case "args":
			l.Headers, field = named, path+"["+strconv.Itoa(index)+"]"
		default:
			l.Headers = named
		}
		e.importer.Scrub(server, t, &client.Server{Launch: l})
		e.importer.Finish(&config.Draft{Launch: l})
		for i := known; i < len(e.replaced); i++ {
			e.replaced[i].Field = field
		}
		return named[name]
	}
}
