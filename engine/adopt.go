package engine

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Importable returns the entries that no other configuration manages, but for the clients' own built-ins.
// A file that cannot be read is an error if it serves one of the listed clients, and else a warning.
func (s *Survey) Importable(listed []string) (sources []*importer.Source, diags diag.List) {
	b, err := s.book()
	if diags.Add(err); err != nil {
		return nil, diags
	}
	for _, t := range s.targets {
		if !s.selected(t) || t.Role != client.Primary && t.Role != client.Sibling {
			continue
		}
		table, err := s.table(t)
		if t.Serves(slices.Concat(listed, s.Clients)) {
			diags.Add(err)
		} else {
			diags.AddWarning(err)
		}
		if hidden := t.Hides(s.Engine.Clients.Names()); hidden != "" && disk.Exists(filepath.Join(s.Dir, hidden)) {
			diags.Warn(diag.Position{}, hidden+" is not imported, since mcpform writes "+s.DisplayPlace(t.Place)+" for that client", "Bring its servers over with mcpform import --from "+hidden+".")
		}
		if err == nil {
			diags = append(diags, s.remarks(t)...)
		}
		claims := b.claims(t)
		for _, node := range table.Members() {
			standing := b.standing(t, claims[node.Key], b.journal.Claims(t.Place)[node.Key], node.Value())
			if len(standing.rivals) == 0 && !t.Shape().Builtin(node.Value()) {
				sources = append(sources, &importer.Source{Target: t, Name: node.Key, Entry: node.Value(), At: s.at(t, node), Owned: standing.mine != nil})
			}
		}
	}
	return sources, diags
}

// Claim plans to record imported entries as this configuration's. No client's file changes.
func (s *Survey) Claim(sources []*importer.Source, commitFiles bool) (*Plan, error) {
	p, err := s.newPlan("import")
	if err != nil {
		return p, err
	}
	claims := map[*client.Target]map[string][]record.Claim{}
	for _, source := range sources {
		t, err := s.target(source.Target.Place)
		if err != nil {
			return p, err
		}
		if claims[t] == nil {
			claims[t] = p.book.claims(t)
		}
		claim := p.book.newClaim(t.Scope == schema.Project && commitFiles)
		claim.Personal = t.Scope == schema.Local
		if claim.Digest = record.Imported; !source.Scrubbed {
			claim.Digest = p.book.digest(t.Normal(source.Entry, nil), claim.Committed)
		}
		content := &backup.Content{Value: source.Entry}
		p.record(t, plan.Adopt, backup.Entry{
			Name: source.Name, Before: backup.State{Content: content, Claims: claims[t][source.Name]}, After: backup.State{Content: content, Claims: []record.Claim{claim}},
		})
	}
	return p, nil
}

// Forget plans to drop this configuration's claims on the entries whose names pass a test. No client's file changes.
func (s *Survey) Forget(chosen func(name string) bool) (*Plan, error) {
	p, err := s.newPlan("forget")
	if err != nil {
		return p, err
	}
	for i, note := range p.book.notes.List {
		if chosen(note.Spec.Name) && slices.Contains(s.Scopes, note.Spec.Scope) && p.book.mine(note.Claim) {
			p.forgotten = append(p.forgotten, i)
		}
	}
	for _, t := range s.targets {
		if !s.selected(t) || !p.book.involved(t) {
			continue
		}
		table, err := s.table(t)
		if err != nil {
			return p, err
		}
		found, claims := table.Index(), p.book.claims(t)
		for _, name := range slices.Sorted(maps.Keys(claims)) {
			if others := slices.DeleteFunc(slices.Clone(claims[name]), p.book.mine); chosen(name) && len(others) < len(claims[name]) {
				content := contentOf(found[name])
				p.record(t, plan.Forget, backup.Entry{Name: name, Before: backup.State{Content: content, Claims: claims[name]}, After: backup.State{Content: content, Claims: others}})
			}
		}
	}
	return p, nil
}

// record adds a step that changes only the record.
func (p *Plan) record(t *client.Target, action plan.Action, entry backup.Entry) {
	change := &plan.Change{Action: action, Cause: plan.Config, Server: entry.Name, Scope: t.Scope, Clients: []string{t.Client}, Target: p.survey.DisplayPlace(t.Place), Fields: []plan.Field{}}
	p.steps, p.Changes = append(p.steps, &step{t, entry, change}), append(p.Changes, change)
}
