package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// comparison is the planning of one target.
type comparison struct {
	*Plan
	target    *client.Target
	desired   *Desired
	lens      plan.Lens
	display   string
	committed bool
	absent    map[string]diag.Position
}

func (p *Plan) compare(t *client.Target, d *Desired) error {
	s := p.survey
	if err := p.resolve(s.files[t.File]); err != nil {
		return err
	}
	claims := p.book.claims(t)
	table, err := s.table(t)
	if err != nil {
		return err
	}
	if t.Role == client.Stray {
		p.warnStray(t, table)
		return nil
	}
	declared := d.entries[t]
	if t.Role == client.Twin && s.files[t.File].doc.Root.At(t.Table[:len(t.Table)-1]...) == nil {
		declared = nil
	}
	c := &comparison{p, t, d, plan.Lens{Masker: s.Masker, Target: t}, s.DisplayPlace(t.Place), t.Scope == schema.Project && d.CommitFiles, map[string]diag.Position{}}
	for _, absent := range d.absent {
		if absent.Scope == t.Scope {
			c.absent[absent.Name] = absent.At
		}
	}
	p.covered = append(p.covered, t)
	p.scanDead(t)
	if c.committed && len(declared) > 0 && s.Checkout.Ignores(t.File) {
		p.Diagnostics.Warn(diag.Position{File: c.display}, "git ignores "+c.display+", so check will fail on a fresh clone", "Commit it, or set commit_files = false in the mcpform block.")
	}
	if hidden := t.Hides(clientsIn(declared)); len(declared) > 0 && hidden != "" && disk.Exists(filepath.Join(s.Dir, hidden)) {
		p.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("%s is not read beside %s", hidden, c.display), "Bring its servers over with mcpform import --from "+hidden+", and remove it.")
	}
	p.Diagnostics = append(p.Diagnostics, s.remarks(t)...)
	found, journal := table.Index(), p.book.journal.Claims(t.Place)
	names := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(declared)), maps.Keys(found)), maps.Keys(claims))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		c.entry(name, declared[name], found[name], claims[name], journal[name])
	}
	return nil
}

// entry plans one name: w is nil if it is not declared, and node if it is not found.
func (c *comparison) entry(name string, w *wanted, node *document.Node, claims, journal []record.Claim) {
	s, t := c.survey, c.target
	st := &step{target: t, Entry: backup.Entry{Name: name, Before: backup.State{Claims: claims}}}
	var after plan.Side
	var entry document.Object
	if w != nil {
		entry = w.entry
		after = plan.Side{Entry: t.Normal(entry, entry), Known: true, Sensitive: w.sensitive}
	}
	st.Before.Content = contentOf(node)
	found := st.Before.Content.Get()
	standing := c.book.standing(t, claims, journal, found)
	before := standing.side(t.Normal(found, append(slices.Clip(entry), standing.wrote...)))
	_, absent := c.absent[name]
	builtin := node != nil && t.Shape().Builtin(st.Before.Content.Value)
	// exclusive and absent touch only servers, and only in the listed clients' own files.
	listed := t.Serves(c.desired.Clients) && !builtin && t.Role != client.Switch
	facts := plan.Facts{
		Declared: w != nil, Found: node != nil, AsWritten: standing.asWritten, Shared: len(standing.rivals) > 0,
		Adopt:    !builtin && (slices.Contains(s.Adopt, name) || slices.Contains(s.Adopt, AdoptAll)),
		Unwanted: listed && (absent || slices.Contains(c.desired.Exclusive, t.Scope)),
	}
	if mine := standing.mine; mine != nil {
		facts.Owned, facts.Lost, facts.Recorded = true, mine.Lost, mine.Committed == c.committed && !standing.journalled
	}
	st.After.Claims = standing.others
	var rival, claim record.Claim
	if w != nil {
		facts.AsDeclared = node != nil && document.Equal(before.Entry, after.Entry)
		claim = c.claim(w, standing, facts.AsDeclared)
		st.After.Claims = []record.Claim{claim}
		for _, other := range standing.others {
			if other.Digest != claim.Digest {
				if slices.ContainsFunc(standing.rivals, func(r record.Claim) bool { return r.Owner == other.Owner }) {
					facts.Disputed, rival = true, other
				}
				other.Lost = true
			}
			st.After.Claims = append(st.After.Claims, other)
		}
		slices.SortStableFunc(st.After.Claims, record.Compare)
	}
	if node != nil && !facts.AsDeclared {
		c.scan(t, name, st.Before.Content.Value, node)
	}

	action, cause := plan.Decide(facts)
	switch st.After.Content = st.Before.Content; action {
	case plan.Conflict, plan.Yield:
		c.refuse(action, w, rival, builtin)
		return
	case plan.Unmanaged:
		if !builtin && t.Role != client.Switch {
			c.leave(name, node, standing.rivals)
		}
		return
	case plan.Keep:
		if !record.Same(claims, st.After.Claims) {
			c.steps = append(c.steps, st)
		}
		if w != nil {
			c.watchLaunch(st, action, after, claim.Digest)
		}
		return
	case plan.Create, plan.Update:
		st.After.Content = &backup.Content{Value: t.Merge(name, entry, without(found, standing.wrote))}
	case plan.Delete:
		st.After.Content = nil
	}
	st.change = &plan.Change{Action: action, Cause: cause, Server: name, Scope: t.Scope, Target: c.display, Reason: c.why(action, cause, facts, absent)}
	if st.change.Clients = c.clients(w); action == plan.Forget {
		before = plan.Side{}
	}
	c.lens.Describe(st.change, before, after)
	c.steps, c.Changes = append(c.steps, st), append(c.Changes, st.change)
	if action == plan.Update {
		c.watchCredentials(st, w, node, before.Entry, after.Entry, standing)
	}
	if w != nil {
		st.change.Launcher = w.launcher
		c.watchLaunch(st, action, after, claim.Digest)
		if note := relativeProgram(t, after.Entry); note != "" {
			c.Diagnostics.Warn(w.server.At("command"), fmt.Sprintf("server %q: %s", name, s.Masker.Message(note)), "")
		}
	}
}

// claim returns this configuration's claim on a declared entry.
func (c *comparison) claim(w *wanted, standing standing, asDeclared bool) record.Claim {
	claim := c.book.newClaim(c.committed)
	claim.Personal, claim.Sensitive = w.server.Personal(), w.sensitive
	if asDeclared && len(c.target.Shape().Kept) == 0 && standing.known && standing.asWritten && standing.mine.Digest != record.Imported && standing.mine.Committed == c.committed {
		claim.Digest = standing.mine.Digest
	} else {
		claim.Digest = c.book.digest(c.target.Normal(w.entry, w.entry), c.committed)
	}
	return claim
}

func (c *comparison) clients(w *wanted) []string {
	if w != nil {
		return w.clients
	}
	if listed := c.target.ReadBy(c.desired.Clients); listed != nil {
		return listed
	}
	return []string{c.target.Client}
}

// without returns an entry less some of its fields.
func without(entry any, fields document.Object) any {
	object, _ := entry.(document.Object)
	return slices.DeleteFunc(slices.Clone(object), func(m document.Member) bool { return fields.Has(m.Key) })
}
