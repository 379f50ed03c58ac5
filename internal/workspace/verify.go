package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/toolpin"
	"github.com/mcpform/mcpform/schema"
)

// VerdictState says how a server compares with its pin.
type VerdictState string

// The states of a verdict.
const (
	VerdictUnchanged VerdictState = "unchanged"
	VerdictChanged   VerdictState = "changed"
	// VerdictSkipped is for a server that has no pin and needs none.
	VerdictSkipped VerdictState = "skipped"
	VerdictError   VerdictState = "error"
)

// Verdict is the result of verifying one server. Everything in it may be shown.
type Verdict struct {
	Name    string           `json:"name"`
	Scope   schema.Scope     `json:"scope"`
	State   VerdictState     `json:"state"`
	Tools   int              `json:"tools"`
	Changes []toolpin.Change `json:"changes"`
	// Reason says why the server was not compared, and Advice what to do about it.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`
}

// Verification is the verdicts on some servers.
type Verification struct {
	FormatVersion int        `json:"format_version"`
	Servers       []*Verdict `json:"servers"`
}

// Verify compares the tools and instructions of all declared servers, or the named ones, with their pins.
func (w *Workspace) Verify(ctx context.Context, r Request, names []string, how Starting) (*Verification, error) {
	survey, desired, pins, err := w.loadPinned(r)
	if err != nil {
		return nil, err
	}
	report := &Verification{FormatVersion: plan.FormatVersion}
	var servers []*config.Server
	var started []*Verdict
	var known []string
	for _, server := range desired.Servers {
		if server.Launch == nil {
			continue
		} else if known = append(known, server.Name); len(names) > 0 && !slices.Contains(names, server.Name) {
			continue
		}
		v := &Verdict{Name: server.Name, Scope: server.Scope, State: VerdictSkipped, Changes: []toolpin.Change{}}
		report.Servers = append(report.Servers, v)
		if stored := pins.Get(record.Tools, server); toolpin.Read(stored) != nil {
			servers, started = append(servers, server), append(started, v)
		} else if v.Reason = "its tools are not pinned"; stored != nil || server.PinTools || len(names) > 0 {
			v.State, v.Advice = VerdictError, fmt.Sprintf("Run %s --tools.", w.Command("lock"))
		}
	}
	if err := diag.Unknown(names, known, "no enabled server %q is declared here"); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(report.Servers, func(v *Verdict) bool { return v.State != VerdictSkipped }) && len(servers) == 0 {
		return nil, diag.New("no server has its tools pinned, so there is nothing to verify", fmt.Sprintf("Run %s --tools.", w.Command("lock")))
	}
	offers, err := w.offers(ctx, survey, desired, servers, how)
	if err != nil {
		return nil, err
	}
	for i, o := range offers {
		v := started[i]
		if o.failed != nil {
			v.State, v.Reason, v.Advice = VerdictError, o.failed.reason, o.failed.detail()
			continue
		}
		v.State, v.Tools, v.Changes = VerdictUnchanged, len(o.Tools), o.since(toolpin.Read(pins.Get(record.Tools, servers[i])))
		if len(v.Changes) > 0 {
			v.State = VerdictChanged
		}
	}
	return report, nil
}
