package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/schema"
)

// task is a step, with what carries it out.
type task struct {
	*live.Step
	spec  *launcher.Spec
	found *Found
	// write is the profile to import, or "".
	write string
	// What else is to be done: copy the secrets, stop the service, start it, and remove the profile.
	copies, halts, runs, removes bool

	secrets map[string]string
	// How far Begin has come, and the service as it found it.
	written, halted, started bool
	was                      Service
}

func (t *task) profile() *schema.Profile { return t.spec.Launch.Profile }

// work implements live.Work.
type work struct {
	*Gateway
	live.Request
	tasks []*task
}

// Plan implements live.Runtime. It runs docker only if there is a goal, or something to remove.
func (g *Gateway) Plan(r live.Request) (live.Work, error) {
	w := &work{Gateway: g, Request: r}
	// Of the notes on one profile, the one that counts comes first.
	w.Notes = slices.DeleteFunc(slices.Clone(r.Notes), func(n live.Note) bool { return profileOf(n.State) == nil })
	slices.SortStableFunc(w.Notes, func(a, b live.Note) int {
		far := map[bool]int{true: 1}
		return cmp.Or(far[a.Claim.Dir != r.Owner.Dir]-far[b.Claim.Dir != r.Owner.Dir], rank(a.Spec)-rank(b.Spec))
	})
	goals := slices.SortedStableFunc(slices.Values(r.Goals), func(a, b *live.Goal) int { return rank(a.Spec) - rank(b.Spec) })
	wanted := map[string]*launcher.Spec{}
	for _, goal := range goals {
		id := profileOf(goal.State).Id
		var err error
		switch first := wanted[id]; {
		case first != nil && first.Name != goal.Spec.Name:
			err = diag.At(goal.At("profile"), fmt.Sprintf("gateways %q and %q both have the profile %q", first.Name, goal.Spec.Name, id), "Give each a profile of its own.")
		case first != nil: // An override has it.
		case goal.Operated:
			err = w.operate(goal)
		case goal.Version == "" && profileOf(goal.State).Unpinned() != nil: // The engine has said to run lock, and refuses to apply.
		case !w.overridden(goal):
			err = w.reach(goal)
		}
		if wanted[id] = cmp.Or(wanted[id], goal.Spec); err != nil {
			return nil, err
		}
	}
	for _, note := range w.Notes {
		if id := profileOf(note.State).Id; wanted[id] == nil && w.settles(note) {
			wanted[id] = note.Spec
			if err := w.drop(note); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func rank(spec *launcher.Spec) int { return slices.Index(schema.Scopes, spec.Scope) }

// settles reports whether the plan has the last word on a note.
func (w *work) settles(n live.Note) bool {
	return w.Covers(n.Spec.Scope, n.Spec.Name, n.Claim) || n.Claim.Dir == w.Owner.Dir && slices.ContainsFunc(w.Goals, func(g *live.Goal) bool {
		return !g.Operated && g.Spec.Scope == n.Spec.Scope && g.Spec.Name == n.Spec.Name
	})
}

// notesOn returns this configuration's notes on a profile, and those of others.
func (w *work) notesOn(id string) (mine, rivals []live.Note) {
	for _, note := range w.Notes {
		switch {
		case profileOf(note.State).Id != id:
		case w.Mine(note.Claim):
			mine = append(mine, note)
		default:
			rivals = append(rivals, note)
		}
	}
	return mine, rivals
}

// overridden reports whether an override that the plan does not cover has a goal's profile.
func (w *work) overridden(goal *live.Goal) bool {
	mine, _ := w.notesOn(profileOf(goal.State).Id)
	return len(mine) > 0 && mine[0].Spec.Name == goal.Spec.Name && rank(mine[0].Spec) < rank(goal.Spec) && !w.settles(mine[0])
}

func (w *work) add(spec *launcher.Spec, action plan.Action, found *Found) *task {
	t := &task{Step: &live.Step{Action: action, Cause: plan.Config, Kind: "profile", Scope: spec.Scope, Name: spec.Name}, spec: spec, found: found}
	if w.tasks = append(w.tasks, t); found != nil {
		t.ID = found.Text
	}
	return t
}

// asFound returns the state of a profile that Docker has. Only with a note is it ours, and are its secrets known.
func asFound(found *Found, spec *launcher.Spec, mine []live.Note) *live.State {
	p := proto.CloneOf(found.Profile)
	state := &live.State{Spec: &launcher.Spec{Name: spec.Name, Scope: spec.Scope, Config: spec.Config, Launch: p.Launch()}, Version: found.Text}
	if len(mine) == 0 {
		return state
	}
	last := profileOf(mine[0].State)
	if state.Claim, p.Secrets, p.Port = mine[0].Claim, last.Secrets, last.Port; profile.Same(last, p) {
		state.Spec.Launch = last.Launch()
	} else {
		state.Claim.Digest += "-edited"
		hideEdits(p, last)
	}
	return state
}

// hideEdits keeps the config of a server sensitive if any of it was.
func hideEdits(found, last *schema.Profile) {
	for _, server := range found.Servers {
		was := slices.ContainsFunc(last.Servers, func(s *schema.ProfileServer) bool {
			return s.Name == server.Name && slices.ContainsFunc((&schema.Value{Block: s.Config}).Texts(), (*schema.Text).Sensitive)
		})
		for _, text := range (&schema.Value{Block: server.Config}).Texts() {
			text.Segments[0].Sensitive = was
		}
	}
}

// reach plans to make a profile as a goal wants it.
func (w *work) reach(goal *live.Goal) error {
	want := profileOf(goal.State)
	found, err := w.Show(context.Background(), want.Id)
	if err != nil {
		return err
	}
	mine, rivals := w.notesOn(want.Id)
	wrote := func(n live.Note) bool { return profile.Same(profileOf(n.State), found.Profile) }
	same := found != nil && profile.Same(want, found.Profile)
	applied := len(mine) > 0 && !mine[0].Pending && mine[0].Claim.Digest == goal.Claim.Digest
	if same && applied {
		return nil
	}
	t := w.add(goal.Spec, plan.Update, found)
	t.After, t.Exposes, t.copies = &goal.State, true, len(want.Secrets) > 0 && (!applied || found == nil)
	t.write = cmp.Or(goal.Version, profile.Encode(want, cmp.Or(found, &Found{}).Text))
	if found != nil {
		t.Before = asFound(found, goal.Spec, mine)
	}
	switch {
	case found == nil:
		if t.Action = plan.Create; len(mine) > 0 {
			t.Cause, t.Reason = plan.Drift, "it is missing"
		}
	case same && goal.Claim.Dir == "": // A restore gives it back to the user.
		t.Action, t.write = plan.Forget, ""
	case same && len(mine) == 0 && !t.copies:
		t.Action, t.write = plan.Adopt, ""
	case same:
		t.Exposes = false
	case slices.ContainsFunc(mine, wrote):
	case !goal.Adopt && slices.ContainsFunc(rivals, wrote):
		return diag.At(goal.At("profile"), fmt.Sprintf("the profile %q is managed by the configuration in %s, which declares it differently", want.Id, rivals[slices.IndexFunc(rivals, wrote)].Claim.Dir),
			"Give this gateway a profile of its own, or take that one over with mcpform apply --adopt="+goal.Spec.Name+".")
	case len(mine) > 0:
		t.Cause, t.Reason = plan.Drift, "it was changed in Docker"
	case goal.Adopt:
		t.Reason = "it is taken over"
	default:
		return diag.At(goal.At("profile"), fmt.Sprintf("Docker has a different profile %q, which this configuration did not write", want.Id),
			fmt.Sprintf("To keep it, give this gateway another profile, or remove the block and run mcpform import --profile %s. To replace it, run mcpform apply --adopt=%s.", want.Id, goal.Spec.Name))
	}
	if t.copies {
		t.because("its secrets are copied to Docker's store, over any of the same name, and cannot be read back")
	} else if same && t.Action == plan.Update && profileOf(*t.Before).Port == want.Port && len(profileOf(*t.Before).Secrets) == 0 {
		t.because("its pins or its block have changed")
	}
	// The gateway reads its profile only when it starts.
	if t.write != "" && w.Service(want.Id).Running {
		t.halts, t.runs = true, true
		t.because("its service restarts")
	}
	return nil
}

func (t *task) because(reason string) {
	if t.Reason != "" {
		t.Reason += "; "
	}
	t.Reason += reason
}

// drop plans to remove a profile that is no longer declared, unless somebody else has it too.
func (w *work) drop(note live.Note) error {
	last := profileOf(note.State)
	found, err := w.Show(context.Background(), last.Id)
	if err != nil {
		return err
	}
	mine, rivals := w.notesOn(last.Id)
	t := w.add(note.Spec, plan.Forget, found)
	t.Summary = last.Id
	if len(rivals) > 0 || slices.ContainsFunc(mine, func(n live.Note) bool { return !w.settles(n) }) {
		t.Reason = "it is still declared elsewhere"
		return nil
	}
	if t.halts = true; found == nil {
		t.Reason = "it is gone already"
		return nil
	}
	t.Action, t.removes, t.Before = plan.Delete, true, asFound(found, note.Spec, mine)
	if len(last.Secrets) > 0 {
		t.because("its secrets stay in Docker's store")
	}
	return nil
}

// operate plans to start or stop a service. Afresh copies the secrets again, and restarts only a service that runs.
func (w *work) operate(goal *live.Goal) error {
	want := profileOf(goal.State)
	running := w.Service(want.Id).Running
	if goal.Halt != running && !goal.Afresh {
		return nil
	}
	t := w.add(goal.Spec, plan.Stop, nil)
	if t.Summary, t.halts = want.Id, running; goal.Halt {
		return nil
	}
	if found, err := w.Show(context.Background(), want.Id); err != nil {
		return err
	} else if found == nil || !profile.Same(want, found.Profile) {
		return diag.New(fmt.Sprintf("the profile %q is not as it was applied", want.Id), "mcpform plan shows how. Run mcpform apply first.")
	}
	t.copies = goal.Afresh && len(want.Secrets) > 0
	if t.Action, t.runs = plan.Start, running || !t.copies; !t.runs {
		t.Action = plan.Update
	}
	return nil
}
