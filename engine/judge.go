package engine

import (
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
)

// entryCase is all that is known of one name in one target.
type entryCase struct {
	*step
	// wanted is nil if the name is not declared, and node if it is not found.
	wanted        *wanted
	node          *document.Node
	before, after plan.Side
	standing      standing
	builtin       bool
	// claim is this configuration's new one, and rival one that disagrees with it.
	claim, rival record.Claim
	facts        plan.Facts
	action       plan.Action
}

// judge decides on one name, and describes the change. It changes nothing, so names are judged side by side.
func (c *comparison) judge(name string, w *wanted, node *document.Node, claims, journal []record.Claim) *entryCase {
	t := c.target
	e := &entryCase{step: &step{target: t, Entry: backup.Entry{Name: name, Before: backup.State{Content: contentOf(node), Claims: claims}}}, wanted: w, node: node}
	var entry document.Object
	if w != nil {
		entry = w.entry
		e.after = plan.Side{Entry: t.Normal(entry, entry), Known: true, Sensitive: w.sensitive}
	}
	found := e.Before.Content.Get()
	e.standing, e.builtin = c.book.standing(t, claims, journal, found), t.Shape().Builtin(found)
	e.before = e.standing.side(t.Normal(found, append(slices.Clip(entry), e.standing.wrote...)))
	c.gather(e)

	var cause plan.Cause
	e.action, cause = plan.Decide(e.facts)
	switch e.After.Content = e.Before.Content; e.action {
	case plan.Create, plan.Update:
		e.After.Content = &backup.Content{Value: t.Merge(name, entry, without(found, e.standing.wrote))}
	case plan.Delete:
		e.After.Content = nil
	case plan.Forget:
		e.before = plan.Side{}
	case plan.Conflict, plan.Yield, plan.Unmanaged, plan.Keep:
		return e
	}
	_, absent := c.absent[name]
	e.change = &plan.Change{Action: e.action, Cause: cause, Server: name, Scope: t.Scope, Clients: c.clients(w), Target: c.display, Reason: c.why(name, e.action, cause, e.facts, absent)}
	if c.lens.Describe(e.change, e.before, e.after); w != nil {
		e.change.Launcher, e.change.Risks = w.launcher, c.survey.risks(w.server.Launch)
	}
	return e
}

// gather works out a case's facts, and the claims that the entry is to have.
func (c *comparison) gather(e *entryCase) {
	t, adopt, standing := c.target, c.survey.Adopt, e.standing
	_, absent := c.absent[e.Name]
	// exclusive and absent touch only servers, and only in the listed clients' own files.
	listed := t.Serves(c.desired.Clients) && !e.builtin && t.Role != client.Switch
	e.facts = plan.Facts{
		Declared: e.wanted != nil, Found: e.node != nil, AsWritten: standing.asWritten, Shared: len(standing.rivals) > 0,
		Adopt:    !e.builtin && (slices.Contains(adopt, e.Name) || slices.Contains(adopt, AdoptAll)),
		Unwanted: listed && (absent || slices.Contains(c.desired.Exclusive, t.Scope)),
	}
	if mine := standing.mine; mine != nil {
		e.facts.Owned, e.facts.Lost, e.facts.Recorded = true, mine.Lost, mine.Committed == c.committed && !standing.journalled
	}
	if e.After.Claims = standing.others; e.wanted == nil {
		return
	}
	e.facts.AsDeclared = e.node != nil && document.Equal(e.before.Entry, e.after.Entry)
	e.claim = c.claim(e)
	e.After.Claims = []record.Claim{e.claim}
	for _, other := range standing.others {
		if other.Digest != e.claim.Digest {
			if slices.ContainsFunc(standing.rivals, func(r record.Claim) bool { return r.Owner == other.Owner }) {
				e.facts.Disputed, e.rival = true, other
			}
			other.Lost = true
		}
		e.After.Claims = append(e.After.Claims, other)
	}
	slices.SortStableFunc(e.After.Claims, record.Compare)
}

// enter puts a judged case into the plan.
func (c *comparison) enter(e *entryCase) {
	t, w := c.target, e.wanted
	if e.node != nil && !e.facts.AsDeclared {
		c.scan(t, e.Name, e.Before.Content.Value, e.node)
	}
	switch e.action {
	case plan.Conflict, plan.Yield:
		c.refuse(e.action, w, e.rival, e.builtin)
		return
	case plan.Unmanaged:
		if !e.builtin && t.Role != client.Switch {
			c.leave(e.Name, e.node, e.standing.rivals)
		}
		return
	case plan.Update:
		c.watchCredentials(e.step, w, e.node, e.before.Entry, e.after.Entry, e.standing)
	}
	if e.change != nil {
		c.Changes = append(c.Changes, e.change)
	}
	if e.change != nil || !record.Same(e.Before.Claims, e.After.Claims) {
		c.steps = append(c.steps, e.step)
	}
	if w == nil {
		return
	}
	if c.watchLaunch(e.step, e.action, e.after, e.claim.Digest); e.change == nil {
		return
	}
	if note := relativeProgram(t, e.after.Entry); note != "" {
		c.Diagnostics.Warn(w.server.At("command"), fmt.Sprintf("server %q: %s", e.Name, c.survey.Masker.Message(note)), "")
	}
}

// claim returns this configuration's claim on a declared entry.
func (c *comparison) claim(e *entryCase) record.Claim {
	w, standing := e.wanted, e.standing
	claim := c.book.newClaim(c.committed)
	claim.Personal, claim.Sensitive = w.server.Personal(), w.sensitive
	if e.facts.AsDeclared && len(c.target.Shape().Kept) == 0 && standing.known && standing.asWritten && standing.mine.Digest != record.Imported && standing.mine.Committed == c.committed {
		claim.Digest = standing.mine.Digest
	} else {
		claim.Digest = c.book.digest(e.after.Entry, c.committed)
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
