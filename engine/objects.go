package engine

import (
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// errand is a plan's business with one runtime.
type errand struct {
	live.Work
	runtime live.Runtime
	goals   []*live.Goal
	// settles reports whether the plan has the last word on a note.
	settles func(live.Note) bool
}

// view reports whether a plan is about the object of some name.
type view func(scope schema.Scope, name string) bool

// skips reports whether the user has put off a server's provider, or the runtime that it needs.
func (s *Survey) skips(server *config.Server) bool {
	return len(s.Skip) > 0 && (slices.Contains(s.Skip, server.Provider) || slices.ContainsFunc(s.Runtimes, func(r live.Runtime) bool {
		return slices.Contains(s.Skip, r.Name()) && r.Takes(server.Launch) != nil
	}))
}

func (p *Plan) wait(provider string, scope schema.Scope, name string) {
	if !slices.ContainsFunc(p.Waiting, func(w plan.Waiting) bool { return w.Server == name && w.Scope == scope }) {
		p.Waiting = append(p.Waiting, plan.Waiting{Server: name, Scope: scope, Provider: provider})
	}
}

// startLooks has the runtimes at which the configuration has objects look at them, while the HCL is still being read.
func (s *Survey) startLooks() map[string]live.Look {
	looks := map[string]live.Look{}
	objects, _ := s.Objects() // The plan reports a book that cannot be read.
	for _, o := range objects {
		if name := o.Runtime.Name(); looks[name] == nil && !slices.Contains(s.Skip, name) {
			b, _ := s.book()
			looks[name] = o.Runtime.Look(b.mine)
		}
	}
	return looks
}

// planObjects plans the live objects that the declared servers need, and the removal of the others.
func (p *Plan) planObjects(d *Desired) {
	s := p.survey
	for _, server := range d.Servers {
		if s.skips(server) {
			p.wait(server.Provider, server.Scope, server.Name)
		}
	}
	if s.Committed || s.FilesOnly {
		return
	}
	skipped := slices.Clone(p.Waiting)
	// Other clients may still have an entry that a plan for some of them removes.
	inView := func(scope schema.Scope, name string) bool {
		return len(s.Clients) == 0 && slices.Contains(s.Scopes, scope) && !slices.ContainsFunc(skipped, func(w plan.Waiting) bool { return w.Server == name && w.Scope == scope })
	}
	for _, runtime := range s.Runtimes {
		var goals []*live.Goal
		for _, server := range d.Servers {
			if launch := runtime.Takes(server.Launch); launch != nil && !s.skips(server) && p.reaches(d, server) {
				goals = append(goals, p.goal(runtime, server, launch))
			}
		}
		p.consult(runtime, goals, inView, len(s.Clients)+len(s.Skip) == 0 && len(s.Scopes) == len(schema.Scopes))
	}
}

// reaches reports whether a server has an entry in a file that the plan covers.
func (p *Plan) reaches(d *Desired, server *config.Server) bool {
	return len(p.survey.Clients) == 0 || slices.ContainsFunc(p.covered, func(t *client.Target) bool {
		return t.Scope == server.Scope && d.entries[t][server.Name] != nil
	})
}

func (p *Plan) goal(runtime live.Runtime, server *config.Server, launch *schema.Launch) *live.Goal {
	g := &live.Goal{At: server.At, State: live.State{Spec: &launcher.Spec{Name: server.Name, Scope: server.Scope, Launch: launch}, Claim: p.book.newClaim(false)}}
	g.Adopt = slices.Contains(p.survey.Adopt, server.Name) || slices.Contains(p.survey.Adopt, AdoptAll)
	if !p.survey.Global {
		g.Spec.Config = p.survey.Dir
	}
	g.Claim.Personal, g.Claim.Digest = server.Personal(), p.book.key.Digest(runtime.Identity(g.Spec))
	return g
}

// answersFor reports whether this checkout is the one to remove an object. Clones share what they
// all declare, but a branch that lacks a project's server does not take it from the one that made it.
func (b *book) answersFor(scope schema.Scope, c record.Claim) bool {
	return b.mine(c) && (c.Dir == b.Dir || scope == schema.User || b.lapsed(c))
}

// consult has a runtime plan some goals, and the removal of the configuration's other objects in view.
func (p *Plan) consult(runtime live.Runtime, goals []*live.Goal, inView view, whole bool) {
	b, name := p.book, runtime.Name()
	var here []live.Note
	var elsewhere []string
	request := live.Request{Goals: goals, Owner: b.newClaim(false), Whole: whole, Mine: b.mine, Look: p.survey.looks()[name]}
	for _, note := range b.notes.List {
		if note.Runtime == name && note.Endpoint == runtime.Endpoint() && !note.Forgotten && (b.mine(note.Claim) || !b.lapsed(note.Claim)) {
			request.Notes = append(request.Notes, note)
		}
		if note.Runtime != name || !b.mine(note.Claim) {
			continue
		}
		pending := !note.Forgotten && inView(note.Spec.Scope, note.Spec.Name) && b.answersFor(note.Spec.Scope, note.Claim)
		if note.Endpoint == runtime.Endpoint() {
			here, request.Had = append(here, note), request.Had || pending
		} else if pending && !slices.Contains(elsewhere, note.Endpoint) {
			elsewhere = append(elsewhere, note.Endpoint)
			p.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("this configuration also has objects at %s, which is not the %s endpoint in use now", note.Endpoint, name),
				"If you have moved on from it, select it once more and run mcpform destroy. Then apply here.")
		}
		if pending && slices.Contains(p.survey.Skip, name) {
			p.wait(name, note.Spec.Scope, note.Spec.Name)
		}
	}
	if slices.Contains(p.survey.Skip, name) {
		return
	}
	find := func(scope schema.Scope, name, digest string) live.Note {
		for _, note := range here {
			if note.Spec.Scope == scope && note.Spec.Name == name && note.Claim.Digest == digest {
				return note
			}
		}
		return live.Note{}
	}
	request.Applied = func(scope schema.Scope, name, digest string) *launcher.Spec { return find(scope, name, digest).Spec }
	request.Changes = func(scope schema.Scope, name string) bool {
		return slices.ContainsFunc(p.steps, func(st *step) bool { return st.target.Scope == scope && st.Name == name })
	}
	request.Covers = func(scope schema.Scope, name string, claim record.Claim) bool {
		return inView(scope, name) && b.answersFor(scope, claim) && !find(scope, name, claim.Digest).Forgotten
	}
	settles := func(note live.Note) bool {
		spec := note.Spec
		wanted := slices.ContainsFunc(goals, func(g *live.Goal) bool { return g.Spec.Scope == spec.Scope && g.Spec.Name == spec.Name })
		// Starting or stopping does not end an apply that was cut short.
		if wanted && goals[0].Operated {
			return false
		}
		return note.Runtime == name && note.Endpoint == runtime.Endpoint() && b.answersFor(spec.Scope, note.Claim) && (wanted || !note.Forgotten && inView(spec.Scope, spec.Name))
	}
	for _, note := range b.notes.List {
		if settles(note) {
			request.Leaving = append(request.Leaving, note.Spec.Launch)
		} else if note.Runtime == name && note.Endpoint == runtime.Endpoint() && !b.lapsed(note.Claim) {
			request.Staying = append(request.Staying, note.Spec.Launch)
		}
	}
	work, err := runtime.Plan(request)
	if p.Diagnostics.Add(err); work == nil {
		return
	}
	p.Diagnostics = append(p.Diagnostics, work.Warnings()...)
	for _, st := range work.Steps() {
		p.Changes = append(p.Changes, p.survey.describeObject(runtime, st))
	}
	p.errands = append(p.errands, &errand{work, runtime, goals, settles})
}

