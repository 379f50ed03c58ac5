package engine

import (
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Launch is an entry that the user is asked to accept. Clients approve a project server by its
// name, so a pull can change what that name runs; mcpform remembers what this user has seen.
type Launch = plan.Launch

// ticket is what accepting an entry adds to the approvals.
type ticket struct{ owner, digest string }

// specTicket covers what the launcher can see of its entry. Only a project's spec does not say whose it is.
func (b *book) specTicket(spec *launcher.Spec) ticket {
	t := ticket{digest: b.key.Digest(spec.Canonical())}
	if spec.Scope == schema.Project {
		t.owner = b.owner()
	}
	return t
}

// tickets returns what has to be accepted of an entry: all of a project's, and the spec of one that gets secrets.
// digest is the entry's own, if that is known already.
func (b *book) tickets(t *client.Target, entry any, digest string) (tickets []ticket, secrets []string) {
	if spec, _ := t.Launcher(entry); spec != nil && spec.Guarded() {
		tickets, secrets = append(tickets, b.specTicket(spec)), spec.Secrets()
	}
	if t.Scope != schema.Project {
		return tickets, secrets
	}
	if digest == "" {
		// The digest in mcpform.lock has no key, and one of an entry that is not committed must.
		normal := t.Normal(entry, nil)
		if digest = record.Digest(normal); !b.has(ticket{b.owner(), digest}) {
			digest = b.key.Digest(normal)
		}
	}
	return append(tickets, ticket{b.owner(), digest}), secrets
}

func (b *book) accepted(tickets []ticket) bool {
	return !slices.ContainsFunc(tickets, func(t ticket) bool { return !b.has(t) })
}

// has reports whether a ticket has been accepted, also if that was in this checkout before it had an origin.
func (b *book) has(t ticket) bool {
	return b.approvals.Has(t.owner, t.digest) || t.owner != "" && !b.Global && b.approvals.Has(b.ownerIn(b.Checkout.Main), t.digest)
}

// ask notes a launch to show, unless it has been accepted.
func (p *Plan) ask(t *client.Target, name string, entry any, side plan.Side) {
	tickets, secrets := p.book.tickets(t, entry, "")
	if p.book.accepted(tickets) {
		return
	}
	p.show(t, name, entry, side, secrets)
	p.offered = append(p.offered, tickets...)
}

// show adds a launch to the unseen ones.
func (p *Plan) show(t *client.Target, name string, entry any, side plan.Side, secrets []string) {
	shown := &plan.Change{Action: plan.Create, Cause: plan.Config, Clients: []string{t.Client}, Server: name, Scope: t.Scope, Target: p.survey.DisplayPlace(t.Place)}
	plan.Lens{Masker: p.survey.Masker, Target: t}.Describe(shown, plan.Side{}, side)
	if spec, _ := t.Launcher(entry); spec != nil {
		shown.Risks, p.wanted = p.survey.risks(spec.Launch), append(p.wanted, storedSecrets(spec)...)
	}
	p.Unseen = append(p.Unseen, Launch{Change: shown, Secrets: secrets})
}

// watchLaunch arranges for the approval of a declared entry. A new one is shown whole by the plan, and a change
// to one that was accepted is shown as that. Any other has to be shown in addition.
func (c *comparison) watchLaunch(st *step, action plan.Action, after plan.Side, digest string) {
	if c.book.approvals == nil {
		return
	}
	entry := st.After.Content.Value
	if action == plan.Update {
		if before, _ := c.book.tickets(c.target, st.Before.Content.Value, ""); c.book.accepted(before) {
			action = plan.Create
		}
	}
	if len(c.target.Choices(entry)) > 1 { // The claim's digest may cover more than a launch's does.
		digest = ""
	}
	tickets, _ := c.book.tickets(c.target, entry, digest)
	if action == plan.Create {
		c.shown = append(c.shown, tickets...)
	} else if !c.book.accepted(tickets) {
		c.ask(c.target, st.Name, entry, after)
	}
}

// AcceptUnseen makes Apply accept the plan's unseen launches too. The caller has shown them.
func (p *Plan) AcceptUnseen() { p.shown = append(p.shown, p.offered...) }

// SameUnseen reports whether two plans ask to accept the same launches.
func (p *Plan) SameUnseen(other *Plan) bool { return slices.Equal(p.offered, other.offered) }

// Allow plans to accept those of some entries that the user has not seen yet.
func (s *Survey) Allow(listings []*Listing) (*Plan, error) {
	p, err := s.newPlan("allow")
	if err != nil {
		return p, err
	}
	for _, l := range listings {
		p.ask(l.Source, l.Name, l.Value, l.side)
	}
	return p, nil
}

// CheckAccepted refuses secrets and logins to a launch that this user has not seen. It reads no HCL.
func (e *Engine) CheckAccepted(spec *launcher.Spec) error {
	s, b := e.Survey(Selection{}), &book{Engine: e}
	if err := b.readApprovals(); err != nil {
		return err
	}
	// A spec that is not guarded has no ticket of its own, and counts only as an entry in a client's file.
	var tickets []ticket
	known := spec.Guarded()
	if known {
		tickets = append(tickets, b.specTicket(spec))
	}
	// The launcher cannot tell the rest of its entry, such as NODE_OPTIONS, from its client's environment. So it looks.
	for _, t := range s.targets {
		if t.Scope != schema.Project && (known || spec.Scope == schema.Project) || !disk.Exists(t.File) {
			continue
		}
		table, _ := s.table(t)
		for _, node := range table.Members() {
			if other, _ := t.Launcher(node.Value()); other != nil && document.Equal(other.Canonical(), spec.Canonical()) {
				more, _ := b.tickets(t, node.Value(), "")
				tickets, known = append(tickets, more...), true
			}
		}
	}
	if known && b.accepted(tickets) {
		return nil
	}
	what := map[bool]string{true: "secret", false: "login"}[len(spec.Secrets()) > 0]
	return diag.New(fmt.Sprintf("server %q gets no %s until you have accepted its entry, which is new or has changed", spec.Name, what),
		"In the project's folder, review it with mcpform allow, or mcpform apply. Then restart the client.")
}
