package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/schema"
)

// Desired is a configuration as entries of the clients' files.
type Desired struct {
	config.Settings
	Servers []*config.Server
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
	// sensitive lists the paths in the entry's normal form that hold sensitive values.
	sensitive []string
}

// Load reads the configuration, and renders the servers of the survey's scopes. It reports every mistake.
func (s *Survey) Load(inputs config.Inputs) (*Desired, error) {
	options := s.ConfigOptions()
	options.Committed = s.Committed
	c, diags := config.Parse(options)
	inputs.Scopes, inputs.LookupEnv = s.Scopes, s.LookupEnv
	if s.Committed && !c.CommitFiles {
		inputs.Scopes = nil
	}
	if !inputs.Lenient {
		s.prefetch(c.Clients)
	}
	declared, more := c.Evaluate(inputs)
	l := &loader{Survey: s, diags: append(diags, more...), tracked: map[*client.Target]bool{}, skipped: map[string]bool{},
		Desired: &Desired{Settings: c.Settings, Servers: declared.Servers, absent: declared.Absent, entries: map[*client.Target]map[string]*wanted{}}}
	for _, server := range declared.Servers {
		if len(l.diags) < config.MaxDiagnostics {
			l.place(server)
		}
	}
	l.Warnings = l.diags
	return l.Desired, l.diags.Err()
}

type loader struct {
	*Survey
	*Desired
	diags   diag.List
	tracked map[*client.Target]bool
	skipped map[string]bool
}

// place renders a server for each table that it goes into.
func (l *loader) place(server *config.Server) {
	if server.Scope == "" {
		return
	}
	if server.Record || server.Launcher != nil && *server.Launcher {
		attribute := map[bool]string{true: "record", false: "launcher"}[server.Record]
		l.diags.Fail(server.At(attribute), attribute+" needs mcpform's launcher, which this version does not have", "Remove it.")
	}
	clients := l.clientsOf(server)
	if len(clients) == 0 {
		l.diags.Warn(server.At("clients"), fmt.Sprintf("server %q reaches no client", server.Name), "List a client that has its scope, or set enabled = false.")
	}
	reached := 0
	for _, t := range l.targets {
		readers := t.ReadBy(clients)
		if t.Scope != server.Scope || t.Role == client.Stray || readers == nil {
			continue
		}
		if reached += len(readers); l.entries[t] == nil {
			l.entries[t] = map[string]*wanted{}
		}
		if w := l.render(server, t, readers); w != nil {
			l.entries[t][server.Name] = w
		}
	}
	if reached < len(clients) {
		l.diags.Fail(server.At("scope"), fmt.Sprintf("server %q cannot have project scope here", server.Name),
			`In this folder a client's project file is also its user file. Use scope = "user".`)
	}
}

// clientsOf returns the clients that get a server: those of its list that have its scope.
func (l *loader) clientsOf(server *config.Server) []string {
	names := server.Clients
	if names == nil {
		names = l.Settings.Clients
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		c := l.Engine.Clients.Find(name)
		if c.Files[server.Scope] != nil {
			return false
		}
		summary := fmt.Sprintf("%s has no %s scope", c.Title, server.Scope)
		if server.Clients != nil {
			l.diags.Fail(server.At("clients"), summary, "Take it off this list, or give the server another scope.")
		} else if !l.skipped[summary] {
			l.skipped[summary] = true
			l.diags.Warn(diag.Position{}, summary+", and does not get the servers that do", "")
		}
		return true
	})
}

