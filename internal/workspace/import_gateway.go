package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// profileIn returns the id of the profile whose gateway a launch starts just as a gateway block would, or "".
func profileIn(l *schema.Launch) string {
	var words []string
	for _, text := range append([]*schema.Text{l.Command}, l.Args...) {
		words = append(words, text.Fill("\x00"))
	}
	if id := words[len(words)-1]; schema.ValidProfileName(id) && slices.Equal(words, schema.GatewayWords(id)) && len(l.Env) == 0 {
		return id
	}
	return ""
}

// takeProfiles turns the drafts that start a profile into gateway blocks. Where that cannot be done, it warns.
func (e *edit) takeProfiles() {
	for _, d := range e.drafts {
		if id := profileIn(d.Launch); id != "" {
			var diags diag.List
			if diags.Add(e.takeProfile(d, id)); diags.Failed() {
				e.importer.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("server %q stays a stdio block that runs docker: %s", d.Name, diags[0].Summary), "")
			}
		}
	}
}

// takeProfile makes a draft declare a profile as Docker has it. Its secrets stay where they are.
func (e *edit) takeProfile(d *config.Draft, id string) error {
	declared, err := e.declared()
	if err != nil {
		return err
	}
	for _, server := range declared {
		if server.Launch.GetProfile().GetId() == id {
			return fmt.Errorf("the profile %q is declared at %s", id, server.At(""))
		}
	}
	if i := slices.IndexFunc(e.drafts, func(d *config.Draft) bool { return d.Launch.GetProfile().GetId() == id }); i >= 0 {
		return fmt.Errorf("the profile %q goes to server %q", id, e.drafts[i].Name)
	}
	found, err := e.gateway.Show(context.Background(), id)
	switch {
	case err != nil:
		return err
	case found == nil:
		return diag.New(fmt.Sprintf("Docker has no profile %q", id), "docker mcp profile list shows those that it has.")
	case found.Unpinned() != nil:
		return diag.New(fmt.Sprintf("%s in the profile %q has no snapshot that mcpform can pin", found.Unpinned()[0], id), "Remove that server from the profile, or add it again from a catalog.")
	}
	if where := profile.Credential(e.engine.Masker, profile.Describe(found.Profile)); where != "" {
		return diag.New(fmt.Sprintf("%s in the profile %q looks like a credential", where, id), "Credentials do not go into HCL or pins. Take it out of the profile first.")
	}
	if faults := profile.Check(found.Profile, func(string, string) diag.Position { return diag.Position{} }); faults.Failed() {
		return diag.New(fmt.Sprintf("in the profile %q, %s", id, faults[0].Summary), "Mend that with docker mcp profile config.")
	}
	block := *d
	block.Launch = found.Launch()
	if _, err := e.try(&block); err != nil {
		return err
	}
	*d = block
	return nil
}

// importProfile writes a block for a profile, under the name of the unmanaged entries that start it, if there are any.
func (w *Workspace) importProfile(r Import) (*Edited, error) {
	if len(r.Names) > 1 {
		return nil, diag.New("--profile takes at most one name", "That is the name for the profile's server.")
	}
	for _, target := range w.configurations() {
		selection := r.Selection
		if selection.Scopes = target.scopes(r.Scopes); len(selection.Scopes) == 0 {
			continue
		}
		sources, _ := target.engine.Survey(selection).Importable(nil) // The import reports a file that cannot be read.
		for _, source := range sources {
			if entry, _ := source.Entry.(document.Object); !source.Owned && len(r.Names) == 0 && entry != nil && profileIn(source.Target.Shape().Decode(entry, false).Launch) == r.Profile {
				selection.Scopes = []schema.Scope{source.Target.Scope}
				return w.Import(Import{Selection: selection, Names: []string{source.Name}})
			}
		}
	}
	e, scope, err := w.editFor(r.Scopes)
	if err != nil {
		return nil, err
	}
	d := &config.Draft{Name: append(r.Names, r.Profile)[0], Scope: scope, Clients: r.Clients}
	if err := e.takeProfile(d, r.Profile); err != nil {
		return nil, err
	}
	e.addDrafts(nil)
	e.drafts = append(e.drafts, d)
	return e.saveLocked(e)
}

// pinProfiles pins the snapshots of the imported profiles, has the edit's claim take those over too, and returns the files written.
func (e *edit) pinProfiles() (files []string, err error) {
	taken := map[identity]*schema.Profile{}
	for _, d := range e.drafts {
		if d.Launch.GetProfile() != nil {
			taken[identity{d.Scope, d.Name}] = d.Launch.Profile
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	survey := e.engine.Survey(engine.Selection{})
	load := func() ([]*config.Server, error) {
		desired, err := survey.Load(config.Inputs{Lenient: true, Providers: e.host})
		return slices.DeleteFunc(desired.Servers, func(s *config.Server) bool { return taken[identity{s.Scope, s.Name}] == nil }), err
	}
	servers, err := load()
	pins, unread := survey.Pins()
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	}
	for _, server := range servers {
		pins.Of(server).Set(record.Snapshots, engine.PinKey(server), profile.Pin(taken[identity{server.Scope, server.Name}]))
	}
	claimEntries := e.claim
	e.claim = func() (*engine.Plan, error) {
		pinned, err := load()
		p, unplanned := claimEntries()
		if err := cmp.Or(err, unplanned); err != nil {
			return nil, err
		}
		return p, p.AdoptObjects(e.gateway, pinned)
	}
	return survey.SavePins()
}
