package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/internal/catalog"
	"github.com/mcpform/mcpform/schema"
)

// Offered is an entry of a catalog, with the ways to have it.
type Offered struct {
	*catalog.Entry
	Website     string         `json:"website,omitempty"`
	Ways        []*catalog.Way `json:"ways"`
	Diagnostics diag.List      `json:"diagnostics"`
}

// Show returns the entry for ID or ID@VERSION.
func (w *Workspace) Show(ctx context.Context, chosen Catalogs, id string) (*Offered, error) {
	catalogs, err := w.catalogs(chosen, w.engine.Start)
	if err != nil {
		return nil, err
	}
	e, notes, err := lookUp(ctx, catalogs, id)
	if err != nil {
		return nil, err
	}
	if e.Status != "" {
		notes.Warn(diag.Position{}, fmt.Sprintf("%s is %s in %s", e.ID, e.Status, e.Catalog), strings.Join(strings.Fields(e.Reason), " "))
	}
	return &Offered{e, e.Website(), e.Ways(), notes}, nil
}

// Installing says how an entry of a catalog becomes a server.
type Installing struct {
	engine.Selection
	// Name is the entry's own if it is "". Via names one of its ways; "" is the first that can be written.
	Name, Via string
	// Values holds inputs by key. In a value ${NAME} is a reference, and secret("NAME") names a secret. An empty one is none.
	Values map[string][]string
	// SecretArgs lets the entry put secrets in the server's arguments.
	SecretArgs bool
	// Ask, if there is one, returns the values of a required input that has none. With nil it keeps its default.
	Ask func(*catalog.Input) ([]string, error)
}

// Install writes a block for an entry, and puts its secrets in the store.
func (w *Workspace) Install(entry *Offered, r Installing) (*Edited, error) {
	if entry.Status == "deleted" {
		return nil, diag.New(fmt.Sprintf("%s was deleted from %s, which is often for spam or malware", entry.ID, entry.Catalog), strings.Join(strings.Fields(entry.Reason), " "))
	}
	way, notes := entry.Choose(r.Via)
	if notes.Failed() {
		return nil, notes
	}
	name := cmp.Or(r.Name, entry.Name())
	e, t, err := w.editNew(r.Selection, name)
	if err != nil {
		return nil, err
	}
	e.typed = false // A value that was given for a secret is one, however it looks.
	answers, err := e.answers(name, t, way, r)
	if err != nil {
		return nil, err
	}
	launch, remarks, err := way.Launch(answers)
	if err != nil {
		return nil, err
	}
	for _, remark := range remarks {
		notes.Warn(diag.Position{}, fmt.Sprintf("server %q: %s", name, remark), "")
	}
	// An input that the catalog does not call secret may have been given a credential all the same.
	scrubbed := launch
	if launch.Container != nil {
		scrubbed = &schema.Launch{Command: schema.Literal(name), Args: launch.Args, Env: launch.Env}
	}
	e.importer.Scrub(name, t, &client.Server{Launch: scrubbed})
	e.drafts = []*config.Draft{{Name: name, Scope: t.Scope, Clients: r.Clients, Launch: launch}}
	e.importer.Diagnostics = append(e.importer.Diagnostics, notes...)
	return w.saveLocked(e)
}

// answers gathers the values of a way's inputs. Those of secrets are kept for the store, and become references.
func (e *edit) answers(server string, t *client.Target, way *catalog.Way, r Installing) (catalog.Answers, error) {
	answers := catalog.Answers{Values: map[string][]*schema.Text{}, SecretArgs: r.SecretArgs}
	take := func(in *catalog.Input, values []string) error {
		if len(values)+len(answers.Values[in.Key]) > 1 && !in.Repeated {
			return diag.New(in.Key+" takes one value", "")
		}
		answers.Values[in.Key] = slices.Clip(answers.Values[in.Key]) // It is answered, if only with nothing.
		for _, value := range slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" }) {
			text, err := e.answer(server, t, in, value)
			if err != nil {
				return err
			}
			answers.Values[in.Key] = append(answers.Values[in.Key], text)
		}
		return nil
	}
	var problems diag.List
	var keys []string
	for _, in := range way.Inputs {
		keys = append(keys, in.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Values)) {
		if in := way.Input(key); in != nil {
			problems.Add(take(in, r.Values[key]))
		} else {
			problems.Fail(diag.Position{}, fmt.Sprintf("the entry has no input %q by way of %s", key, way.Name), strings.Join(strings.Fields(diag.Suggest(key, keys)), " "))
		}
	}
	for _, in := range way.Inputs {
		if _, answered := answers.Values[in.Key]; answered || !in.Required || r.Ask == nil || problems != nil {
			continue
		}
		values, err := r.Ask(in)
		if err == nil && values != nil {
			err = take(in, values)
		}
		problems.Add(err)
	}
	return answers, problems.Err()
}

func (e *edit) answer(server string, t *client.Target, in *catalog.Input, value string) (*schema.Text, error) {
	if !utf8.ValidString(value) {
		return nil, diag.New("the value of "+in.Key+" is not UTF-8", "")
	} else if name, ok := strings.CutPrefix(value, `secret("`); ok && strings.HasSuffix(name, `")`) {
		return schema.Reference(schema.Kind_SECRET, strings.TrimSuffix(name, `")`)), nil
	}
	text := t.Shape().Spelling.Parse(value, "env", false)
	// A password may hold anything, so a secret is a reference only if that is all of it.
	if _, plain := text.Plain(); !plain && (!in.Secret || slices.Contains([]string{"", "Bearer "}, text.Fill(""))) {
		return text, nil
	} else if err := in.Check(value); err != nil || !in.Secret {
		return schema.Literal(value), err
	}
	// The name starts with the server's, so that a catalog cannot choose one that another server uses.
	name := importer.Variable(in.Key)
	if prefix := importer.Variable(server) + "_"; !strings.HasPrefix(name, prefix) {
		name = prefix + name
	}
	kept := e.keep(importer.Credential{Server: server, Scope: t.Scope, Where: in.Key, Name: name, Value: value, Launchable: true})
	return &schema.Text{Segments: []*schema.Segment{kept}}, nil
}
