package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/schema"
)

// Endpoint is a server as an entry says to reach it. Entries of several clients that say the same are one.
type Endpoint struct {
	Name    string
	Scope   schema.Scope
	Clients []string
	// Summary is the command line or the URL, masked.
	Transport, Summary string
	// State and Reason are the client's verdict on the entry.
	State  client.State
	Reason string
	// Gateway is nil unless the server is a gateway that has been applied.
	Gateway *gateway.Service

	workspace *Workspace
	logPath   string
	// service is nil unless apply keeps the server running.
	service  *live.State
	listings []*engine.Listing
	// profile is nil unless the server is a gateway that has been applied.
	profile *launcher.Spec
	// spec is nil for an entry that is invalid. launched says that the entry starts the launcher.
	spec     *launcher.Spec
	launched bool
	// beyond names what the entry has that only its client can fill in.
	beyond string
	// declared is nil unless the entry was made from the HCL just now.
	declared *schema.Launch
	// stored says that what the server answers is kept. hidden then holds more values to mask, and hide masks them all.
	stored bool
	hidden []string
	hide   func(string) string
}

func (e *Endpoint) loads() bool {
	return !slices.Contains([]client.State{client.Invalid, client.Disabled, client.Rejected, client.Blocked}, e.State)
}

func (e *Endpoint) launch() (*launch.Launch, error) {
	w := e.workspace
	environ, needs := append(os.Environ(), launcher.StartVariable+"="+w.engine.Dir), e.spec.Needs()
	l, _, err := w.launch(e.spec, slices.DeleteFunc(environ, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return e.launched && lacks(name, value) && slices.Contains(needs, name)
	}))
	for _, listing := range e.listings {
		l.Sensitive = append(l.Sensitive, listing.Sensitive()...)
	}
	l.Unnamed = e.listings == nil
	if l.Plain = !e.launched; l.Plain && !w.engine.Global {
		l.Secrets.Project, err = w.engine.Dir, nil
	}
	// Most clients start a server in the folder that they were started in, which is usually the project's.
	if l.Dir = w.engine.Start; e.Scope != schema.User {
		l.Dir = w.engine.Dir
	}
	return l, err
}

// Open resolves the server's variables and secrets, and returns how to reach it. The caller closes the log.
func (e *Endpoint) Open(ctx context.Context) (mcp.Dial, *logfile.Log, error) {
	l, dial, err := e.open(ctx)
	return dial, l.Log, err
}

// reachable says why mcpform cannot reach the server as its client would.
func (e *Endpoint) reachable() error {
	if e.spec == nil {
		return fmt.Errorf("server %q is not valid: %s", e.Name, e.Reason)
	}
	if e.beyond != "" {
		return diag.New(fmt.Sprintf("its entry has %s, which only its client can fill in", e.beyond),
			"It may well work there. To try it here, declare those values with secret() or env().")
	}
	return nil
}

// open returns a launch with a log, even with an error.
func (e *Endpoint) open(ctx context.Context) (l *launch.Launch, dial mcp.Dial, err error) {
	if err := e.reachable(); err != nil {
		return &launch.Launch{Log: logfile.Discard()}, nil, err
	}
	l, err = e.launch()
	if l.Log = e.workspace.openLog(e.spec); err == nil {
		dial, err = l.Dial(ctx)
		e.knowBehind(ctx, l)
	}
	if e.stored {
		l.Log.Hide(e.hidden...)
		e.hide = l.Log.Mask
	}
	return l, dial, err
}

// Endpoints returns the servers in effect here, or the named ones. trust is asked about the entries that
// this user has not accepted yet, and returns nil to go on with them this once. A nil trust asks nothing.
func (w *Workspace) Endpoints(r Request, names []string, trust func(unseen []engine.Launch) error) ([]*Endpoint, error) {
	survey, inventory, err := w.entries(r, names)
	if err != nil {
		return nil, err
	}
	endpoints := w.endpoints(inventory.Servers)
	var started []*engine.Listing
	for _, e := range endpoints {
		if e.loads() {
			started = append(started, e.listings[0])
		}
	}
	if trust == nil {
		return endpoints, nil
	}
	p, err := survey.Allow(started)
	if err == nil && len(p.Unseen) > 0 {
		err = trust(p.Unseen)
	}
	return endpoints, err
}

