package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Plan is a plan to show, with what it takes to carry it out.
type Plan struct {
	*plan.Plan
	// Leaks lists the credentials that lie in clear in project files.
	Leaks diag.List
	// Misfits lists the pins that no longer fit.
	Misfits []Misfit
	// Violations lists what a policy forbids, as errors. Diagnostics holds them too, though they do not fail the plan.
	Violations diag.List
	// Needs lists the variables that take the place of imported credentials.
	Needs []string

	survey *Survey
	book   *book
	reason string
	// desired is nil unless the plan comes from a configuration.
	desired *Desired
	// covered lists the targets whose journal the plan settles.
	covered []*client.Target
	steps   []*step
	// whole holds the files that get new content outright. Nil content removes the file.
	whole     map[*file][]byte
	outputs   []*output
	replacing []replacement
	// shown is accepted by an apply, and offered only with AcceptUnseen.
	shown, offered []ticket
	errands        []*errand
	// wanted lists the secrets that the unseen launches need from the store.
	wanted []string
	// forgotten holds the places of the notes whose objects are no longer to be managed, and resumed of those that are to be again.
	forgotten, resumed []int
	// left says what an apply could not clear away.
	left []string
}

// step takes one entry from one state to another.
type step struct {
	target *client.Target
	backup.Entry
	// change is nil if only the record is brought up to date, which is not worth showing.
	change *plan.Change
}

func (s *step) writes() bool { return !s.Before.Content.Equal(s.After.Content) }

func (s *Survey) newPlan(reason string) (*Plan, error) {
	b, err := s.book()
	return &Plan{Plan: plan.New(), survey: s, book: b, reason: reason, whole: map[*file][]byte{}}, err
}

// Plan compares what is declared with what is there. It writes nothing. The plan is
// returned even with an error, for its diagnostics.
func (s *Survey) Plan(d *Desired) (*Plan, error) { return s.plan("apply", d) }

// Destroy plans the removal of all that the configuration owns. It does not need the configuration to be valid.
func (s *Survey) Destroy() (*Plan, error) {
	s.recall()
	return s.plan("destroy", &Desired{})
}

// recall adds the user's files that were elsewhere when an entry was written, as under another CLAUDE_CONFIG_DIR.
func (s *Survey) recall() {
	if b, err := s.book(); err == nil {
		for _, place := range slices.Concat(b.ledger.Places(), b.journal.Places()) {
			if place.Scope == schema.User || slices.ContainsFunc(s.targets, func(t *client.Target) bool {
				return t.Scope == schema.Local && slices.Equal(t.Table, place.Table)
			}) {
				_, _ = s.target(place) // A client that is no longer known has nothing that could be removed.
			}
		}
	}
}

func (s *Survey) plan(reason string, d *Desired) (*Plan, error) {
	p, err := s.newPlan(reason)
	p.Diagnostics = slices.Concat(p.Diagnostics, d.Warnings, d.Faults)
	if err == nil && reason != "destroy" {
		_, err = s.Pins()
	}
	p.Diagnostics.Add(err)
	p.Misfits = slices.Concat(d.Misfits, s.uncommittedMisfits(d))
	for _, misfit := range p.Misfits {
		p.Diagnostics.Warn(misfit.At, misfit.Summary, "Run mcpform lock"+misfit.Flags+".")
	}
	s.rehome(d)
	p.desired = d
	if err == nil {
		p.warnElsewhere()
	}
	for _, t := range s.targets {
		listed := t.Serves(d.Clients)
		switch {
		case !s.selected(t):
		case err != nil:
			if listed {
				_, broken := s.table(t)
				p.Diagnostics.Add(broken)
			}
		case s.Committed && !d.CommitFiles, !listed && d.entries[t] == nil && !p.book.involved(t):
			p.scanIfTracked(t)
		default:
			p.Diagnostics.Add(p.compare(t, d))
		}
	}
	if !s.Committed && !p.Diagnostics.Failed() {
		p.checkMerges(d)
	}
	if !p.Diagnostics.Failed() {
		p.planObjects(d)
	}
	if !p.Diagnostics.Failed() {
		p.enforce(d)
	}
	if err == nil && p.book.lock != nil && p.book.lock.Resolved {
		p.Resolved = append(p.Resolved, record.LockName)
	}
	return p.finish()
}

// finish works out the new bytes, so that an edit that cannot be made is known before anything is approved.
func (p *Plan) finish() (*Plan, error) {
	if !p.Diagnostics.Failed() && !p.survey.Committed {
		p.Diagnostics.Add(p.edit())
	}
	failed := p.Diagnostics.Failed()
	p.Violations, p.Diagnostics = p.Violations.Sorted(), append(p.Diagnostics, p.Violations...).Sorted()
	if failed {
		return p, p.Diagnostics
	}
	return p, nil
}

// replacement is an imported entry whose credential gives way to a secret of the store.
type replacement struct {
	secret string
	entry  document.Object
}

// Ready refuses a plan that violates a policy, or would unpin a server, or replace a working credential by a reference that lacks its value.
// stored gives a secret's value or "", and whether the user has set it since it was imported.
func (p *Plan) Ready(stored func(name string) (value string, confirmed bool)) error {
	if len(p.Violations) > 0 {
		refusal := slices.Clone(p.Violations)
		refusal.Fail(diag.Position{}, "the policy blocks this apply", "Nothing has been written.")
		return refusal
	}
	for _, misfit := range p.Misfits {
		if misfit.Blocks {
			return diag.At(misfit.At, misfit.Summary, "Nothing has been written. Run mcpform lock"+misfit.Flags+", and apply again.")
		}
	}
	unset := slices.DeleteFunc(slices.Clone(p.Needs), func(name string) bool { return p.survey.machine.Getenv(name) != "" })
	if len(unset) > 0 {
		return diag.New("apply would replace working credentials by variables that are not set: "+strings.Join(unset, ", "),
			"Nothing has been written. Set them where your clients start, and in this shell, and apply again.")
	}
	for _, r := range p.replacing {
		value, ready := stored(r.secret)
		document.Walk(r.entry, func(_ document.Path, leaf any) {
			ready = ready || value != "" && strings.Contains(fmt.Sprint(leaf), value)
		})
		if !ready {
			return diag.New(fmt.Sprintf("apply would replace a working credential by the secret %q, which does not have that value here", r.secret),
				fmt.Sprintf("Nothing has been written. Run mcpform secret set %s, and apply again.", r.secret))
		}
	}
	return nil
}
