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

	entries map[*client.Target]map[string]*wanted
	absent  []config.Absent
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
	options := s.ConfigOptions()
	options.Committed, options.Overlay = slices.Equal(s.Scopes, []schema.Scope{schema.Project}), s.Overlay
	c, diags := config.Parse(options)
	inputs.Scopes, inputs.LookupEnv = s.Scopes, s.LookupEnv
	if s.Committed && !c.CommitFiles {
		inputs.Scopes = nil
	}
	if !inputs.Lenient {
		s.prefetch(c.Clients)
	}
	declared, more := c.Evaluate(inputs)
	l := &loader{Survey: s, diags: append(diags, more...), tracked: map[*client.Target]bool{}, found: map[*client.Target]map[string]*document.Node{}, skipped: map[schema.Scope][]string{},
		Desired: &Desired{Settings: c.Settings, Servers: declared.Servers, Disabled: declared.Disabled, absent: declared.Absent, entries: map[*client.Target]map[string]*wanted{}}}
	for _, server := range declared.Servers {
		if len(l.diags) < config.MaxDiagnostics {
			l.place(server)
		}
	}
	for scope, names := range l.skipped {
		l.diags.Warn(diag.Position{}, fmt.Sprintf("servers of %s scope are skipped for the clients that have no such scope: %s", scope, strings.Join(names, ", ")), "")
	}
	l.Warnings = l.diags
	return l.Desired, l.diags.Err()
}

type loader struct {
	*Survey
	*Desired
	diags   diag.List
	tracked map[*client.Target]bool
	found   map[*client.Target]map[string]*document.Node
	skipped map[schema.Scope][]string
}

// place renders a server for each table that it goes into.
func (l *loader) place(server *config.Server) {
	if server.Scope == "" {
		return
	}
	if server.Record {
		l.diags.Fail(server.At("record"), "this version of mcpform cannot record a server's traffic", "Remove record.")
	}
	clients := l.clientsOf(server)
	if len(clients) == 0 && !l.diags.Failed() {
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
			l.put(t, server.Name, &wanted{server: server, clients: readers, entry: client.Off})
		default:
			l.put(t, server.Name, l.render(server, t, readers))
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
	if w != nil {
		d.entries[t][name] = w
	}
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
		case !slices.Contains(l.skipped[server.Scope], name):
			l.skipped[server.Scope] = append(l.skipped[server.Scope], name)
		}
		return true
	})
}

// Names lists the declared servers' names.
func (d *Desired) Names() []string {
	names := make([]string, len(d.Servers))
	for i, server := range d.Servers {
		names[i] = server.Name
	}
	return names
}
