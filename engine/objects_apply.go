package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
)

// changedObjects returns the live objects that the plan changes, as a backup keeps them.
func (p *Plan) changedObjects() (objects []backup.Object) {
	for _, e := range p.errands {
		for _, st := range e.Steps() {
			if st.Before != nil || st.After != nil {
				objects = append(objects, backup.Object{Runtime: e.runtime.Name(), Endpoint: e.runtime.Endpoint(), Scope: st.Scope, Name: st.Name, Before: st.Before, After: st.After})
			}
		}
	}
	return objects
}

// worthKeeping reports whether the plan changes anything that a restore could put back.
func (p *Plan) worthKeeping() bool {
	shown := slices.ContainsFunc(p.steps, func(st *step) bool { return st.change != nil })
	return p.reason != "" && (shown || len(p.Resolved)+len(p.Replaced)+len(p.changedObjects())+len(p.forgotten) > 0)
}

func (p *Plan) prepareObjects() error {
	for _, e := range p.errands {
		if err := e.Prepare(); err != nil {
			var diags diag.List
			diags.Add(err)
			last := &diags[len(diags)-1]
			last.Detail = strings.TrimSpace(last.Detail + "\nNothing has been changed.")
			return diags
		}
	}
	return nil
}

// withGoals returns some notes, and one for each of the plan's goals that they lack. A goal without a claim gets none.
func (p *Plan) withGoals(notes []live.Note, pending bool) []live.Note {
	notes = slices.Clone(notes)
	for _, e := range p.errands {
		for _, g := range e.goals {
			known := slices.ContainsFunc(notes, func(n live.Note) bool {
				return n.Runtime == e.runtime.Name() && n.Endpoint == e.runtime.Endpoint() && n.Claim.Dir == g.Claim.Dir && n.Claim.Digest == g.Claim.Digest
			})
			if !known && g.Claim.Dir != "" && e.runtime.Lasts(g.Spec.Launch) {
				notes = append(notes, live.Note{Runtime: e.runtime.Name(), Endpoint: e.runtime.Endpoint(), State: live.State{Spec: g.Spec, Claim: g.Claim}, Pending: pending})
			}
		}
	}
	return notes
}

// beginObjects notes the objects before it makes them, so that a kill leaves none that no plan looks for.
// undo takes back what was begun, also after an error, and returns what it could not.
func (p *Plan) beginObjects() (undo func() []string, err error) {
	var begun []*errand
	var earlier []live.Note
	undo = func() (stuck []string) {
		for _, e := range slices.Backward(begun) {
			if err := e.Undo(); err != nil {
				summary, _, _ := strings.Cut(err.Error(), "\n")
				stuck = append(stuck, fmt.Sprintf("%s (%s)", e.runtime.Name(), summary))
			}
		}
		if stuck == nil && len(p.errands)+len(p.forgotten)+len(p.resumed) > 0 {
			_ = p.book.notes.Save(earlier) // A note too many only makes a plan look.
		}
		return stuck
	}
	if len(p.errands)+len(p.forgotten)+len(p.resumed) == 0 {
		return undo, nil
	}
	earlier = p.book.notes.List
	notes := p.withGoals(earlier, true)
	for _, i := range p.forgotten {
		notes[i].Forgotten = true
	}
	for _, i := range p.resumed {
		notes[i].Forgotten = false
	}
	if err := cmp.Or(p.book.key.Save(), p.book.notes.Save(notes)); err != nil {
		return undo, err
	}
	for _, e := range p.errands {
		begun = append(begun, e)
		if err := e.Begin(); err != nil {
			return undo, err
		}
	}
	return undo, nil
}

// finishObjects removes what was kept for an undo. What will not go keeps its note, and is in the next plan.
func (p *Plan) finishObjects() {
	if len(p.errands) == 0 {
		return
	}
	notes := slices.Clone(p.book.notes.List)
	for _, e := range p.errands {
		if err := e.Finish(); err != nil {
			p.left = append(p.left, p.survey.Masker.Message(err.Error()))
		} else {
			notes = slices.DeleteFunc(notes, e.settles)
		}
	}
	_ = p.book.notes.Save(p.withGoals(notes, false)) // Those that stay say only where to look.
}

// describeObject shows a step as a change, masked.
func (s *Survey) describeObject(runtime live.Runtime, st *live.Step) *plan.Change {
	c := &plan.Change{
		Action: st.Action, Cause: st.Cause, Server: st.Name, Scope: st.Scope, Clients: []string{}, Target: runtime.Name(), Reason: st.Reason, Transport: st.Kind, Summary: st.Summary,
	}
	var sides [2]any
	for i, state := range []*live.State{st.Before, st.After} {
		if state != nil && state.Spec != nil {
			sides[i], c.Summary = runtime.Describe(state.Spec.Launch)
		}
	}
	if plan.DescribeTexts(s.Masker, c, sides[0], sides[1]); st.After != nil && st.After.Spec != nil && (st.Action == plan.Create || st.Action == plan.Replace || st.Exposes) {
		c.Risks = append(s.risks(st.After.Spec.Launch), s.profileRisks(st.After.Spec.Launch.Profile)...)
	}
	c.Fields = append(slices.DeleteFunc(c.Fields, func(f plan.Field) bool {
		return slices.ContainsFunc(st.Drift, func(d plan.Field) bool { return d.Path == f.Path })
	}), st.Drift...)
	return c
}
