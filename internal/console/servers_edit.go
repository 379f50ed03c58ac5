package console

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

type addServerInput struct{ Body NewServerRequest }

type configureServerInput struct {
	ServerPath
	Body ServerConfigUpdate
}

type switchServerInput struct {
	ServerPath
	Personal bool `query:"personal" doc:"Only for this user, by an override in mcpform.local.hcl"`
}

// editServers makes an edit of the HCL, in its turn. The answer lists the servers that it added, or else ids.
func (s *Server) editServers(ctx context.Context, edit func() (*workspace.Edited, error), ids ...string) (*ServerEdit, error) {
	s.snapshots.editing.Lock()
	defer s.snapshots.editing.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	edited, err := edit()
	if errors.As(err, &config.StaleError{}) || errors.As(err, &workspace.TakenError{}) {
		return nil, fail(codeConflict, err)
	} else if err != nil {
		return nil, err
	}
	out := &ServerEdit{IDs: append([]string{}, ids...), Files: edited.Files, Problems: problemsOf(edited.Diagnostics)}
	for _, written := range edited.Servers {
		out.IDs = append(out.IDs, serverID(written.Scope, written.Name))
	}
	out.Credentials = convertList(edited.Credentials, func(r workspace.Replaced) ServerCredential {
		return ServerCredential{r.Server, r.Field, r.Secret, r.Variable, r.Stored}
	})
	return out, nil
}

// declaredServer returns a server that the HCL declares. Unless shared will do, its block has to be its own.
func (s *Server) declaredServer(id string, shared bool) (*workspace.Overviewed, error) {
	now, i, err := s.findServer(id)
	if err != nil {
		return nil, err
	}
	switch server := now.Servers[i]; {
	case server.Declared == nil && now.rows[i].Managed && now.Diagnostics.Failed():
		return nil, errorsOf(now.Diagnostics)
	case server.Declared == nil && now.rows[i].Managed:
		return nil, fail(codeConflict, diag.New(fmt.Sprintf("server %q is no longer declared", server.Name), "Apply the plan, which takes it out of the clients' files."))
	case server.Declared == nil:
		return nil, fail(codeConflict, diag.New(fmt.Sprintf("server %q is not managed here", server.Name), "Import it first, so that the HCL declares it."))
	case !shared && server.Declared.Fixed() != "":
		return nil, diag.At(server.Declared.At(""), fmt.Sprintf("server %q cannot be changed from here", server.Name), server.Declared.Fixed()+" Edit it by hand.")
	default:
		return server, nil
	}
}

func (s *Server) addServer(ctx context.Context, w *workspace.Workspace, in *addServerInput) (*Reply[*ServerEdit], error) {
	b := in.Body
	d := workspace.Described{
		Name: b.Name, Description: b.Description, Command: b.Command, Args: b.Args, URL: b.URL, SSE: b.Transport == "sse", Image: b.Image, JSON: b.JSON,
		Env: convertMap(b.Env, asWord), Headers: convertMap(b.Headers, asWord),
	}
	if b.Scope != "" {
		d.Scopes = []schema.Scope{schema.Scope(b.Scope)}
	}
	if len(b.Clients) > 0 {
		d.Clients = b.Clients
	}
	return reply(s.editServers(ctx, func() (*workspace.Edited, error) { return w.Declare(d) }))
}

func (s *Server) configureServer(ctx context.Context, w *workspace.Workspace, in *configureServerInput) (*Reply[*ServerEdit], error) {
	server, err := s.declaredServer(in.ID, false)
	if err != nil {
		return nil, err
	}
	changes := convertList(in.Body.Changes, func(c SettingChange) config.Change {
		value := config.FieldValue{Value: (*config.Word)(c.Value), List: convertList(c.List, asWord), Map: convertMap(c.Map, asWord)}
		return config.Change{Path: c.Path, Key: c.Key, Unset: c.Unset, FieldValue: value}
	})
	var now *config.Server
	out, err := s.editServers(ctx, func() (edited *workspace.Edited, err error) {
		edited, now, err = w.Configure(server.Scope, server.Name, in.Body.Revision, changes)
		return edited, err
	})
	if err == nil {
		out.IDs, out.Revision = []string{serverID(now.Scope, now.Gist().Name)}, now.Revision()
	}
	return reply(out, err)
}

func (s *Server) removeServer(ctx context.Context, w *workspace.Workspace, in *ServerPath) (*Reply[*ServerEdit], error) {
	server, err := s.declaredServer(in.ID, false)
	if err != nil {
		return nil, err
	}
	return reply(s.editServers(ctx, func() (*workspace.Edited, error) { return w.Remove(server.Name, []schema.Scope{server.Scope}) }, in.ID))
}

func (s *Server) switchServer(kind, message string) func(context.Context, *switchServerInput) (*Started, error) {
	return func(ctx context.Context, in *switchServerInput) (*Started, error) {
		server, err := s.declaredServer(in.ID, in.Personal)
		if err != nil {
			return nil, err
		}
		return s.start(ctx, task{kind, "server", in.ID, message + server.Name, time.Second}, func(ctx context.Context, w *workspace.Workspace, _ *job) (any, error) {
			return s.editServers(ctx, func() (*workspace.Edited, error) {
				return w.SetEnabled(server.Name, []schema.Scope{server.Scope}, kind == "enable", in.Personal)
			}, in.ID)
		})
	}
}

func (s *Server) operateServer(operation workspace.Operation, message string) func(context.Context, *ServerPath) (*Started, error) {
	return func(ctx context.Context, in *ServerPath) (*Started, error) {
		now, i, err := s.findServer(in.ID)
		if err != nil {
			return nil, err
		}
		server := now.Servers[i]
		if !server.Service {
			return nil, fail(codeConflict, diag.New(fmt.Sprintf("server %q is no service, so there is nothing to %s", server.Name, operation),
				"Its clients start it or connect to it themselves. To keep it from them, disable it. To see whether it works, test it."))
		} else if server.State == "" {
			return nil, fail(codeConflict, diag.New(fmt.Sprintf("service %q has not been applied yet", server.Name), "Apply the plan first."))
		}
		return s.start(ctx, task{string(operation), "server", in.ID, message + server.Name, 5 * time.Second}, func(_ context.Context, w *workspace.Workspace, _ *job) (any, error) {
			defer s.snapshots.expire()
			_, err := w.Operate(operation, server.Name, []schema.Scope{server.Scope})
			return map[string]string{"id": in.ID, "status": map[workspace.Operation]string{workspace.Start: statusRunning, workspace.Stop: statusStopped}[operation]}, err
		})
	}
}