// render returns a server's entry for a target, or nil after reporting why there is none.
func (l *loader) render(server *config.Server, t *client.Target, readers []string) *wanted {
	w := &wanted{server: server, clients: readers}
	before := len(l.diags)
	var sensitive []string
	for _, r := range t.Readers {
		if !slices.Contains(readers, r.Client.Name) {
			continue
		}
		if slices.Contains(r.Shape.Reserved, server.Name) {
			l.diags.Fail(server.At("name"), fmt.Sprintf("%s reserves the name %q", r.Client.Title, server.Name),
				fmt.Sprintf("It would skip this server. Did you mean another name, such as %q?", "my-"+config.Label(server.Name)))
		}
		if server.Launch == nil {
			continue
		}
		entry := r.Shape.Encode(client.Server{Name: server.Name, Launch: server.Launch, Tools: server.Tools, Timeout: server.Timeout, Passthrough: server.Passthrough[r.Client.Name]})
		for _, gap := range entry.Gaps {
			at := server.AtItem(gap.Attribute, gap.Item)
			if gap.Passthrough {
				at = server.AtClient(r.Client.Name, gap.Attribute)
			}
			l.diags.Fail(at, fmt.Sprintf("%s cannot %s", r.Client.Title, gap.Cannot),
				fmt.Sprintf("Server %q would need mcpform's launcher for that, which this version does not have. Declare it another way, such as with env(\"NAME\").", server.Name))
		}
		if reason := r.Shape.Invalid("", entry.Value); reason != "" && len(entry.Gaps) == 0 {
			l.diags.Fail(server.AtClient(r.Client.Name, ""), fmt.Sprintf("%s would skip server %q: %s", r.Client.Title, server.Name, reason), "Correct the client block.")
		}
		w.entry, sensitive = entry.Value, append(sensitive, entry.Sensitive...)
	}
	if w.entry == nil {
		return nil
	}
	if sensitive != nil {
		document.Walk(t.Normal(w.entry, w.entry), func(path document.Path, leaf any) {
			if text, ok := leaf.(string); ok && slices.Contains(sensitive, text) {
				w.sensitive = append(w.sensitive, path.String())
			}
		})
	}
	if l.checkSecrets(w, t); len(l.diags) > before {
		return nil
	}
	return w
}

// checkSecrets refuses a credential on its way into a project file, or into any other that git tracks.
func (l *loader) checkSecrets(w *wanted, t *client.Target) {
	tracked := func() bool {
		if _, known := l.tracked[t]; !known {
			l.tracked[t] = repo.Tracks(t.File)
		}
		return l.tracked[t]
	}
	file, server := l.DisplayPlace(t.Place), w.server
	if w.sensitive != nil && tracked() {
		l.diags.Fail(server.At(""), fmt.Sprintf("server %q would put a sensitive value in %s, which git tracks", server.Name, file), `Use env("NAME") instead of the variable.`)
	}
	for _, path := range (plan.Lens{Masker: l.Masker, Target: t}).Credentials(w.entry) {
		if slices.Contains(w.sensitive, path.String()) || t.Scope != schema.Project && !tracked() {
			continue
		}
		item := ""
		if len(path) > 1 {
			if item = path[1].Key; path[1].List != nil {
				item = strconv.Itoa(path[1].Index)
			}
		}
		at := server.AtItem(t.Shape().Attribute(path[0].Key), item)
		for _, name := range w.clients {
			if server.Passthrough[name].Has(path[0].Key) {
				at = server.AtClient(name, path[0].Key)
			}
		}
		where := "which git tracks"
		if t.Scope == schema.Project {
			where = "a project file"
		}
		l.diags.Fail(at, fmt.Sprintf("%s of server %q looks like a credential, and would go into %s, %s", path, server.Name, file, where),
			fmt.Sprintf("Write env(%q), with no default, and set that variable where the client starts. If it is no secret, wrap it in nonsensitive(…).", variableFor(server.Name, path)))
	}
}

// variableFor suggests the name of a variable to hold the value at a path of an entry.
func variableFor(server string, path document.Path) string {
	name := server + "_TOKEN"
	if len(path) == 2 && strings.HasPrefix(path[0].Key, "env") {
		name = path[1].Key
	}
	return strings.ToUpper(strings.ReplaceAll(config.Label(name), "-", "_"))
}

// Names lists the declared servers' names.
func (d *Desired) Names() []string {
	names := make([]string, len(d.Servers))
	for i, server := range d.Servers {
		names[i] = server.Name
	}
	return names
}
