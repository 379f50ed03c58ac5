package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
)

// Restoration says what to put back from a backup.
type Restoration struct {
	Backup *backup.Backup
	// Servers is empty for all.
	Servers []string
	// WholeFile puts back the files and not just the entries, at the cost of all that has changed in them since.
	WholeFile bool
}

// Restore plans to put back entries and their ownership. The survey must be of the backup's own configuration.
func (s *Survey) Restore(r Restoration) (*Plan, error) {
	b := r.Backup
	p, err := s.newPlan("restore " + b.ID)
	if err != nil {
		return p, err
	}
	tables, names := map[*client.Target]map[string]backup.Entry{}, []string{}
	for _, table := range b.Tables {
		t, err := s.target(table.Place)
		if err != nil {
			return p, err
		}
		tables[t] = map[string]backup.Entry{}
		for _, entry := range table.Entries {
			tables[t][entry.Name], names = entry, append(names, entry.Name)
		}
	}
	for _, object := range b.Objects {
		names = append(names, object.Name)
	}
	for _, name := range r.Servers {
		if !slices.Contains(names, name) {
			return p, diag.New(fmt.Sprintf("backup %s has no server %q", b.ID, name), diag.Suggest(name, names))
		}
	}
	for i := range b.Files {
		if _, err := s.target(b.Files[i].Place); err != nil {
			return p, err
		}
	}
	for i := range b.Files {
		p.Diagnostics.Add(p.restoreFile(r, i))
	}
	for _, t := range s.targets {
		if _, whole := p.whole[s.files[t.File]]; tables[t] != nil || whole && r.WholeFile {
			p.Diagnostics.Add(p.restoreTable(r, t, tables[t]))
		}
	}
	p.restoreObjects(r)
	p.restoreOwnership(b)
	return p.finish()
}

// restoreFile arranges for a file to be put back whole: on request, or if nothing else has touched it,
// since that also brings back the layout and the comments of its entries.
func (p *Plan) restoreFile(r Restoration, index int) error {
	s, kept := p.survey, r.Backup.Files[index]
	f := s.files[kept.File]
	if err := f.load(); f.stored == nil {
		return err
	}
	if !r.WholeFile && (len(r.Servers) > 0 || kept.Written != checksum(f.stored.Data)) {
		return nil
	}
	earlier, err := disk.Read(s.Backups.Copy(r.Backup, index))
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the copy of %s: %w", s.name(f), err)
	case kept.Existed && !earlier.Exists():
		return nil // The run was killed before it got to this file.
	case earlier.Exists() == f.stored.Exists() && slices.Equal(earlier.Data, f.stored.Data):
		return nil
	}
	if p.whole[f] = earlier.Data; r.WholeFile || len(r.Backup.Tables) == 0 || r.Backup.WholeFile {
		p.Replaced = append(p.Replaced, s.name(f))
	}
	return nil
}

func (p *Plan) restoreTable(r Restoration, t *client.Target, entries map[string]backup.Entry) error {
	s := p.survey
	f := s.files[t.File]
	data, whole := p.whole[f]
	table, err := s.table(t)
	if err != nil && !whole {
		return err
	}
	found, claims := table.Index(), p.book.claims(t)
	goals := map[string]backup.State{}
	for name, entry := range entries {
		goals[name] = entry.Before
	}
	// What has come since is the user's to keep, unless this configuration added it.
	for name, list := range claims {
		if _, kept := entries[name]; r.Backup.Snapshot && !kept && slices.ContainsFunc(list, p.book.mine) {
			others := slices.DeleteFunc(slices.Clone(list), p.book.mine)
			if goals[name] = (backup.State{}); len(others) > 0 {
				goals[name] = backup.State{Content: contentOf(found[name]), Claims: others}
			}
		}
	}
	if doc, err := f.parse(data); whole && r.WholeFile && err == nil {
		earlier := doc.Root.At(t.Table...).Index()
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(earlier)), maps.Keys(found)) {
			goal, known := goals[name]
			if goal.Content = contentOf(earlier[name]); !known && goal.Content != nil {
				goal.Claims = claims[name]
			}
			goals[name] = goal
		}
	}
	for _, name := range slices.Sorted(maps.Keys(goals)) {
		st := &step{target: t, Entry: backup.Entry{Name: name, Before: backup.State{Content: contentOf(found[name]), Claims: claims[name]}, After: goals[name]}}
		// An owner that has come to share the entry since keeps its claim, and the entry with it.
		newcomers := slices.DeleteFunc(slices.Clone(claims[name]), func(c record.Claim) bool {
			return p.book.mine(c) || p.book.lapsed(c) || slices.ContainsFunc(st.After.Claims, func(known record.Claim) bool { return known.Owner == c.Owner })
		})
		if st.After.Claims = slices.Concat(st.After.Claims, newcomers); len(newcomers) > 0 && st.After.Content == nil && !r.WholeFile {
			st.After.Content = st.Before.Content
			delete(p.whole, f)
		}
		// Approvals and logins that the client has added since are newer than the backup's.
		if goal, ok := st.After.Content.Get().(document.Object); ok && !whole && st.Before.Content != nil && st.writes() {
			st.After.Content = &backup.Content{Value: t.Renew(goal, st.Before.Content.Value)}
		}
		if len(r.Servers) > 0 && !slices.Contains(r.Servers, name) || !st.writes() && record.Same(st.Before.Claims, st.After.Claims) {
			continue
		}
		st.change = p.book.describe(t, st.Entry)
		p.scan(t, name, st.After.Content.Get(), nil)
		if !r.Backup.Snapshot && f.doc != nil && !document.Equal(t.Normal(st.Before.Content.Get(), nil), t.Normal(entries[name].After.Content.Get(), nil)) && st.writes() {
			st.change.Cause, st.change.Reason = plan.Drift, "has changed since the backup was made"
		}
		p.steps, p.Changes = append(p.steps, st), append(p.Changes, st.change)
	}
	return nil
}

// describe shows the way from one state of an entry to another as a change.
func (b *book) describe(t *client.Target, entry backup.Entry) *plan.Change {
	side := func(state backup.State) plan.Side {
		standing := b.standing(t, state.Claims, nil, state.Content.Get())
		return standing.side(t.Normal(state.Content.Get(), standing.wrote))
	}
	c := &plan.Change{Action: plan.Update, Cause: plan.Config, Server: entry.Name, Scope: t.Scope, Clients: []string{t.Client}, Target: b.DisplayPlace(t.Place)}
	switch before, after := entry.Before.Content, entry.After.Content; {
	case before.Equal(after) && slices.ContainsFunc(entry.After.Claims, func(c record.Claim) bool { return b.mine(c) && !c.Lost }):
		c.Action, c.Reason = plan.Adopt, "only the record changes"
	case before.Equal(after):
		c.Action, c.Reason = plan.Forget, "only the record changes"
	case before == nil:
		c.Action = plan.Create
	case after == nil:
		c.Action = plan.Delete
	}
	plan.Lens{Masker: b.Masker, Target: t}.Describe(c, side(entry.Before), side(entry.After))
	return c
}
