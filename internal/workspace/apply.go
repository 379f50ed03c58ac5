package workspace

import (
	"slices"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/secret"
)

// Approval is how a plan gets before the user.
type Approval struct {
	// Show is called once, with the plan that will be carried out.
	Show func(*plan.Plan)
	// ShowsUnseen says that Show shows the entries that are not accepted yet, so that going on accepts them.
	ShowsUnseen bool
	// Ask is called after Show if there is something to decide, and returns nil to go on. If Ask is nil, nobody is asked.
	Ask func(*plan.Plan) error
}

// Result is a plan that has been carried out.
type Result struct {
	*plan.Plan
	*engine.Outcome
}

// Apply makes the clients' files match the configuration.
func (w *Workspace) Apply(r Request, approval Approval) (*Result, error) {
	if err := w.requireConfig(); err != nil {
		return nil, err
	}
	if _, err := w.providers(); err != nil { // They start while the lock is taken.
		return nil, err
	}
	return w.carryOut(func() (*engine.Plan, error) { return w.Plan(r) }, approval)
}

// Destroy removes all that the configuration owns. Its files need not be valid, or even there.
func (w *Workspace) Destroy(selection engine.Selection, approval Approval) (*Result, error) {
	return w.withdraw((*engine.Survey).Destroy, selection, approval)
}

// withdraw carries out a plan that is made from the records alone.
func (w *Workspace) withdraw(makePlan func(*engine.Survey) (*engine.Plan, error), selection engine.Selection, approval Approval) (*Result, error) {
	return w.carryOut(func() (*engine.Plan, error) {
		survey, err := w.survey(selection)
		if err != nil {
			return nil, err
		}
		p, err := makePlan(survey)
		if err == nil && p.Empty() && len(p.Staying) == 0 {
			err = w.requireConfig()
		}
		return p, err
	}, approval)
}

// carryOut gets a plan approved, and applies it. The lock is not held while a person
// thinks, so after a yes the plan is made again, and has to come out the same.
func (w *Workspace) carryOut(makePlan func() (*engine.Plan, error), approval Approval) (*Result, error) {
	var p *engine.Plan
	var err error
	stored := sync.OnceValue(w.heldSecrets)
	ready := func() (*engine.Plan, error) {
		p, err := makePlan()
		if err != nil {
			return nil, err
		}
		return p, readiness(p, stored)
	}
	// A first run plans before it takes the lock, so that one that fails leaves not even a state folder.
	first := w.engine.Unused()
	if approval.Ask != nil || first {
		if p, err = ready(); err != nil {
			return nil, err
		}
	}
	shown := p
	if approval.Ask != nil {
		if approval.Show(p.Plan); !p.Empty() || approval.ShowsUnseen && len(p.Unseen) > 0 {
			if err := approval.Ask(p.Plan); err != nil {
				return nil, err
			}
		}
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if approval.Ask != nil || !first || !w.engine.Unused() {
		p, err = ready()
	}
	switch {
	case err != nil:
		return nil, err
	case approval.Ask == nil:
		approval.Show(p.Plan)
	case !slices.Equal(shown.Fingerprints(), p.Fingerprints()), !shown.SameUnseen(p):
		return nil, diag.Stale.Mark(diag.New("something changed after the plan was shown", "Nothing has been written. Run the command again to see the new plan."))
	}
	if err := w.options.Context.Err(); err != nil {
		return nil, err
	}
	if approval.ShowsUnseen {
		p.AcceptUnseen()
	}
	backup, err := p.Apply()
	if err != nil {
		return nil, err
	}
	outcome := p.Outcome(backup)
	for _, name := range sortedSet(outcome.Secrets) {
		if _, ok := stored()[name]; !ok && stored() != nil {
			outcome.Unset = append(outcome.Unset, name)
		}
	}
	return &Result{p.Plan, outcome}, nil
}

// readiness returns why a plan must not be applied, if there is a reason.
func readiness(p *engine.Plan, stored func() map[string]secret.Held) error {
	return p.Ready(func(name string) (string, bool) {
		held, ok := stored()[name]
		return held.Value, ok && !held.Imported
	})
}
