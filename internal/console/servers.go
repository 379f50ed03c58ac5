package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

func (s *Server) serverRoutes() {
	route(s, "GET /servers", "listServers", "List the declared and the unmanaged servers", s.listServers)
	route(s, "GET /servers/{id}", "getServer", "Show a server, with its configuration and what it offered when last seen", s.getServer)
	route(s, "GET /providers", "listProviders", "Describe the kinds of server, and their attributes", with(s, listProviders))
	route(s, "GET /clients", "listClients", "List the known clients", with(s, listClients))
	route(s, "POST /servers", "addServer", "Declare a server in the HCL", with(s, s.addServer), func(op *huma.Operation) { op.DefaultStatus = http.StatusCreated })
	route(s, "PUT /servers/{id}/config", "configureServer", "Change attributes of a server's block", with(s, s.configureServer))
	route(s, "DELETE /servers/{id}", "removeServer", "Take a server's block out of the HCL", with(s, s.removeServer))
	route(s, "POST /servers/{id}/start", "startServer", "Start a service as it was last applied", s.operateServer(workspace.Start, "Starting "))
	route(s, "POST /servers/{id}/stop", "stopServer", "Stop a service", s.operateServer(workspace.Stop, "Stopping "))
	route(s, "POST /servers/{id}/enable", "enableServer", "Switch a server on in the HCL", s.switchServer("enable", "Enabling "))
	route(s, "POST /servers/{id}/disable", "disableServer", "Switch a server off in the HCL", s.switchServer("disable", "Disabling "))
}

func (s *Server) listServers(_ context.Context, q *ListQuery) (*Reply[ServerList], error) {
	now, err := s.snapshot()
	if err != nil {
		return nil, err
	}
	page, err := list(*q, now.rows, "name", "description", "summary", "provider")
	if err != nil {
		return nil, err
	}
	return reply(ServerList{page.Body.Items, q.Page, q.Limit, page.Body.Total, now.totals, now.problems}, nil)
}

// findServer returns a server's index in the snapshot.
func (s *Server) findServer(id string) (*snapshot, int, error) {
	if _, _, err := parseID(id); err != nil {
		return nil, 0, err
	}
	now, err := s.snapshot()
	if err != nil {
		return nil, 0, err
	}
	i := slices.IndexFunc(now.rows, func(row *ServerSummary) bool { return row.ID == id })
	if i < 0 {
		why := diag.List{}
		why.Fail(diag.Position{}, fmt.Sprintf("there is no server %.100q", id), "It may have been renamed or removed, or its block may have a mistake.")
		return nil, 0, fail(codeNotFound, append(why, errorsOf(now.Diagnostics)...))
	}
	return now, i, nil
}

func errorsOf(diags diag.List) diag.List {
	errors := slices.DeleteFunc(slices.Clone(diags), func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	return errors[:min(len(errors), maxProblems)]
}

func (s *Server) getServer(_ context.Context, in *ServerPath) (*Reply[*ServerDetail], error) {
	now, i, err := s.findServer(in.ID)
	if err != nil {
		return nil, err
	}
	detail := detailOf(now.Servers[i], now.rows[i], now.seen[i])
	detail.Problems = problemsOf(slices.DeleteFunc(slices.Clone(now.Diagnostics), func(d diag.Diagnostic) bool {
		return d.Severity != diag.Error && !strings.Contains(d.Summary, strconv.Quote(detail.Name)) && (detail.Provider != "docker" || !strings.Contains(d.Summary, "Docker"))
	}))
	return reply(detail, nil)
}

func listProviders(_ context.Context, w *workspace.Workspace, _ *struct{}) (*Reply[ProviderList], error) {
	providers, err := w.Providers()
	if len(providers) == 0 { // A plugin that fails takes nothing from the others.
		return nil, err
	}
	return reply(ProviderList{convertList(providers, func(p *schema.Provider) ProviderSchema {
		return ProviderSchema{p.Name, p.Description, providerAttributes(p.Attributes, "")}
	}), providerAttributes(config.Common(), "")}, nil)
}

func providerAttributes(specs []*schema.Attribute, under string) []ProviderAttribute {
	attributes := []ProviderAttribute{}
	for _, a := range specs {
		attributes = append(attributes, ProviderAttribute{
			a.Name, under + a.Name, strings.ToLower(a.Type.String()), a.Description, a.Required, a.Choices, providerAttributes(a.Attributes, under+a.Name+"."),
		})
	}
	return attributes
}

func listClients(_ context.Context, w *workspace.Workspace, _ *struct{}) (*Reply[ClientList], error) {
	clients, err := w.Clients()
	return reply(ClientList{convertList(clients, func(c *engine.Presence) ClientInfo {
		info := ClientInfo{c.Name, c.Title, c.Found, c.Listed, []string{}}
		for _, scope := range schema.Scopes {
			if slices.ContainsFunc(c.Files, func(f engine.FileState) bool { return f.Scope == scope }) {
				info.Scopes = append(info.Scopes, string(scope))
			}
		}
		return info
	})}, err)
}
