package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/workspace"
)

// Inspection is what a server showed when the console last connected to it. After a failure, the lists are the earlier ones.
type Inspection struct {
	State         string           `json:"state" doc:"active, disabled, invalid, needs-login or error; unknown until it has been inspected"`
	Reason        string           `json:"reason,omitempty"`
	Advice        string           `json:"advice,omitempty"`
	StartupMS     int64            `json:"startupMs"`
	Protocol      string           `json:"protocol,omitempty"`
	ServerName    string           `json:"serverName,omitempty"`
	ServerVersion string           `json:"serverVersion,omitempty"`
	Tokens        int              `json:"tokens" doc:"The context that its instructions and enabled tools cost"`
	Tools         []InspectedTool  `json:"tools"`
	Resources     []InspectedOffer `json:"resources" doc:"With the templates"`
	Prompts       []InspectedOffer `json:"prompts"`
	Problems      []string         `json:"problems,omitempty" doc:"Lists that it could not give"`
	CheckedAt     time.Time        `json:"checkedAt,omitzero" required:"false"`
}

// InspectedTool is a tool that a server has.
type InspectedTool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	Tokens      int             `json:"tokens"`
	Enabled     bool            `json:"enabled" doc:"The server's tools filter lets it through"`
}

// InspectedOffer is a resource or a prompt.
type InspectedOffer struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	URI         string   `json:"uri,omitempty"`
	MIMEType    string   `json:"mimeType,omitempty"`
	Arguments   []string `json:"arguments,omitempty"`
}

// Connecting is what a request that starts a server may say.
type Connecting struct {
	Trust   bool `json:"trust,omitempty" doc:"Go on this once with an entry that the user has not accepted"`
	Timeout int  `json:"timeout,omitempty" minimum:"1" maximum:"3600" doc:"In seconds. The default is 120."`
}

func (c Connecting) timeout() time.Duration {
	return time.Duration(cmp.Or(c.Timeout, 120)) * time.Second
}

type inspectInput struct {
	ServerPath
	Body *Connecting
}

func (s *Server) tryRoutes() {
	route(s, "POST /servers/{id}/inspect", "inspectServer", "Connect once, for a server's health, tools, resources and prompts", with(s, s.inspect))
	route(s, "GET /servers/{id}/inspection", "getInspection", "Show what the last inspection found", s.getInspection)
	route(s, "POST /servers/{id}/test", "testServer", "Call a tool", with(s, s.test))
	route(s, "GET /servers/{id}/test-history", "listTests", "List the calls of a server's tools, from the newest", s.listTests)
	route(s, "GET /servers/{id}/test-history/{call}", "getTest", "Show a call, with its output however large", s.getTest)
	route(s, "GET /servers/{id}/logs", "listLogs", "List the stored lines of a server's log, from the oldest", s.listLogs)
	stream(s, "GET /servers/{id}/logs/stream", "streamLogs", "Follow a server's log", s.streamLogs)
	route(s, "GET /servers/{id}/metrics", "getMetrics", "Measure what runs of a server", s.getMetrics)
}

// lastSeen returns the last inspection of a server by this console, which is not to be changed, or nil.
func (s *Server) lastSeen(id string) *Inspection {
	seen, _ := s.seen.Load(id)
	last, _ := seen.(*Inspection)
	return last
}

// missing gives an unknown server its status.
func missing(id string, err error) error {
	if errors.Is(err, workspace.ErrNoSuchServer) {
		return fail(codeNotFound, diag.New(fmt.Sprintf("there is no server %.100q", id), "It may have been renamed or removed."))
	}
	return err
}

// trustShown is trust that does not reach further than the entries that were last shown for a server,
// since a pull can change them while the user thinks.
func (s *Server) trustShown(id string, given bool) func([]engine.Launch) error {
	return func(unseen []engine.Launch) error {
		earlier, shown := s.shown.LoadAndDelete(id)
		err := trust(given && (!shown || reflect.DeepEqual(earlier, unseen)))(unseen)
		if err != nil {
			s.shown.Store(id, unseen)
		}
		return err
	}
}

// connect starts a job that uses a server. What the user has not accepted is refused first.
func (s *Server) connect(ctx context.Context, w *workspace.Workspace, id, message string, c Connecting,
	use func(context.Context, *workspace.Workspace, *job, *workspace.Endpoint) (any, error),
) (*Started, error) {
	scope, name, err := parseID(id)
	if err == nil {
		_, err = w.Reach(workspace.Request{}, scope, name, s.trustShown(id, c.Trust))
	}
	if err != nil {
		return nil, missing(id, err)
	}
	return s.start(ctx, task{"test", "server", id, message + " " + name, 2 * time.Second}, func(ctx context.Context, w *workspace.Workspace, j *job) (any, error) {
		e, err := w.Reach(workspace.Request{}, scope, name, s.trustShown(id, c.Trust))
		if err != nil {
			return nil, missing(id, err)
		}
		return use(ctx, w, j, e)
	})
}

func (s *Server) inspect(ctx context.Context, w *workspace.Workspace, in *inspectInput) (*Started, error) {
	c := *cmp.Or(in.Body, &Connecting{})
	return s.connect(ctx, w, in.ID, "Connecting to", c, func(ctx context.Context, w *workspace.Workspace, _ *job, e *workspace.Endpoint) (any, error) {
		found := w.Inspect(ctx, e, c.timeout())
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		seen, err := inspectionOf(found), found.Err()
		if last := s.lastSeen(in.ID); err != nil && last != nil {
			seen.Tools, seen.Resources, seen.Prompts = last.Tools, last.Resources, last.Prompts
		}
		s.seen.Store(in.ID, seen)
		return seen, err
	})
}

func (s *Server) getInspection(_ context.Context, in *ServerPath) (*Reply[*Inspection], error) {
	_, _, err := parseID(in.ID)
	return reply(cmp.Or(s.lastSeen(in.ID), &Inspection{State: "unknown", Tools: []InspectedTool{}, Resources: offersOf(nil), Prompts: offersOf(nil)}), err)
}

func inspectionOf(found *workspace.Inspection) *Inspection {
	h := found.Health
	seen := &Inspection{
		State: string(h.State), Reason: h.Reason, Advice: strings.TrimSpace(h.Advice), StartupMS: h.StartupMS, Protocol: h.Protocol,
		ServerName: h.ServerName, ServerVersion: h.ServerVersion, Tokens: h.Tokens, Problems: found.Problems, CheckedAt: time.Now().UTC(),
		Tools: []InspectedTool{}, Resources: append(offersOf(found.Resources), offersOf(found.Templates)...), Prompts: offersOf(found.Prompts),
	}
	for _, t := range found.Tools {
		d := t.Definition
		seen.Tools = append(seen.Tools, InspectedTool{mcp.TextAt(d, "name"), mcp.TextAt(d, "title"), mcp.TextAt(d, "description"), mcp.Field(d, "inputSchema"), t.Tokens, t.Allowed})
	}
	return seen
}

func offersOf(items []json.RawMessage) []InspectedOffer {
	offers := make([]InspectedOffer, len(items))
	for i, item := range items {
		offers[i] = InspectedOffer{mcp.TextAt(item, "name"), mcp.TextAt(item, "description"), cmp.Or(mcp.TextAt(item, "uri"), mcp.TextAt(item, "uriTemplate")), mcp.TextAt(item, "mimeType"), nil}
		for _, argument := range mcp.ItemsAt(item, "arguments") {
			offers[i].Arguments = append(offers[i].Arguments, mcp.TextAt(argument, "name"))
		}
	}
	return offers
}
