package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Desired is a configuration as entries of the clients' files.
type Desired struct {
	config.Settings
	Servers, Disabled []*config.Server
	// Warnings holds what is worth saying about the configuration.
	Warnings diag.List
	Misfits  []Misfit
	// Faults holds the mistakes that only the pins show. They fail a plan but not Load, so that lock can renew the pins.
	Faults diag.List

	entries map[*client.Target]map[string]*wanted
	absent  []config.Absent
	inputs  config.Inputs
}

// wanted is one declared entry.
type wanted struct {
	server  *config.Server
	clients []string
	entry   document.Object
	// launcher says why the entry goes through the launcher, or is "".
	launcher string
	// sensitive lists the paths in the entry's normal form that hold sensitive values.
	sensitive []string
}

// Load reads the configuration, and renders the servers of the survey's scopes. It reports every mistake.
func (s *Survey) Load(inputs config.Inputs) (*Desired, error) {
	options, given := s.ConfigOptions(), inputs
	options.Committed, options.Overlay = s.Committed || slices.Equal(s.Scopes, []schema.Scope{schema.Project}), s.Overlay
	c, diags := config.Parse(options)
	inputs.Scopes, inputs.LookupEnv, inputs.Providers = s.Scopes, s.LookupEnv, vetted{inputs.Providers, s.Vet}
	if s.Committed && !c.CommitFiles && !s.beyond {
		inputs.Scopes = nil
	}
	if !inputs.Lenient && !s.Unplanned {
		s.prefetch(c.Clients)
	}
	modules := &moduleFinder{Survey: s, called: map[string]bool{}}
	inputs.Modules = modules.locate
	declared, more := c.Evaluate(inputs)
	diags = slices.Concat(diags, more, modules.notes)
	d := &Desired{Settings: c.Settings, Servers: declared.Servers, Disabled: declared.Disabled, absent: declared.Absent, entries: map[*client.Target]map[string]*wanted{}}
	// A record that cannot be read is the plan's error.
	if pins, err := s.Pins(); err == nil && !diags.Failed() {
		s.applyPins(d, pins, inputs.Scopes)
		d.Misfits = append(d.Misfits, modules.misfits(pins)...)
		checkToolPins(d, pins)
		s.applySnapshots(d, pins)
	}
	parts := make([]*loader, len(d.Servers)+1)
	inParts(len(d.Servers), func(from, to int) {
		l := &loader{Survey: s, Settings: d.Settings, failed: diags.Failed(), tracked: map[*client.Target]bool{}, found: map[*client.Target]map[string]*document.Node{}}
		for _, server := range d.Servers[from:to] {
			// Warnings alone never stop it: a server that is not placed would be taken for removed.
			if l.place(server); len(l.diags) >= config.MaxDiagnostics && l.diags[len(l.diags)-1].Severity == diag.Error {
				break
			}
		}
		parts[from] = l
	})
	skipped := map[schema.Scope][]string{}
	for _, l := range slices.DeleteFunc(parts, func(l *loader) bool { return l == nil }) {
		if len(diags) < config.MaxDiagnostics || !diags.Failed() {
			diags = append(diags, l.diags...)
		}
		for _, placed := range l.placed {
			d.put(placed.target, placed.server.Name, placed.wanted)
		}
		for _, skip := range l.skipped {
			if !slices.Contains(skipped[skip.Scope], skip.Client) {
				skipped[skip.Scope] = append(skipped[skip.Scope], skip.Client)
			}
		}
	}
	for scope, names := range skipped {
		diags.Warn(diag.Position{}, fmt.Sprintf("servers of %s scope are skipped for the clients that have no such scope: %s", scope, strings.Join(names, ", ")), "")
	}
	diags = append(diags, s.readPolicies(d)...)
	d.Warnings, d.inputs = diags, given
	return d, diags.Err()
}

// loader renders some of the servers. Several work side by side.
type loader struct {
	*Survey
	Settings config.Settings
	// failed says that the configuration has errors already.
	failed  bool
	tracked map[*client.Target]bool
	found   map[*client.Target]map[string]*document.Node

	diags  diag.List
	placed []placement
	// skipped holds the default clients that lack a scope.
	skipped []client.Place
}