// Object is a live object that the configuration has applied.
type Object struct {
	Runtime live.Runtime
	live.State
}

// Objects returns what the configuration has applied at the endpoints in use, the narrowest scope first. It reaches none of them.
func (s *Survey) Objects() (objects []Object, err error) {
	b, err := s.book()
	if err != nil || s.Committed {
		return nil, err
	}
	for _, scope := range schema.Scopes {
		for _, runtime := range s.Runtimes {
			for _, note := range b.notes.List {
				if note.Runtime != runtime.Name() || note.Spec.Scope != scope || !slices.Contains(s.Scopes, scope) || note.Forgotten || !b.mine(note.Claim) || note.Endpoint != runtime.Endpoint() {
					continue
				}
				// Of several notes on one name, this checkout's counts, and of its own the first: a later one is of an apply that did not end.
				i := slices.IndexFunc(objects, func(o Object) bool { return o.Spec.Scope == scope && o.Spec.Name == note.Spec.Name })
				if i < 0 {
					objects = append(objects, Object{runtime, note.State})
				} else if objects[i].Claim.Dir != b.Dir && note.Claim.Dir == b.Dir {
					objects[i].State = note.State
				}
			}
		}
	}
	return objects, nil
}

// Operate plans to start, stop or make afresh an object as it was applied. That takes no backup.
func (s *Survey) Operate(object Object, halt, afresh bool) (*Plan, error) {
	p, err := s.newPlan("")
	if err != nil {
		return p, err
	}
	object.Stopped = halt
	p.consult(object.Runtime, []*live.Goal{{State: object.State, Afresh: afresh, Halt: halt, Operated: true, At: nowhere}}, func(schema.Scope, string) bool { return false }, false)
	return p.finish()
}

