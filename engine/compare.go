package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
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
	var before, after plan.Side
	var plain any
	var entry document.Object
	if w != nil {
		entry = w.entry
		after = plan.Side{Entry: t.Normal(entry, entry), Known: true, Sensitive: w.sensitive}
	}
	if node != nil {
		st.Before.Content = &backup.Content{Value: node.Value()}
		plain, before.Entry = t.Normal(st.Before.Content.Value, nil), t.Normal(st.Before.Content.Value, entry)
	}
	standing := c.book.standing(claims, journal, plain)
	before.Known, before.Sensitive = standing.known, standing.sensitive
	_, absent := c.absent[name]
	listed := t.ReadBy(c.desired.Clients) != nil
	facts := plan.Facts{
		Declared: w != nil, Found: node != nil, AsWritten: standing.asWritten, Shared: len(standing.rivals) > 0,
		Adopt:    slices.Contains(s.Adopt, name) || slices.Contains(s.Adopt, AdoptAll),
		Unwanted: listed && (absent || slices.Contains(c.desired.Exclusive, t.Scope)),
	}
	if mine := standing.mine; mine != nil {
		facts.Owned, facts.Lost, facts.Recorded = true, mine.Lost, mine.Committed == c.committed && !standing.journalled
	}
	st.After.Claims = standing.others
	var rival record.Claim
	if w != nil {
		facts.AsDeclared = node != nil && document.Equal(before.Entry, after.Entry)
		claim := c.claim(w, standing, facts.AsDeclared)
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
		c.refuse(action, w, rival)
		return
	case plan.Unmanaged:
		c.leave(name, node, standing.rivals)
		return
	case plan.Keep:
		if !record.Same(claims, st.After.Claims) {
			c.steps = append(c.steps, st)
		}
		return
	case plan.Create, plan.Update:
		st.After.Content = &backup.Content{Value: t.Merge(entry, st.Before.Content.Get())}
	case plan.Delete:
		st.After.Content = nil
	}
	st.change = &plan.Change{Action: action, Cause: cause, Server: name, Scope: t.Scope, Target: c.display, Reason: c.why(action, cause, facts, absent)}
	if st.change.Clients = c.clients(w); action == plan.Forget {
		before = plan.Side{}
	}
	c.lens.Describe(st.change, before, after)
	c.steps, c.Changes = append(c.steps, st), append(c.Changes, st.change)
	if w != nil {
		if note := relativeProgram(t, after.Entry); note != "" {
			c.Diagnostics.Warn(w.server.At("command"), fmt.Sprintf("server %q: %s", name, s.Masker.Message(note)), "")
		}
	}
}

// claim returns this configuration's claim on a declared entry.
func (c *comparison) claim(w *wanted, standing standing, asDeclared bool) record.Claim {
	claim := record.Claim{Committed: c.committed, Sensitive: w.sensitive}
	if asDeclared && standing.asWritten && standing.mine.Committed == c.committed {
		claim.Digest = standing.mine.Digest
	} else {
		claim.Digest = c.book.digest(c.target.Normal(w.entry, nil), c.committed)
	}
	if !c.committed {
		claim.Owner, claim.Dir = c.book.owner(), c.book.Dir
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

func (c *comparison) why(action plan.Action, cause plan.Cause, f plan.Facts, absent bool) string {
	switch drift := cause == plan.Drift; {
	case action == plan.Create && drift:
		return "removed by hand since the last apply"
	case action == plan.Update && drift:
		return "edited by hand since the last apply"
	case f.Disputed:
		return "taken over from another configuration"
	case action == plan.Update && !f.Owned:
		return "taken over"
	case action == plan.Adopt:
		return "already as declared; only the record changes"
	case action == plan.Forget && f.Found:
		return "left to the other configuration that declares it"
	case action == plan.Forget:
		return "already gone; only the record changes"
	case action != plan.Delete, c.reason == "destroy":
		return ""
	case absent:
		return "declared absent"
	case drift:
		return "not declared, and the scope is exclusive"
	case !f.AsWritten:
		return "no longer declared; was edited by hand"
	}
	return "no longer declared"
}

// refuse reports a declared entry whose name belongs to somebody else.
func (c *comparison) refuse(action plan.Action, w *wanted, rival record.Claim) {
	if len(c.Diagnostics) >= config.MaxDiagnostics {
		return
	}
	name, at, other := w.server.Name, w.server.At(""), c.survey.Display(rival.Dir)
	switch {
	case action == plan.Yield:
		c.Diagnostics.Warn(at, fmt.Sprintf("server %q in %s is skipped, since the configuration in %s took it over", name, c.display, other),
			fmt.Sprintf("To take it back, run mcpform apply --adopt=%s.", name))
	case rival.Dir != "":
		c.Diagnostics.Fail(at, fmt.Sprintf("server %q in %s belongs to the configuration in %s, which declares it differently", name, c.display, other),
			fmt.Sprintf("Declare the same in both, rename one, or take it over with mcpform apply --adopt=%s.", name))
	default:
		c.Diagnostics.Fail(at, fmt.Sprintf("%s already has a different server %q, which this configuration does not manage", c.display, name),
			fmt.Sprintf("To keep what is there, remove this block and run mcpform import %[1]s. To replace it, run mcpform apply --adopt=%[1]s.", name))
	}
}

// leave lists an entry that is not ours.
func (c *comparison) leave(name string, node *document.Node, rivals []record.Claim) {
	foreign := plan.Foreign{Server: name, Scope: c.target.Scope, Target: c.display}
	if len(rivals) > 0 {
		foreign.Owner = c.survey.Display(rivals[0].Dir)
		if at, absent := c.absent[name]; absent {
			c.Diagnostics.Warn(at, fmt.Sprintf("server %q stays in %s, since the configuration in %s manages it", name, c.display, foreign.Owner), "")
		}
	}
	c.Unmanaged = append(c.Unmanaged, foreign)
	for _, r := range c.target.Readers {
		if reason := r.Shape.Invalid(name, node.Value()); reason != "" && slices.Contains(c.desired.Clients, r.Client.Name) {
			c.Diagnostics.Warn(c.survey.at(c.target, node), fmt.Sprintf("%s does not load server %q: %s", r.Client.Title, name, reason), "")
		}
	}
}
