package engine

import (
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
)

// Eject plans to give up all that the configuration owns, and to have each entry do without the launcher.
// It goes by the entries as they are, and needs no HCL.
func (s *Survey) Eject() (*Plan, error) {
	s.recall()
	p, err := s.newPlan("eject")
	if err != nil {
		return p, err
	}
	names := &variables{map[string]string{}, map[string][]string{}}
	tables := map[*client.Target]map[string]*document.Node{}
	for _, t := range s.targets {
		if !s.selected(t) || t.Role == client.Stray {
			continue
		}
		table, err := s.table(t)
		if err != nil && p.book.involved(t) {
			p.Diagnostics.Add(err)
		} else if err != nil {
			p.Diagnostics.Warn(diag.Position{}, s.DisplayPlace(t.Place)+" cannot be read, so it is not known whether an entry there starts mcpform", "")
		}
		tables[t] = table.Index()
		for _, node := range table.Members() {
			names.reserve(t, node.Key, node.Value())
		}
	}
	for _, t := range s.targets {
		found, selected := tables[t]
		if !selected {
			continue
		}
		claims := p.book.claims(t)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(found)), maps.Keys(claims))))) {
			p.ejectEntry(t, name, backup.State{Content: contentOf(found[name]), Claims: claims[name]}, names)
		}
	}
	// Other clients may still have an entry for an object.
	if len(s.Clients) == 0 {
		p.ejectObjects()
	}
	return p.finish()
}

// ejectEntry adds the step for one entry, unless it is none of this configuration's business or cannot do without the launcher.
// An entry that starts the launcher and has no owner is rewritten too, since nothing else ever would.
func (p *Plan) ejectEntry(t *client.Target, name string, before backup.State, names *variables) {
	s, found := p.survey, before.Content.Get()
	standing := p.book.standing(t, before.Claims, p.book.journal.Claims(t.Place)[name], found)
	entry := backup.Entry{Name: name, Before: before, After: backup.State{Content: before.Content, Claims: standing.others}}
	spec, err := t.Launcher(found)
	stay := func(reason string) {
		p.Staying = append(p.Staying, plan.Staying{Server: name, Scope: t.Scope, Target: s.DisplayPlace(t.Place), Reason: s.Masker.Message(reason)})
	}
	launched := spec != nil || err != nil
	switch {
	case !launched || len(standing.rivals) > 0:
		if standing.mine != nil {
			p.record(t, plan.Forget, entry)
			c := p.Changes[len(p.Changes)-1]
			plan.Lens{Masker: s.Masker, Target: t}.Describe(c, standing.side(t.Normal(found, standing.wrote)), plan.Side{})
		}
		if launched {
			stay("it is managed from " + s.Display(standing.rivals[0].Dir) + ": run mcpform eject there")
		}
		return
	case err != nil:
		stay("this version of mcpform cannot read its entry")
		return
	}
	u := &unwrapper{Survey: s, target: t, shape: t.Shape(), spec: spec, names: names, sensitive: standing.sensitive}
	written, reason := u.unwrap(name, found.(document.Object))
	if reason != "" {
		stay(reason)
		return
	}
	entry.After.Content = &backup.Content{Value: written.Value}
	after := plan.Side{Entry: t.Normal(written.Value, nil), Known: standing.known}
	document.Walk(after.Entry, func(path document.Path, leaf any) {
		if text, ok := leaf.(string); ok && slices.ContainsFunc(written.Sensitive, func(hidden string) bool { return hidden == text || u.shape.Spelling.Braced(hidden) == text }) {
			after.Sensitive = append(after.Sensitive, path.String())
		}
	})
	p.record(t, plan.Update, entry)
	c := p.Changes[len(p.Changes)-1]
	plan.Lens{Masker: s.Masker, Target: t}.Describe(c, standing.side(t.Normal(found, standing.wrote)), after)
	c.Lost, c.Risks = u.lost, u.risks
	for i, f := range c.Fields {
		c.Fields[i].InSummary = t.InSummary(f.Path)
	}
	for _, v := range u.needs {
		if i := slices.IndexFunc(p.Variables, func(known plan.Variable) bool { return known.Name == v.Name && known.Entry == v.Entry }); i < 0 {
			p.Variables = append(p.Variables, v)
		}
	}
}

// ejectObjects plans to leave the configuration's live objects as they are, and no longer its own.
func (p *Plan) ejectObjects() {
	for i, note := range p.book.notes.List {
		spec := note.Spec
		stays := slices.ContainsFunc(p.Staying, func(e plan.Staying) bool { return e.Server == spec.Name && e.Scope == spec.Scope })
		if note.Forgotten || stays || !slices.Contains(p.survey.Scopes, spec.Scope) || !p.book.answersFor(spec.Scope, note.Claim) {
			continue
		}
		p.forgotten = append(p.forgotten, i)
		p.Changes = append(p.Changes, describeRelease(note))
	}
}

func describeRelease(note live.Note) *plan.Change {
	l := note.Spec.Launch
	c := &plan.Change{Action: plan.Forget, Cause: plan.Config, Server: note.Spec.Name, Scope: note.Spec.Scope, Clients: []string{}, Target: note.Runtime, Fields: []plan.Field{}}
	switch {
	case l.Profile != nil:
		c.Transport, c.Summary, c.Reason = "profile", l.Profile.Id, "Docker keeps it, with its secrets"
		c.Lost = []string{"mcpform start; and teammates get the profile only from docker mcp profile export"}
	case l.Container.Word("service.port") != "":
		c.Transport, c.Summary, c.Reason = "service", l.Container.Image, "Docker keeps it running"
		c.Lost = []string{"making its container: for an upgrade, for a new secret, or on a teammate's machine"}
	default:
		c.Transport, c.Reason = "networks", "Docker keeps them"
		c.Lost = []string{"making its networks on a teammate's machine"}
	}
	return c
}

// restoreOwnership has the objects that eject or forget gave up follow their entries: back to the configuration, and away again.
func (p *Plan) restoreOwnership(b *backup.Backup) {
	owned := func(claims []record.Claim) bool { return slices.ContainsFunc(claims, p.book.mine) }
	for i, note := range p.book.notes.List {
		turns := slices.ContainsFunc(p.steps, func(st *step) bool {
			return st.Name == note.Spec.Name && st.target.Scope == note.Spec.Scope && st.Before.Content != nil && st.After.Content != nil &&
				owned(st.After.Claims) == note.Forgotten && owned(st.Before.Claims) != note.Forgotten
		})
		switch {
		case !turns || len(b.Objects) > 0 || !p.book.answersFor(note.Spec.Scope, note.Claim):
		case note.Forgotten:
			p.resumed = append(p.resumed, i)
		case b.Reason != "apply":
			p.forgotten = append(p.forgotten, i)
		}
	}
}
