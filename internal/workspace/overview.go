package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// dockerPatience is how long an overview waits for the engine.
const dockerPatience = 2 * time.Second

// Overview is every server of this configuration, of the global one and of the clients' files. Goroutines may share it.
type Overview struct {
	// Servers is in order of name.
	Servers []*Overviewed
	// Clients names those that are configured or in use.
	Clients []string
	// Diagnostics says why it may be incomplete.
	Diagnostics diag.List
	// Stamps tells when it is out of date. Live says that it also depends on what runs, which they cannot tell.
	Stamps *disk.Stamps
	Live   bool

	byID map[identity]*Overviewed
}

// Overviewed is all that is known of one server without starting it.
type Overviewed struct {
	config.Gist
	Scope schema.Scope
	// Declared is nil unless the HCL has it.
	Declared *config.Server
	Entries  []*engine.Listing
	Pending  []*plan.Change
	// State is that of a service which has been applied: running, stopped, paused, restarting, missing, or unknown.
	State string
	// Modified is when its HCL, or else its client's file, was last written.
	Modified time.Time
}

// Overview looks at everything once. It starts no server, and whatever is broken is in its diagnostics.
func (w *Workspace) Overview(ctx context.Context) *Overview {
	o := &Overview{Clients: []string{}, Stamps: disk.NewStamps(), byID: map[identity]*Overviewed{}}
	for _, c := range w.configurations() {
		o.Stamps.Add(c.engine.Survey(engine.Selection{}).Sources()...)
	}
	reached := o.addServices(ctx, w)
	var survey *engine.Survey
	desired := &engine.Desired{Settings: config.DefaultSettings()}
	for _, c := range w.configurations() {
		if s, d := o.addDeclared(c, reached); s != nil && c == w {
			survey, desired = s, d
		}
	}
	var err error
	if survey == nil {
		survey, err = w.survey(engine.Selection{})
	}
	if o.Diagnostics.Add(err); err == nil {
		o.addEntries(survey, desired)
	}
	// A name that only Docker knows is the plan's business.
	maps.DeleteFunc(o.byID, func(_ identity, s *Overviewed) bool { return s.Declared == nil && s.Entries == nil })
	o.Servers = slices.SortedFunc(maps.Values(o.byID), func(a, b *Overviewed) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Index(schema.Scopes, a.Scope)-slices.Index(schema.Scopes, b.Scope))
	})
	o.Diagnostics = o.Diagnostics.Sorted()
	return o
}

func (o *Overview) at(scope schema.Scope, name string) *Overviewed {
	id := identity{scope, name}
	if o.byID[id] == nil {
		o.byID[id] = &Overviewed{Gist: config.Gist{Name: name}, Scope: scope}
	}
	return o.byID[id]
}

// addServices notes which services run. It returns a test of whether Docker answers, which says why not, once.
func (o *Overview) addServices(ctx context.Context, w *Workspace) (reached func() bool) {
	reached = sync.OnceValue(func() bool {
		brief, cancel := context.WithTimeout(ctx, dockerPatience)
		defer cancel()
		err := w.docker.Reach(brief)
		if o.Live = true; err != nil {
			failed := explainFailure(err, w.engine.Masker.Message)
			o.Diagnostics.Warn(diag.Position{}, "the state of containers is not known: "+failed.reason, failed.advice)
		}
		return err == nil
	})
	services, _ := w.services(nil) // The plan reports a record that cannot be read.
	for _, applied := range services {
		s := o.at(applied.Spec.Scope, applied.Spec.Name)
		s.Service, s.State, o.Live = true, "unknown", true
		if p := applied.Spec.Launch.Profile; p != nil {
			if s.State = "stopped"; w.serviceOf(p).Running {
				s.State = "running"
			}
		} else if reached() {
			brief, cancel := context.WithTimeout(ctx, dockerPatience)
			if state, err := w.docker.ServiceState(brief, applied.State); err == nil {
				s.State = state
			}
			cancel()
		}
	}
	return reached
}

// addDeclared adds a configuration's servers, as far as they can be made out, and what an apply would change.
func (o *Overview) addDeclared(c *Workspace, reached func() bool) (*engine.Survey, *engine.Desired) {
	if !c.found {
		return nil, nil
	}
	objects, _ := c.engine.Survey(engine.Selection{}).Objects() // The plan reports a record that cannot be read.
	docker := slices.ContainsFunc(objects, func(object engine.Object) bool { return object.Runtime == c.docker })
	if docker && !reached() { // Or loading would start to ask it again, with more patience.
		c = c.at(c.engine.Dir)
		c.engine.Runtimes = nil
	}
	survey, desired, err := c.load(Request{}, false)
	if o.Diagnostics.Add(err); survey == nil {
		return nil, nil
	}
	for i, server := range desired.All() {
		if i == 0 {
			o.Stamps.Add(server.Sources()...)
		}
		docker = docker || server.Launch.Contained() != nil
		if gist := server.Gist(); gist.Name != "" && server.Scope != "" && o.at(server.Scope, gist.Name).Declared == nil {
			s := o.at(server.Scope, gist.Name)
			gist.Service = gist.Service || s.Service
			s.Gist, s.Declared, s.Modified = gist, server, o.Stamps.Modified(server.Path())
			o.Clients = append(o.Clients, server.Clients...)
		}
	}
	if o.Clients = append(o.Clients, desired.Clients...); err == nil {
		survey.FilesOnly = docker && !reached()
		p, _ := survey.Plan(desired) // Its diagnostics hold the error.
		o.Diagnostics = append(o.Diagnostics, p.Diagnostics...)
		for _, change := range p.Changes {
			s := o.at(change.Scope, change.Server)
			s.Pending = append(s.Pending, change)
		}
	}
	return survey, desired
}

func (o *Overview) addEntries(survey *engine.Survey, desired *engine.Desired) {
	used := slices.Concat(o.Clients, survey.InUse())
	o.Clients = slices.DeleteFunc(survey.Engine.Clients.Names(), func(name string) bool { return !slices.Contains(used, name) })
	listings, diags := survey.Inventory(o.Clients, desired)
	o.Diagnostics = append(o.Diagnostics, diags...)
	o.Stamps.Add(survey.Sources()...)
	for _, l := range listings {
		s := o.at(l.Scope, l.Name)
		if s.Entries = append(s.Entries, l); s.Declared == nil && len(s.Entries) == 1 {
			s.Summary, s.Modified = l.Summary, o.Stamps.Modified(l.Source.File)
		}
	}
}
