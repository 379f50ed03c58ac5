package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
)

// Inspection is what one connection shows of a server. The JSON is the server's own, but for masked secrets.
type Inspection struct {
	// Health counts only the tools that are allowed.
	Health                        *Health
	Instructions                  string
	Tools                         []InspectedTool
	Resources, Templates, Prompts []json.RawMessage
	// Problems names the lists that the server offers and could not give.
	Problems []string
}

// Err says why the server could not be inspected, or returns nil.
func (in *Inspection) Err() error {
	h := in.Health
	if h.State == HealthActive {
		return nil
	}
	return h.kind.Mark(diag.New(h.Name+": "+h.Reason, (&visitFailure{advice: h.Advice, log: h.Log}).detail()))
}

// InspectedTool is a tool that a server has, whether or not its clients get it.
type InspectedTool struct {
	Definition json.RawMessage
	Allowed    bool
	Tokens     int
}

// Inspect connects once to an endpoint from Reach, past its filter of tools. A server that fails says so in its health.
func (w *Workspace) Inspect(ctx context.Context, e *Endpoint, timeout time.Duration) *Inspection {
	if failed := e.idleService(ctx); failed != nil {
		return &Inspection{Health: (&Health{Name: e.Name, Scope: e.Scope}).fail(failed)}
	}
	var only []string
	if e.spec != nil {
		only, e.spec.Tools, e.spec.ToolPins = e.spec.Tools, nil, ""
	}
	in := &Inspection{}
	var allowed []json.RawMessage
	in.Health = w.examine(ctx, e, timeout, func(ctx context.Context, s *visitor, tools []json.RawMessage) {
		in.Instructions = e.hide(s.Instructions)
		for _, tool := range tools {
			t := InspectedTool{maskJSON(tool, e.hide), only == nil || slices.Contains(only, mcp.TextAt(tool, "name")), estimateTokens("", []json.RawMessage{tool})}
			if in.Tools = append(in.Tools, t); t.Allowed {
				allowed = append(allowed, tool)
			}
		}
		list := func(what string, fetch func(context.Context) ([]json.RawMessage, error)) []json.RawMessage {
			items, err := fetch(ctx)
			if err != nil {
				in.Problems = append(in.Problems, e.hide(fmt.Sprintf("cannot list its %s: %v", what, err)))
			}
			for i, item := range items {
				items[i] = maskJSON(item, e.hide)
			}
			return items
		}
		in.Resources, in.Templates, in.Prompts = list("resources", s.Resources), list("resource templates", s.Templates), list("prompts", s.Prompts)
	})
	in.Health.Tools, in.Health.Tokens = len(allowed), estimateTokens(in.Instructions, allowed)
	return in
}

// idleService says why a declared service cannot be reached, or returns nil.
func (e *Endpoint) idleService(ctx context.Context) *visitFailure {
	if e.declared == nil || e.Gateway != nil {
		return nil
	}
	return unreachable(ctx, &config.Server{Launch: e.declared}, e)
}

// Tested is a call of a tool. Everything in it may be shown and stored.
type Tested struct {
	Input json.RawMessage
	// Output is nil if there is no result, and Err then says why.
	Output json.RawMessage
	Err    error
	// Took is the time of the call alone, or without a result that of the whole attempt.
	Took time.Duration
}

// Test calls a tool of an endpoint from Reach with a JSON object. When it returns, a server that it started has stopped.
func (w *Workspace) Test(ctx context.Context, e *Endpoint, timeout time.Duration, tool string, input json.RawMessage) (t Tested) {
	e.hidden = credentialsIn(input)
	unopened := logfile.Discard()
	unopened.Hide(e.hidden...)
	e.hide = unopened.Mask

	began := time.Now()
	parsed, err := probe.ParseInput(string(input), nil)
	if t.Err = err; err == nil {
		if failed := e.idleService(ctx); failed != nil {
			t.Err = failed.err(e)
		} else {
			t.Output, t.Err = w.try(ctx, Trial{[]*Endpoint{e}, timeout}, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
				arguments, err := s.arguments(ctx, tool, parsed)
				if err != nil {
					return nil, err
				}
				called := time.Now()
				result, err := s.Call(ctx, tool, arguments)
				t.Took = time.Since(called)
				return maskJSON(result, e.hide), err
			})
		}
	}
	if t.Took == 0 {
		t.Took = time.Since(began)
	}
	t.Input, t.Output = maskJSON(input, e.hide), shorten(t.Output)
	return t
}

// credentialsIn returns the strings of a JSON value that look like secrets, by themselves or by their keys.
func credentialsIn(value json.RawMessage) (found []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return found
		}
		if kind, read := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && (kind != '{' || read%2 == 0) {
			found = append(found, new(mask.Masker).Credentials(mask.Text{Name: decoder.StackPointer().LastToken(), Value: token.String()})...)
		}
	}
}
