// Package launch starts a server, or connects to one, with its references resolved.
package launch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/container"

	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/toolpin"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/remote"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// defaultRestarts is how often the launcher restarts a server that does not say.
const defaultRestarts = 3

// Launch is a spec in its setting.
type Launch struct {
	*launcher.Spec
	// Secrets also has the folders, and the environment that the client gave.
	Secrets *secret.Resolver
	// Plain says that the spec stands for an entry which its client starts without the launcher.
	Plain bool
	// Sensitive holds the strings of the entry that come from sensitive variables, which the entry itself does not say.
	Sensitive []string
	// Dir is where the server starts if it has no cwd; "" is the current folder.
	Dir string
	// State is mcpform's private folder.
	State string
	Log   *logfile.Log
	// Docker runs the containers.
	Docker *container.Docker
	// Pinned is what the server is held to, if the spec says so.
	Pinned *toolpin.Set
	// Accepted, if set, is asked before the server gets a login.
	Accepted func() error
	// Unnamed says that the user knows the server only by its URL.
	Unnamed bool
	// Tap, unless it is nil, is the last that Serve puts in front of the server.
	Tap func(server mcp.Transport) mcp.Transport

	// Argv and URL are what was resolved, with the values of secrets. A container has neither.
	Argv  []string
	URL   string
	known map[string]string
}

// Dial resolves every reference, once, and returns how to reach the server with its tools limited.
func (l *Launch) Dial(ctx context.Context) (mcp.Dial, error) {
	dial, err := l.direct(ctx)
	return func() (mcp.Transport, error) { return l.limit(dial()) }, err
}

func (l *Launch) limit(server mcp.Transport, err error) (mcp.Transport, error) {
	if err == nil && l.ToolPins != "" {
		server = mcp.PinTools(server, l.pins())
	}
	if err == nil && l.Timeout > 0 {
		server = mcp.LimitCalls(server, l.Timeout)
	}
	if err == nil && l.Tools != nil {
		server = mcp.OnlyTools(server, l.Tools)
	}
	return server, err
}

// Serve relays between a client and the server until one of them, or ctx, ends. A program that crashes is restarted.
func (l *Launch) Serve(ctx context.Context, client mcp.Transport) error {
	dial, err := l.direct(ctx)
	if err != nil {
		return err
	}
	var server mcp.Transport
	if restarts := l.Launch.MaxRestarts; l.Launch.Transport != schema.Transport_STDIO {
		server, err = l.limit(dial()) // It reconnects by itself.
	} else {
		if restarts == nil {
			restarts = new(uint32(defaultRestarts))
		}
		server, err = l.limit(mcp.Supervise(dial, mcp.SuperviseOptions{MaxRestarts: int(*restarts), Log: l.Log.Printf}))
	}
	if err != nil {
		return err
	}
	if l.Tap != nil {
		server = l.Tap(server)
	}
	return mcp.RelayUntil(ctx, client, server)
}

func (l *Launch) direct(ctx context.Context) (mcp.Dial, error) {
	r, spec := &resolver{Launch: l, ctx: ctx}, l.Launch
	if spec.Transport != schema.Transport_STDIO {
		server := r.server()
		options := remote.Options{URL: server.URL, Headers: server.Headers, SSE: server.SSE, Login: l.Logins().Source(server, l.Accepted), Log: l.Log.Printf}
		l.URL = options.URL
		return func() (mcp.Transport, error) { return remote.Dial(options) }, r.problems.Err()
	}
	if spec.Container != nil {
		return l.onDemand(ctx)
	}
	started := process.Spec{
		Argv: []string{r.text("", spec.Command)}, Dir: l.Dir, Memory: int64(spec.Memory), Stderr: l.Log, Log: l.Log.Printf, State: filepath.Join(l.State, "processes"),
		Label: l.Log.Name(),
	}
	for i, arg := range spec.Args {
		started.Argv = append(started.Argv, r.text(started.Argv[i], arg))
	}
	l.Argv = started.Argv
	started.Env = slices.DeleteFunc(slices.Clone(l.Secrets.Environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return keptBack(name) || spec.Env[name] != nil
	})
	l.knowInherited(started.Env)
	declared := slices.Sorted(maps.Keys(spec.Env))
	for _, name := range declared {
		started.Env = append(started.Env, name+"="+r.text(name, spec.Env[name]))
	}
	if spec.Cwd != nil {
		started.Dir = r.paths(spec.Cwd)[0]
	}
	if started.Dir != "" && spec.Env["PWD"] == nil {
		started.Env = append(slices.DeleteFunc(started.Env, func(pair string) bool { return strings.HasPrefix(pair, "PWD=") }), "PWD="+started.Dir)
	}
	if spec.Sandbox != nil {
		started.Sandbox = &process.Sandbox{ReadWrite: r.paths(spec.Sandbox.ReadWrite...), ReadOnly: r.paths(spec.Sandbox.ReadOnly...), Declared: declared}
	}
	return func() (mcp.Transport, error) { return l.start(started) }, r.problems.Err()
}

// CheckPaths reports the folders that the server is to start in or reach, and that are not there.
func (l *Launch) CheckPaths(ctx context.Context) error {
	r, spec := &resolver{Launch: l, ctx: ctx}, l.Launch
	for _, text := range slices.Concat([]*schema.Text{spec.Cwd}, spec.Sandbox.GetReadWrite(), spec.Sandbox.GetReadOnly()) {
		if _, plain := text.Plain(); text != nil && plain {
			r.paths(text)
		}
	}
	return r.problems.Err()
}

// Search returns the declared PATH, as a variable, and the folder that the command is looked for from.
// It opens no secret, and reports false if it would have to, or a variable or folder is missing.
func (l *Launch) Search(ctx context.Context) (env []string, dir string, known bool) {
	r, spec := &resolver{Launch: l, ctx: ctx}, l.Launch
	if (&schema.Launch{Command: spec.Env["PATH"], Cwd: spec.Cwd}).Names(schema.Kind_SECRET) != nil {
		return nil, "", false
	}
	if dir = l.Dir; spec.Cwd != nil {
		dir = r.paths(spec.Cwd)[0]
	}
	if path := spec.Env["PATH"]; path != nil {
		env = []string{"PATH=" + r.text("PATH", path)}
	}
	return env, dir, !r.problems.Failed()
}

func (l *Launch) start(spec process.Spec) (mcp.Transport, error) {
	p, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	l.Log.Printf("started %s", filepath.Base(spec.Argv[0]))
	return l.stream(p.Stdout, p.Stdin, p.Stop, p.Wait), nil
}

// stream returns the transport of a server that has been started.
func (l *Launch) stream(stdout io.Reader, stdin io.Writer, stop func(), wait func() error) mcp.Transport {
	return mcp.NewStream(stdout, stdin, mcp.StreamOptions{
		Close: func() error { stop(); return nil }, CloseInterrupts: true,
		Ended: func() error {
			if err := wait(); err != nil {
				return fmt.Errorf("server %q %w", l.Name, err)
			}
			return nil
		},
		Noise: func(line []byte) { _, _ = l.Log.Write(append(slices.Clip(line), '\n')) },
	})
}
