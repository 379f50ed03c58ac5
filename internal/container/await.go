package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/internal/mcp/remote"
)

const (
	defaultStartTimeout = time.Minute
	// failureLines is how much of its log comes with a service that does not come up.
	failureLines = 10
)

// checkFree refuses a port on which something listens already, whose answers could pass for the service's.
func (w *work) checkFree(spec *launcher.Spec) error {
	if e, _ := w.endpoint(); !e.local() {
		return nil
	}
	port := spec.Launch.Container.Word("service.host_port")
	// Docker Desktop frees a port a moment after its container has stopped.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(loopback, port), time.Second)
		if err != nil {
			return nil //nolint:nilerr // Nothing listens.
		}
		_ = conn.Close()
	}
	return diag.New(fmt.Sprintf("cannot start server %q: port %s is taken", spec.Name, port), portAdvice)
}

// await returns once a service answers MCP. It gives up as soon as the container has ended.
func (w *work) await(ctx context.Context, id string, spec *launcher.Spec) error {
	c := spec.Launch.Container
	limit, err := time.ParseDuration(c.Word("service.start_timeout"))
	if err != nil {
		limit = defaultStartTimeout
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	dial := func() (mcp.Transport, error) {
		return remote.Dial(remote.Options{URL: c.ServiceURL(), SSE: c.Word("service.transport") == "sse"})
	}
	var last error
	var given *container.Config
	for pause, restarts := 10*time.Millisecond, -1; waiting.Err() == nil; pause = min(2*pause, 250*time.Millisecond) {
		attempt, cancel := context.WithTimeout(waiting, 5*time.Second)
		answered, err := probe.Connect(attempt, dial, w.Version)
		switch cancel(); {
		case err == nil:
			_ = answered.Close()
			return nil
		case probe.Code(err) == mcp.CodeNeedsLogin:
			return nil
		case last == nil || waiting.Err() == nil:
			last = err
		}
		inspected, err := w.api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
		if err != nil {
			return diag.Docker.Mark(fmt.Errorf("the Docker engine failed while server %q was starting: %s", spec.Name, reason(err)))
		}
		found := inspected.Container
		if given = found.Config; restarts < 0 {
			restarts = found.RestartCount
		}
		if !runs(&found) || found.RestartCount > restarts {
			how := cmp.Or(exited(int64(found.State.ExitCode), c), errors.New("ended"))
			return w.notUp(ctx, id, spec, fmt.Sprintf("it %v", how), "")
		}
		time.Sleep(pause)
	}
	advice := fmt.Sprintf("It has to listen on 0.0.0.0:%s in the container. If it is only slow, raise start_timeout.", c.Word("service.port"))
	if e, _ := w.endpoint(); !e.local() {
		advice = fmt.Sprintf("The engine is on another machine, so port %s has to be forwarded from there, as with ssh -L.", c.Word("service.host_port"))
	}
	cause := "it was not asked"
	if given != nil { // The server's own words may hold what it was given.
		cause, _, _ = strings.Cut(w.Hider(spec, given.Cmd, given.Env)(last.Error()), "\n")
	}
	return w.notUp(ctx, id, spec, fmt.Sprintf("it did not answer MCP at %s within %v (%s)", c.ServiceURL(), limit, cause), advice)
}

func (w *work) notUp(ctx context.Context, id string, spec *launcher.Spec, why, advice string) error {
	var lines []string
	_ = w.log(ctx, w.api, id, spec, Reading{Lines: failureLines}, func(line string) { lines = append(lines, line) }) // The cause matters more.
	if lines != nil {
		advice += "\nThe end of its log:\n  " + strings.Join(lines, "\n  ")
	}
	return diag.Docker.Mark(diag.New(fmt.Sprintf("server %q did not come up: %s", spec.Name, why), strings.TrimSpace(advice)))
}
