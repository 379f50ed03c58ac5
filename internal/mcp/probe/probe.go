// Package probe is a small MCP client for both generations of the protocol. It keeps a server's JSON as it is.
package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Info is what a server says of itself.
type Info struct {
	// Protocol is the revision in use.
	Protocol                    string
	Name, Version, Instructions string
	Capabilities                json.RawMessage
}

// Client is an open connection to a server. It is safe for concurrent use.
// When a context ends, its methods return the context's cause.
type Client struct {
	Info
	// Startup is the time from the dial that succeeded to the end of the opening.
	Startup time.Duration

	conn   *conn
	self   map[string]string
	modern bool
}

// ErrInputRequired is the error for a result that asks the client a question.
var ErrInputRequired = errors.New("the server needs an answer from a user or a model to go on (input_required), which mcpform cannot give; use a client for this")

// Close ends the connection, and the server if it was started for it.
func (c *Client) Close() error { return c.conn.close() }

// Offers reports whether the server advertises a capability, such as "tools".
func (c *Client) Offers(capability string) bool {
	value := string(mcp.Field(c.Capabilities, capability))
	return value != "" && value != "null" && value != "false"
}

// Request sends any request, and returns its result. A server's refusal is an *Error.
func (c *Client) Request(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	all := map[string]any{}
	if maps.Copy(all, params); c.modern {
		all["_meta"] = c.meta()
	}
	result, err := c.conn.call(ctx, method, all)
	if mcp.TextAt(result, "resultType") == "input_required" {
		return nil, ErrInputRequired
	}
	return result, err
}

// Call calls a tool with a JSON object, or nil. A tool that fails says so in its result, with isError.
// Over HTTP, list the tools first: a modern server may want arguments repeated in headers, as their schemas say.
func (c *Client) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if arguments == nil {
		arguments = json.RawMessage("{}")
	}
	return c.Request(ctx, "tools/call", map[string]any{"name": tool, "arguments": arguments})
}

// Read reads a resource.
func (c *Client) Read(ctx context.Context, uri string) (json.RawMessage, error) {
	return c.Request(ctx, "resources/read", map[string]any{"uri": uri})
}

// Tools returns every tool. Like the other lists, it is empty if the server does not advertise it.
func (c *Client) Tools(ctx context.Context) ([]json.RawMessage, error) {
	return c.list(ctx, "tools", "tools/list", "tools")
}

// Prompts returns every prompt.
func (c *Client) Prompts(ctx context.Context) ([]json.RawMessage, error) {
	return c.list(ctx, "prompts", "prompts/list", "prompts")
}

// Resources returns every resource.
func (c *Client) Resources(ctx context.Context) ([]json.RawMessage, error) {
	return c.list(ctx, "resources", "resources/list", "resources")
}

// Templates returns every resource template.
func (c *Client) Templates(ctx context.Context) ([]json.RawMessage, error) {
	templates, err := c.list(ctx, "resources", "resources/templates/list", "resourceTemplates")
	if Code(err) == mcp.CodeMethodNotFound {
		return []json.RawMessage{}, nil // They have no capability of their own, and many servers lack them.
	}
	return templates, err
}

// maxPages is the length of a list that is taken to have no end.
const maxPages = 10000

func (c *Client) list(ctx context.Context, capability, method, key string) ([]json.RawMessage, error) {
	all := []json.RawMessage{}
	if !c.Offers(capability) {
		return all, nil
	}
	params, seen, size := map[string]any{}, map[string]bool{}, 0
	for {
		result, err := c.Request(ctx, method, params)
		if err != nil {
			return nil, err
		}
		var page []json.RawMessage
		if json.Unmarshal(mcp.Field(result, key), &page) != nil {
			return nil, fmt.Errorf("the server's answer to %s has no list of %s", method, key)
		}
		all, size = append(all, page...), size+len(result)
		cursor := mcp.Field(result, "nextCursor")
		switch {
		case size > mcp.MaxFrame:
			return nil, fmt.Errorf("the server's answer to %s is past the limit of %d MiB", method, mcp.MaxFrame>>20)
		case cursor == nil || string(cursor) == "null":
			return all, nil
		case seen[string(cursor)]:
			return nil, fmt.Errorf("the server's pages of %s go round in a loop", method)
		case len(seen)+1 == maxPages:
			return nil, fmt.Errorf("the server's answer to %s has not ended after %d pages", method, len(seen)+1)
		}
		params["cursor"], seen[string(cursor)] = cursor, true
	}
}