type placement struct {
	target *client.Target
	*wanted
}

// place renders a server for each table that it goes into.
func (l *loader) place(server *config.Server) {
	if server.Scope == "" {
		return
	}
	clients := l.clientsOf(server)
	if len(clients) == 0 && !l.failed {
		l.diags.Warn(server.At("clients"), fmt.Sprintf("server %q reaches no client", server.Name), "List a client that has its scope, or set enabled = false.")
	}
	off := server.Override != nil && server.Override.Off
	var served []*client.Target
	for _, t := range l.targets {
		if t.Scope == server.Scope && t.Serves(clients) && (t.Role == client.Switch) == off && t.Role != client.Stray && t.Role != client.Sibling {
			served = append(served, t)
		}
	}
	reached := 0
	for _, t := range served {
		readers := slices.DeleteFunc(t.ReadBy(clients), func(name string) bool {
			// No client gets a server twice: a guest takes the file that it shares, unless it has a block of its own.
			shares := slices.ContainsFunc(served, func(o *client.Target) bool { return o.Reading(name) != nil && o.Reading(name).Guest })
			return shares && t.Reading(name).Guest == (server.Passthrough[name] != nil)
		})
		reached += len(readers)
		switch {
		case len(readers) == 0:
		case off:
			l.placed = append(l.placed, placement{t, &wanted{server: server, clients: readers, entry: client.Off}})
		default:
			if w := l.render(server, t, readers); w != nil {
				l.placed = append(l.placed, placement{t, w})
			}
		}
	}
	if reached < len(clients) {
		l.diags.Fail(server.At("scope"), fmt.Sprintf("server %q cannot have project scope here", server.Name),
			`In this folder a client's project file is also its user file. Use scope = "user".`)
	}
}

func (d *Desired) put(t *client.Target, name string, w *wanted) {
	if d.entries[t] == nil {
		d.entries[t] = map[string]*wanted{}
	}
	d.entries[t][name] = w
}

// clientsOf returns the clients that get a server: those of its list that have its scope.
func (l *loader) clientsOf(server *config.Server) []string {
	names := server.Clients
	if names == nil {
		names = l.Settings.Clients
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		c, override := l.Engine.Clients.Find(name), server.Override
		switch {
		case c.Files[server.Scope] != nil:
			return false
		case override != nil && !override.NamesClients:
			if c.Files[override.Of] != nil {
				l.diags.Fail(server.At(""), fmt.Sprintf("the override of %q cannot reach %s (%s), which has no local scope", server.Name, c.Title, name),
					`That client would keep the team's server. To accept that, set clients = ["claude-code"] in the override.`)
			}
		case server.Clients != nil:
			l.diags.Fail(server.At("clients"), fmt.Sprintf("%s (%s) has no %s scope", c.Title, name, server.Scope), "Take it off this list, or give the server another scope.")
		default:
			l.skipped = append(l.skipped, client.Place{Client: name, Scope: server.Scope})
		}
		return true
	})
}

// All returns the servers, and then those that are switched off.
func (d *Desired) All() []*config.Server { return slices.Concat(d.Servers, d.Disabled) }

// Names lists the declared servers' names.
func (d *Desired) Names() []string {
	names := make([]string, len(d.Servers))
	for i, server := range d.Servers {
		names[i] = server.Name
	}
	return names
}

// loadUncommitted loads the team's servers that a survey of what is committed leaves out, as far as a fresh clone can.
func (s *Survey) loadUncommitted(d *Desired) (*Survey, *Desired, error) {
	wide, inputs := *s, d.inputs
	wide.Scopes, wide.PolicyFiles, wide.beyond, inputs.Lenient = []schema.Scope{schema.Local, schema.User}, nil, true, true
	if !d.CommitFiles {
		wide.Scopes = schema.Scopes
	}
	rest, err := wide.Load(inputs)
	return &wide, rest, err
}