// AdoptObjects adds to a plan the taking over of the objects of some declared servers.
func (p *Plan) AdoptObjects(runtime live.Runtime, servers []*config.Server) error {
	var goals []*live.Goal
	for _, server := range servers {
		goals = append(goals, p.goal(runtime, server, runtime.Takes(server.Launch)))
	}
	p.consult(runtime, goals, func(schema.Scope, string) bool { return false }, false)
	return p.Diagnostics.Err()
}

func nowhere(string) diag.Position { return diag.Position{} }

// restoreObjects plans to put back the objects of a backup.
func (p *Plan) restoreObjects(r Restoration) {
	for _, runtime := range p.survey.Runtimes {
		var goals []*live.Goal
		kept := slices.DeleteFunc(slices.Clone(r.Backup.Objects), func(o backup.Object) bool {
			return o.Runtime != runtime.Name() || len(r.Servers) > 0 && !slices.Contains(r.Servers, o.Name)
		})
		for _, o := range kept {
			switch {
			case slices.Contains(p.survey.Skip, o.Runtime):
				p.wait(o.Runtime, o.Scope, o.Name)
			case o.Endpoint != runtime.Endpoint():
				p.Diagnostics.Fail(diag.Position{}, fmt.Sprintf("server %q was at %s, which is not the %s endpoint in use now", o.Name, o.Endpoint, o.Runtime),
					"Select that one again, or pass --skip-provider "+o.Runtime+" to put back only the entries.")
			case o.Before != nil && o.Before.Spec == nil:
				p.Diagnostics.Fail(diag.Position{}, fmt.Sprintf("the backup does not say how server %q ran", o.Name), "Pass --skip-provider "+o.Runtime+" to put back only the entries.")
			case o.Before != nil:
				goals = append(goals, &live.Goal{State: *o.Before, At: nowhere})
			}
		}
		if (len(kept) > 0 || r.Backup.Snapshot) && !p.Diagnostics.Failed() {
			p.consult(runtime, goals, func(scope schema.Scope, name string) bool {
				return r.Backup.Snapshot && len(r.Servers) == 0 || slices.ContainsFunc(kept, func(o backup.Object) bool { return o.Scope == scope && o.Name == name })
			}, false)
		}
	}
}
