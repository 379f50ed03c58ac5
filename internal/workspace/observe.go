package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/schema"
)

// ErrNoSuchServer says that a server is neither declared nor in any client's file.
var ErrNoSuchServer = errors.New("there is no such server")

// Reach returns how to try a server, applied or not, for answers that will be kept.
func (w *Workspace) Reach(r Request, scope schema.Scope, name string, trust func([]engine.Launch) error) (*Endpoint, error) {
	r.Scopes = []schema.Scope{scope}
	asked := false
	e, err := w.Target(Target{Request: r, Name: name, Trust: func(unseen []engine.Launch) error {
		asked = true
		return trust(unseen)
	}})
	if err != nil && !asked {
		e, err = w.entryless(r, scope, name, err)
	}
	if err != nil {
		return nil, err
	}
	e.stored = true
	return e, nil
}

// entryless explains why a server has no endpoint. For one that is switched off, it makes one that does not load.
func (w *Workspace) entryless(r Request, scope schema.Scope, name string, cause error) (*Endpoint, error) {
	for _, c := range w.configurations() {
		if !c.found {
			continue
		}
		_, desired, err := c.load(r, true)
		if err != nil {
			return nil, cause
		}
		for _, server := range desired.All() {
			if server.Name != name || server.Scope != scope {
				continue
			} else if server.Enabled() {
				return nil, cause
			}
			return &Endpoint{Name: name, Scope: scope, State: client.Disabled, Reason: "it is switched off with enabled = false", workspace: w, logPath: w.logPath(scope, name)}, nil
		}
	}
	if _, inventory, err := w.entries(r, nil); err != nil || slices.ContainsFunc(inventory.Servers, func(l *engine.Listing) bool { return l.Name == name }) {
		return nil, cause
	}
	return nil, ErrNoSuchServer
}

// Observed is a server whose log and use of the machine can be looked at. Nothing that it does starts the server.
type Observed struct{ endpoint *Endpoint }

// Observe finds a server as it is applied, or else as it is declared.
func (w *Workspace) Observe(r Request, scope schema.Scope, name string) (*Observed, error) {
	r.Scopes, r.ungated = []schema.Scope{scope}, true
	if applied, _ := w.Endpoints(r, []string{name}, nil); len(applied) > 0 {
		return &Observed{applied[max(0, slices.IndexFunc(applied, func(e *Endpoint) bool { return e.launched }))]}, nil
	}
	e, err := w.Reach(r, scope, name, func([]engine.Launch) error { return nil })
	return &Observed{e}, err
}

// Runner says who runs a server.
type Runner string

// The runners.
const (
	RunByService  Runner = "service"
	RunByDocker   Runner = "container"
	RunByGateway  Runner = "gateway"
	RunByLauncher Runner = "launcher"
	RunByClient   Runner = "client"
	RunElsewhere  Runner = "remote"
	RunByNobody   Runner = "none"
)

// Runner returns who runs the server for its clients.
func (o *Observed) Runner() Runner {
	switch e := o.endpoint; {
	case e.service != nil || e.declared.GetService() != nil && e.declared.GetProfile() == nil:
		return RunByService
	case e.Gateway != nil:
		return RunByGateway
	case e.spec == nil:
		return RunByNobody
	case e.spec.Launch.Container != nil:
		return RunByDocker
	case e.spec.Launch.Transport != schema.Transport_STDIO:
		return RunElsewhere
	case e.launched:
		return RunByLauncher
	}
	return RunByClient
}

// Log calls f with the last n lines of the server's log, and with follow with each new one until ctx ends.
// Following a service also ends once it has stopped and runs again, since that may be a new container with a new log.
func (o *Observed) Log(ctx context.Context, n int, follow bool, f func(logfile.Entry)) error {
	e := o.endpoint
	if e.service == nil {
		return e.Log(ctx, n, follow, func(line string) { f(logfile.Parse(line)) })
	}
	err := e.workspace.docker.Logs(ctx, *e.service, container.Reading{Lines: n, Follow: follow, Stamped: true}, func(line string) { f(logfile.ParseForeign(line)) })
	for usage := new(container.Usage); follow && err == nil && usage.Running == 0; usage, err = e.Usage(ctx) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
	return err
}

// Load is what the running copies of a server take, together.
type Load struct {
	container.Usage
	// Containers says that it is of containers, of which alone the network's use is known.
	Containers bool
}

// Measure watches the server for a moment. Its error is errors.ErrUnsupported where programs cannot be measured.
func (o *Observed) Measure(ctx context.Context) (Load, error) {
	e := o.endpoint
	if usage, err := e.Usage(ctx); err != nil {
		return Load{}, err
	} else if usage != nil {
		return Load{*usage, true}, nil
	}
	usage, err := process.Measure(filepath.Join(e.workspace.engine.State, "processes"), filepath.Base(e.logPath))
	return Load{Usage: container.Usage{Running: usage.Running, CPUPercent: usage.CPUPercent, MemoryBytes: usage.MemoryBytes}}, err
}
