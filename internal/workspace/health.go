package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/gateway"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/schema"
)

// HealthState says how a server fared when mcpform connected to it.
type HealthState string

// The states of health.
const (
	HealthActive     HealthState = "active"
	HealthDisabled   HealthState = "disabled"
	HealthInvalid    HealthState = "invalid"
	HealthNeedsLogin HealthState = "needs-login"
	HealthError      HealthState = "error"
)

// Health is the result of connecting to one server. Everything in it may be shown.
type Health struct {
	Name      string       `json:"name"`
	Scope     schema.Scope `json:"scope"`
	Clients   []string     `json:"clients"`
	Transport string       `json:"transport"`
	Summary   string       `json:"summary"`
	State     HealthState  `json:"state"`
	// Reason says why the server is not active, and Advice what to do about it.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Log is the end of what a server that failed has written.
	Log       []string `json:"log,omitempty"`
	StartupMS int64    `json:"startup_ms"`
	Protocol  string   `json:"protocol,omitempty"`
	// ServerName and ServerVersion are the server's own words.
	ServerName    string `json:"server_name,omitempty"`
	ServerVersion string `json:"server_version,omitempty"`
	Tools         int    `json:"tools"`
	// Tokens is a rough guess of the context that the tools and instructions take.
	Tokens int `json:"tokens"`
	// Container is nil unless the server runs in Docker.
	Container *container.Usage `json:"container,omitempty"`
	// Gateway is nil unless the server is one.
	Gateway *gateway.Service `json:"gateway,omitempty"`

	kind diag.Kind
}

// Unwell reports whether the server should work, and does not.
func (h *Health) Unwell() bool { return h.State != HealthActive && h.State != HealthDisabled }

func (h *Health) fail(f *visitFailure) *Health {
	h.State, h.Reason, h.Advice, h.Log, h.kind = f.state, f.reason, f.advice, f.log, f.kind
	return h
}

// HealthReport is the health of some servers.
type HealthReport struct {
	FormatVersion int       `json:"format_version"`
	Servers       []*Health `json:"servers"`
}

const (
	// BytesPerToken is the rule of thumb by which tokens are estimated.
	BytesPerToken = 4
	// logLines is how much of its log comes with a server's failure.
	logLines = 10
)

// Status connects to servers side by side, each for at most timeout. done, if not nil, is told the index of each
// that is over, from any goroutine. If ctx ends, Status returns its cause once every server has stopped.
func (w *Workspace) Status(ctx context.Context, endpoints []*Endpoint, timeout time.Duration, done func(int)) (*HealthReport, error) {
	report := &HealthReport{plan.FormatVersion, make([]*Health, len(endpoints))}
	if err := sideBySide(ctx, len(endpoints), func(i int) {
		if report.Servers[i] = w.health(ctx, endpoints[i], timeout); done != nil {
			done(i)
		}
	}); err != nil {
		return nil, err
	}
	return report, nil
}

// Unapplied names the servers of a report that are unwell, and whose entry an apply would update, by the command that does so.
// A configuration that cannot be planned has none. Docker's servers are left out, since an engine that hangs may be the fault.
func (w *Workspace) Unapplied(report *HealthReport) map[string][]string {
	unwell, names := map[identity]bool{}, map[string][]string{}
	for _, h := range report.Servers {
		if h.Unwell() {
			unwell[identity{h.Scope, h.Name}] = true
		}
	}
	if len(unwell) == 0 {
		return nil
	}
	for _, c := range w.configurations() {
		p, err := c.Plan(Request{Selection: engine.Selection{Skip: []string{"docker", "gateway"}}})
		if err != nil {
			continue
		}
		for _, change := range p.Changes {
			if command := c.Command("apply"); change.Action == plan.Update && unwell[identity{change.Scope, change.Server}] {
				names[command] = sortedSet(append(names[command], change.Server))
			}
		}
	}
	return names
}

func (w *Workspace) health(ctx context.Context, e *Endpoint, timeout time.Duration) *Health {
	return w.examine(ctx, e, timeout, func(context.Context, *visitor, []json.RawMessage) {})
}

// examine finds out a server's health, and while it is connected calls more with its tools.
func (w *Workspace) examine(ctx context.Context, e *Endpoint, timeout time.Duration, more func(context.Context, *visitor, []json.RawMessage)) *Health {
	h := &Health{Name: e.Name, Scope: e.Scope, Clients: e.Clients, Transport: e.Transport, Summary: e.Summary, State: HealthActive, Gateway: e.Gateway}
	if !e.loads() {
		if h.State, h.Reason = HealthDisabled, cmp.Or(e.Reason, string(e.State)); e.State == client.Invalid {
			h.State = HealthInvalid
		}
		return h
	}
	if err := e.lostLauncher(); err != nil {
		return h.fail(explainFailure(err, w.engine.Masker.Message))
	}
	failed := w.visit(ctx, e, timeout, func(ctx context.Context, s *visitor) error {
		h.StartupMS, h.Protocol, h.ServerName, h.ServerVersion = s.Startup.Milliseconds(), s.mask(s.Protocol), s.mask(s.Name), s.mask(s.Version)
		tools, err := s.Tools(ctx)
		h.Tools, h.Tokens = len(tools), estimateTokens(s.Instructions, tools)
		h.Container, _ = e.Usage(ctx) // The server works, whether or not it can be measured.
		if err == nil {
			more(ctx, s, tools)
		}
		return err
	})
	if failed == nil {
		return h
	}
	if h.fail(failed); e.service != nil && ctx.Err() == nil {
		h.explainService(ctx, e)
	}
	return h
}

// explainService adds what Docker knows of a service that failed.
func (h *Health) explainService(ctx context.Context, e *Endpoint) {
	usage, err := e.Usage(ctx)
	if err != nil {
		failed := explainFailure(err, e.workspace.engine.Masker.Message)
		h.Reason, h.Advice, h.kind = failed.reason, failed.advice, failed.kind
		return
	}
	if h.Container, h.Log = usage, nil; usage.Running == 0 {
		h.Reason, h.Advice = "its container is "+usage.State, "Run mcpform start "+e.Name+"."
	}
	_ = e.Log(ctx, logLines, false, func(line string) { h.Log = append(h.Log, line) }) // One that is missing has none.
}

// estimateTokens counts what clients show to a model.
func estimateTokens(instructions string, tools []json.RawMessage) int {
	shown := bytes.NewBufferString(instructions)
	for _, tool := range tools {
		mcp.Members(tool, func(key string, value json.RawMessage) {
			if key == "name" || key == "description" || key == "inputSchema" {
				_ = json.Compact(shown, value) // It has been parsed before.
			}
		})
	}
	return (shown.Len() + BytesPerToken - 1) / BytesPerToken
}
