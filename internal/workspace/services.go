package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/schema"
)

// openDocker gives the machine its engine, which is not reached until something needs it.
func (m *machine) openDocker() {
	m.docker = container.New(container.Options{
		State: m.base.State, Version: m.options.Version, User: m.base.User, Progress: m.options.Progress, Interruptible: m.options.Interruptible,
		Resolve: func(ctx context.Context, spec *launcher.Spec) (*container.Contents, error) {
			return m.applied(spec).Contents(ctx)
		},
		Hider: func(spec *launcher.Spec, args, env []string) func(string) string {
			l := m.applied(spec)
			l.HideGiven(args, env)
			return l.Log.Mask
		},
	})
	m.base.Runtimes = append(m.base.Runtimes, m.docker)
}

// openGateway gives the machine its profiles. docker mcp is not run until something needs it.
func (m *machine) openGateway() {
	m.gateway = &gateway.Gateway{
		State: m.base.State, Progress: m.options.Progress, Interruptible: m.options.Interruptible,
		Resolve: func(ctx context.Context, spec *launcher.Spec) (map[string]string, error) {
			return m.applied(spec).ProfileSecrets(ctx)
		},
		LogPath: func(spec *launcher.Spec) string {
			return m.at(cmp.Or(spec.Config, m.own)).logPath(spec.Scope, spec.Name)
		},
	}
	m.base.Runtimes = append(m.base.Runtimes, m.gateway)
}

// applied puts the spec of a live object in its setting. Unlike an entry's, it names its configuration's folder in every scope.
func (m *machine) applied(spec *launcher.Spec) *launch.Launch {
	l := &launch.Launch{Spec: spec, Log: logfile.Discard(), Secrets: m.resolver(os.Environ())}
	if spec.Config != "" {
		l.Secrets.Project, l.Secrets.Repository = spec.Config, m.at(spec.Config).repository()
	}
	return l
}

// service is a server that can run by itself, with the configuration that has applied it.
type service struct {
	engine.Object
	of *Workspace
}

// services returns those of this configuration, and then the global one's.
func (w *Workspace) services(scopes []schema.Scope) (all []service, err error) {
	for _, c := range w.configurations() {
		survey, err := c.survey(engine.Selection{Scopes: scopes})
		if err != nil {
			return nil, err
		}
		objects, err := survey.Objects()
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.Spec.Launch.Container.Word("service.port") != "" || object.Spec.Launch.Profile != nil {
				all = append(all, service{object, c})
			}
		}
	}
	return all, nil
}

// Operation is something to do to a service.
type Operation string

// The operations. Restart takes the secrets as they are now: it makes a new container, or copies them to Docker's store.
const (
	Start   Operation = "start"
	Stop    Operation = "stop"
	Restart Operation = "restart"
)

// Operated is what an operation did.
type Operated struct {
	*Result
	// Gateway is nil unless the server is one.
	Gateway *gateway.Service `json:"gateway,omitempty"`
}

// Operate starts, stops or restarts a service as it was last applied. It reads no HCL, and changes no client's file.
func (w *Workspace) Operate(operation Operation, name string, scopes []schema.Scope) (*Operated, error) {
	var chosen *schema.Profile
	result, err := w.carryOut(func() (*engine.Plan, error) {
		services, err := w.services(scopes)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, s := range services {
			if names = append(names, s.Spec.Name); s.Spec.Name == name {
				chosen = s.Spec.Launch.Profile
				return s.of.engine.Survey(engine.Selection{}).Operate(s.Object, operation == Stop, operation == Restart)
			}
		}
		advice := diag.Suggest(name, names) + " One that is only declared needs mcpform apply first."
		if endpoints, _ := w.Endpoints(Request{}, []string{name}, nil); len(endpoints) > 0 {
			advice = "Its clients start it or connect to it themselves. Only a server with a service block, or a gateway, runs by itself."
		}
		return nil, diag.New(fmt.Sprintf("there is no service %q here", name), advice)
	}, Approval{Show: func(*plan.Plan) {}})
	if err != nil {
		return nil, err
	}
	return &Operated{result, w.serviceOf(chosen)}, nil
}

func (m *machine) serviceOf(p *schema.Profile) *gateway.Service {
	if p == nil {
		return nil
	}
	return new(m.gateway.Service(p.Id))
}

// linkServices tells each endpoint that is a service's URL, or a gateway, which service that is.
func (w *Workspace) linkServices(endpoints []*Endpoint) {
	services, _ := w.services(nil) // Without its notes, a service is a URL like any other.
	for _, e := range endpoints {
		for _, s := range services {
			switch {
			case e == nil || e.spec == nil || s.Spec.Name != e.Name || s.Spec.Scope != e.Scope:
			case s.Spec.Launch.Profile != nil:
				e.Gateway, e.profile = w.serviceOf(s.Spec.Launch.Profile), s.Spec
			case s.Spec.Launch.Container.ServiceURL() == e.spec.Launch.Url.Fill(""):
				e.service = &s.State
			}
		}
	}
}

// knowBehind tells a launch the secrets of a service or a gateway, which its entry does not name, and which it may repeat.
func (e *Endpoint) knowBehind(ctx context.Context, l *launch.Launch) {
	switch w := e.workspace; {
	case e.service != nil:
		behind := w.applied(e.service.Spec)
		args, env, err := w.docker.Given(ctx, *e.service)
		if behind.HideGiven(args, env); err != nil {
			_, _ = behind.Contents(ctx) // Without the engine, their values of today have to do.
		}
		l.KnowAlso(behind)
	case e.profile != nil:
		behind := w.applied(e.profile)
		_, _ = behind.ProfileSecrets(ctx) // The gateway works with its own copies, even while a vault is locked.
		l.KnowAlso(behind)
	}
}

// Usage measures a server's containers. It returns nil for a server that has none.
func (e *Endpoint) Usage(ctx context.Context) (*container.Usage, error) {
	switch {
	case e.service != nil:
		return e.workspace.docker.ServiceUsage(ctx, *e.service)
	case e.spec != nil && e.spec.Launch.Container != nil:
		l, _ := e.launch()
		return e.workspace.docker.OnDemandUsage(ctx, l.User())
	}
	return nil, nil
}

// HasLog reports whether anything has been logged of the server.
func (e *Endpoint) HasLog() bool { return e.service != nil || disk.Exists(e.logPath) }

// Log calls f with the last lines of a server's log, and with follow with each new one until ctx ends.
func (e *Endpoint) Log(ctx context.Context, n int, follow bool, f func(line string)) error {
	if e.service != nil {
		return e.workspace.docker.Logs(ctx, *e.service, container.Reading{Lines: n, Follow: follow}, f)
	} else if follow {
		return logfile.Follow(ctx, e.logPath, n, f)
	}
	lines, err := logfile.Tail(e.logPath, n)
	for _, line := range lines {
		f(line)
	}
	return err
}
