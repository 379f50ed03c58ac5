package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

const (
	prefix = "/api/v1"
	// HealthPath answers 200 to anyone, once the console is ready.
	HealthPath = "/api/health"
	loginPath  = prefix + "/auth/login"
	maxBody    = 4 << 20
)

// Reply is an answer in JSON.
type Reply[T any] struct{ Body T }

// reply makes an answer of a function's results.
func reply[T any](body T, err error) (*Reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &Reply[T]{body}, nil
}

// operation describes a route, whose pattern is like "GET /servers/{id}".
func operation(pattern, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	area, _, _ := strings.Cut(path[1:], "/")
	return huma.Operation{
		Method: method, Path: prefix + path, OperationID: id, Summary: summary, Tags: []string{area},
		MaxBodyBytes: maxBody, BodyReadTimeout: time.Minute,
	}
}

// route adds a route under /api/v1, behind the login. Any error will do: see failure.
// One that answers with Started has the status 202; changes can set another, or a larger body.
func route[I, O any](s *Server, pattern, id, summary string, handler func(context.Context, *I) (*O, error), changes ...func(*huma.Operation)) {
	op := operation(pattern, id, summary)
	if _, isJob := any((*O)(nil)).(*Started); isJob {
		op.DefaultStatus = http.StatusAccepted
	}
	for _, change := range changes {
		change(&op)
	}
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, failure(err)
		}
		return out, nil
	})
}

// with opens the workspace for each request to a handler.
func with[I, O any](s *Server, handler func(context.Context, *workspace.Workspace, *I) (*O, error)) func(context.Context, *I) (*O, error) {
	return func(ctx context.Context, in *I) (*O, error) {
		w, err := s.open(ctx)
		if err != nil {
			return nil, err
		}
		defer w.Close()
		return handler(ctx, w, in)
	}
}

// ServerPath is embedded in the input of a route under /servers/{id}.
type ServerPath struct {
	ID string `path:"id" doc:"SCOPE:NAME" example:"project:github"`
}

// parseID splits a server's id.
func parseID(id string) (scope schema.Scope, name string, err error) {
	word, name, _ := strings.Cut(id, ":")
	if scope = schema.Scope(word); name == "" || !slices.Contains(schema.Scopes, scope) {
		return "", "", fail(codeNotFound, diag.New(fmt.Sprintf("there is no server %.100q", id), "An id is SCOPE:NAME, as in project:github."))
	}
	return scope, name, nil
}

func serverID(scope schema.Scope, name string) string { return string(scope) + ":" + name }

// adaptHuma sets the library's variables, which no other command should pay for.
var adaptHuma sync.Once

// Liveness is the answer of /api/health.
type Liveness struct {
	Status string `json:"status" enum:"ok"`
}

func (s *Server) routes() {
	adaptHuma.Do(func() { huma.NewError, huma.DefaultArrayNullable = libraryError, false })
	config := huma.DefaultConfig("mcpform console", s.options.Workspace.Version)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Transformers = []huma.Transformer{func(ctx huma.Context, _ string, body any) (any, error) {
		if e, ok := body.(*ErrorReply); ok {
			return e.stamped(ctx.Context()), nil
		}
		return body, nil
	}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	s.mux = http.NewServeMux()
	s.api = humago.New(s.mux, config)
	route(s, "GET /health", "getHealth", "Say that the console is ready", func(context.Context, *struct{}) (*Reply[Liveness], error) {
		return reply(Liveness{"ok"}, nil)
	}, public, func(op *huma.Operation) { op.Path = HealthPath })
	route(s, "GET /openapi.json", "getOpenAPI", "Describe this API", func(context.Context, *struct{}) (*Reply[any], error) {
		return reply[any](s.api.OpenAPI(), nil)
	})
	s.areas()
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, fail(codeNotFound, diag.New(fmt.Sprintf("there is no route %s %.200s", r.Method, r.URL.Path), "They are listed at "+prefix+"/openapi.json.")))
	})
}

// public says in the document that a route wants no login. serveHTTP decides that by itself.
func public(op *huma.Operation) { op.Security = []map[string][]string{{}} }

// OpenAPI returns the document that describes the API.
func OpenAPI(version string) (json.RawMessage, error) {
	s := &Server{options: Options{Workspace: workspace.Options{Version: version}}}
	s.routes()
	return json.MarshalIndent(s.api.OpenAPI(), "", "  ")
}
