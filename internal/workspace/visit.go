package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
)

// visitor is a connection to a server, with the means to hide that server's secrets.
type visitor struct {
	*probe.Client
	mask func(string) string
}

// visitFailure says why a visit failed. Its text is masked.
type visitFailure struct {
	state          HealthState
	kind           diag.Kind
	reason, advice string
	log            []string
}

func (f *visitFailure) err(e *Endpoint) error {
	return f.kind.Mark(diag.New(e.Name+": "+f.reason, f.detail()))
}

// detail returns the advice, and the end of the server's log.
func (f *visitFailure) detail() string {
	if len(f.log) == 0 {
		return f.advice
	}
	return strings.TrimSpace(f.advice + "\nThe end of its log:\n  " + strings.Join(f.log, "\n  "))
}

// visit connects to a server, calls f, and stops the server.
func (w *Workspace) visit(ctx context.Context, e *Endpoint, timeout time.Duration, f func(context.Context, *visitor) error) *visitFailure {
	advice := "If it is only slow, raise --timeout."
	if e.stored {
		advice = "If it is only slow, give it more time."
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, diag.New(fmt.Sprintf("no answer within %v", timeout), advice))
	defer cancel()
	dial, log, err := e.Open(ctx)
	defer func() { _ = log.Close() }()
	if err != nil {
		return explainFailure(cmp.Or(context.Cause(ctx), err), log.Mask)
	}
	c, err := probe.Connect(ctx, dial, w.options.Version)
	if err == nil {
		err = f(ctx, &visitor{c, log.MaskKnown})
		_ = c.Close() // The answer is in, however the server ends.
	}
	if err == nil {
		return nil
	}
	failed := explainFailure(err, log.Mask)
	if _, ours := errors.AsType[mistake](err); !ours && !errors.Is(ctx.Err(), context.Canceled) {
		failed.log = withoutFrames(log.Recent(20 * logLines))
	}
	return failed
}

// withoutFrames returns the end of a log without the frames of stack traces, which in Node, Java and .NET push the cause out of it.
func withoutFrames(lines []string) []string {
	lines = slices.DeleteFunc(lines, func(line string) bool {
		line = strings.TrimPrefix(line, "| ")
		indented := strings.TrimLeft(line, " \t")
		return indented != line && strings.HasPrefix(indented, "at ")
	})
	return lines[max(0, len(lines)-logLines):]
}

// mistake is an error in what the user asked of a server, on which its log has nothing to say.
type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

func explainFailure(err error, mask func(string) string) *visitFailure {
	var diags diag.List
	diags.Add(err)
	var reasons, advice []string
	for _, d := range diags {
		reasons, advice = append(reasons, d.Summary), append(advice, d.Detail)
	}
	failed := &visitFailure{state: HealthError, kind: diag.KindOf(err), reason: mask(strings.Join(reasons, "; ")), advice: mask(strings.TrimSpace(strings.Join(slices.Compact(advice), "\n")))}
	if probe.Code(err) == mcp.CodeNeedsLogin {
		failed.state = HealthNeedsLogin
		failed.reason, failed.advice, _ = strings.Cut(failed.reason, ". ") // A JSON-RPC error has one text for both.
	}
	return failed
}
