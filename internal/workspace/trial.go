package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
)

// Trial is one use of one server.
type Trial struct {
	// Endpoints are those of one name. The first is used.
	Endpoints []*Endpoint
	Timeout   time.Duration
}

// try asks a server for something, and masks the answer or the error.
func (w *Workspace) try(ctx context.Context, t Trial, f func(context.Context, *visitor) (json.RawMessage, error)) (result json.RawMessage, err error) {
	e := t.Endpoints[0]
	if !e.loads() {
		return nil, diag.New(strings.TrimSuffix(fmt.Sprintf("the server %q is %s: %s", e.Name, e.State, e.Reason), ": "), "mcpform explain "+e.Name+" shows its entry.")
	}
	failed := w.visit(ctx, e, t.Timeout, func(ctx context.Context, s *visitor) error {
		raw, err := f(ctx, s)
		result = maskJSON(raw, s.mask)
		return err
	})
	if failed == nil {
		return result, nil
	}
	return nil, failed.err(e)
}

// offerList is a list that a server may have, under the key that the protocol gives it.
type offerList struct {
	key   string
	fetch func(*probe.Client, context.Context) ([]json.RawMessage, error)
}

// lists returns an object that holds all pages of some lists.
func (w *Workspace) lists(ctx context.Context, t Trial, lists ...offerList) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		var members [][]byte
		for _, list := range lists {
			items, err := list.fetch(s.Client, ctx)
			if err != nil {
				return nil, err
			}
			raw := make([][]byte, len(items))
			for i, item := range items {
				raw[i] = item
			}
			members = append(members, fmt.Appendf(nil, "%q:%s", list.key, mcp.Array(raw)))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
	})
}

// Tools returns {"tools": […]}. Here and below, the JSON is the server's own, but for masked secrets.
func (w *Workspace) Tools(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"tools", (*probe.Client).Tools})
}

// Resources returns {"resources": […], "resourceTemplates": […]}.
func (w *Workspace) Resources(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"resources", (*probe.Client).Resources}, offerList{"resourceTemplates", (*probe.Client).Templates})
}

// Prompts returns {"prompts": […]}.
func (w *Workspace) Prompts(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"prompts", (*probe.Client).Prompts})
}

// Call returns the result of a tool. One that has isError is still a result.
func (w *Workspace) Call(ctx context.Context, t Trial, name string, input probe.Input) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		arguments, err := s.arguments(ctx, name, input)
		if err != nil {
			return nil, err
		}
		return s.Call(ctx, name, arguments)
	})
}

// arguments looks a tool up, and types the input by its schema.
func (s *visitor) arguments(ctx context.Context, name string, input probe.Input) (json.RawMessage, error) {
	tools, err := s.Tools(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = mcp.TextAt(tool, "name")
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, mistake{diag.New(fmt.Sprintf("there is no tool %q", name), diag.Suggest(name, names))}
	}
	arguments, err := input.Arguments(tools[i])
	if err != nil {
		return nil, mistake{err}
	}
	return arguments, nil
}

// Read returns the result of reading a resource.
func (w *Workspace) Read(ctx context.Context, t Trial, uri string) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		if !s.Offers("resources") {
			return nil, mistake{errors.New("the server offers no resources")}
		}
		return s.Read(ctx, uri)
	})
}
