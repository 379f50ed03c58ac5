package workspace

import (
	"context"
	"errors"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
)

// Proposal is an apply or a restore that is shown at one time and carried out at another. Its digest joins the two.
type Proposal struct {
	Request
	// Backup is the id of the backup to restore, or "" for an apply.
	Backup string
	// WholeFile is that of engine.Restoration.
	WholeFile bool
}

// Review is a plan for a person to approve.
type Review struct {
	*engine.Plan
	// Refusal says why it cannot be carried out as it is, if so.
	Refusal diag.List
}

// ErrStalePlan says that planning again gives another plan than the one that was approved.
var ErrStalePlan = diag.Stale.Mark(errors.New("something changed after the plan was shown, so nothing has been written; review the new plan"))

func (w *Workspace) planner(p Proposal) (func() (*engine.Plan, error), error) {
	if p.Backup != "" {
		makePlan, _, err := w.restoring(p.Backup, engine.Restoration{WholeFile: p.WholeFile}, p.Skip)
		return makePlan, err
	}
	return func() (*engine.Plan, error) { return w.Plan(p.Request) }, nil
}

// Review plans a proposal. It writes nothing.
func (w *Workspace) Review(proposal Proposal) (*Review, error) {
	makePlan, err := w.planner(proposal)
	if err != nil {
		return nil, err
	}
	p, err := makePlan()
	if err != nil {
		return nil, err
	}
	review := &Review{Plan: p}
	review.Refusal.Add(readiness(p, sync.OnceValue(w.heldSecrets)))
	return review, nil
}

// Approve plans a proposal again, and carries that out if it has the digest. It accepts the plan's unseen entries,
// which the digest covers. begin is called when nothing is left to wait for. If ctx has ended by then, nothing is written.
func (w *Workspace) Approve(ctx context.Context, proposal Proposal, digest string, begin func(*plan.Plan)) (*Result, error) {
	makePlan, err := w.planner(proposal)
	if err != nil {
		return nil, err
	}
	return w.carryOut(func() (*engine.Plan, error) {
		p, err := makePlan()
		if err != nil {
			return nil, err
		} else if p.Digest() != digest {
			return nil, ErrStalePlan
		}
		return p, ctx.Err()
	}, Approval{Show: begin, ShowsUnseen: true})
}