// entries returns the entries that are not hidden, of all servers or the named ones.
func (w *Workspace) entries(r Request, names []string) (*engine.Survey, *Inventory, error) {
	var known []string
	r.listed = func(name string) bool {
		known = append(known, name)
		return len(names) == 0 || slices.Contains(names, name)
	}
	survey, inventory, err := w.entriesAlone(r)
	if err != nil {
		return nil, nil, err
	}
	inventory.inEffect()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, nil, diag.New(fmt.Sprintf("no client has a server %q here", name),
				diag.Suggest(name, known)+" One that is only declared needs mcpform apply first.")
		}
	}
	return survey, inventory, nil
}

func (w *Workspace) endpoints(listings []*engine.Listing) []*Endpoint {
	endpoints := w.unlinked(listings)
	w.linkServices(endpoints)
	return endpoints
}

// unlinked returns endpoints that do not know their services yet. Finding those reads the ledger, so it is done for all at once.
func (w *Workspace) unlinked(listings []*engine.Listing) []*Endpoint {
	var endpoints []*Endpoint
	same := map[string]*Endpoint{}
	for _, l := range listings {
		e := &Endpoint{Name: l.Name, Scope: l.Scope, Transport: l.Transport, Summary: l.Summary, State: l.State, Reason: l.Reason, logPath: w.logPath(l.Scope, l.Name), workspace: w}
		key := []any{l.Name, string(l.Scope), e.loads()}
		if l.State != client.Invalid {
			if err := e.read(l); err != nil {
				e.State, e.Reason, e.spec = client.Invalid, err.Error(), nil
			} else {
				key = append(key, e.spec.Canonical(), e.beyond)
			}
		}
		id := document.Compact(key)
		if same[id] == nil {
			same[id], endpoints = e, append(endpoints, e)
		}
		same[id].Clients, same[id].listings = append(same[id].Clients, l.Clients...), append(same[id].listings, l)
	}
	// Of one name, what loads comes first, and then the narrowest scope.
	rank := func(e *Endpoint) int {
		return slices.Index(schema.Scopes, e.Scope) + map[bool]int{false: len(schema.Scopes)}[e.loads()]
	}
	slices.SortStableFunc(endpoints, func(a, b *Endpoint) int { return cmp.Or(strings.Compare(a.Name, b.Name), rank(a)-rank(b)) })
	return endpoints
}

// read takes the spec from a launcher's entry, or makes one that does what the client would.
func (e *Endpoint) read(l *engine.Listing) (err error) {
	entry, shape := l.Value.(document.Object), l.Source.Reading(l.Clients[0]).Shape
	server := shape.Decode(entry, true)
	if e.spec, err = l.Source.Launcher(entry); err != nil {
		return err
	}
	if e.launched = e.spec != nil; e.launched {
		e.Transport = e.spec.Launch.Transport.Word()
		return nil
	}
	server.Launch.Oauth = shape.OAuth(entry)
	if cwd, ok := entry.Get(shape.Cwd).(string); ok && shape.Cwd != "" {
		server.Launch.Cwd = shape.Spelling.Parse(cwd, "cwd", true)
	}
	if e.beyond = shape.Spelling.Placeholder(server.Launch.Texts()...); entry.Get("envFile") != nil && shape.Spelling.Project != "" {
		e.beyond = "an envFile"
	}
	e.spec = &launcher.Spec{Name: l.Name, Scope: l.Scope, Launch: server.Launch, Tools: server.Tools}
	return nil
}

// Allow shows the entries that this user has not accepted yet, of all servers or the named ones, and accepts them.
func (w *Workspace) Allow(r Request, names []string, approval Approval) (*Result, error) {
	return w.carryOut(func() (*engine.Plan, error) {
		survey, inventory, err := w.entries(r, names)
		if err != nil {
			return nil, err
		}
		return survey.Allow(inventory.Servers)
	}, approval)
}

// lostLauncher says so if an entry starts mcpform from a place that it has left. This very program would start the server all the same.
func (e *Endpoint) lostLauncher() error {
	for _, l := range e.listings {
		if program := l.Source.Program(l.Value); e.launched && filepath.IsAbs(program) && !disk.Exists(program) {
			apply := e.workspace.Command("apply")
			if owner := l.Owner; owner == e.workspace.engine.Display(e.workspace.own) {
				apply = e.workspace.OrGlobal(true).Command("apply")
			} else if owner != "" {
				apply += " in " + owner
			}
			return diag.New("its entry starts mcpform from "+program+", where it no longer is", "Run "+apply+", which writes its new place.")
		}
	}
	return nil
}
