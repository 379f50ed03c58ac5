package console

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// ConfigurationChoice is the input of a route that can serve either configuration, or is embedded in it.
type ConfigurationChoice struct {
	Global bool `query:"global" doc:"Take the user's global configuration."`
}

// ExportedFiles is a configuration without its secrets.
type ExportedFiles struct {
	Files map[string]string `json:"files" doc:"The texts by name, with (sensitive) for whatever may be a secret."`
}

// ImportRequest holds files, or a client's JSON. A body that has neither field is that JSON itself.
type ImportRequest struct {
	_       struct{}          `additionalProperties:"true"`
	Files   map[string]string `json:"files,omitempty" doc:"HCL by the file's name, as an export has it."`
	Replace []string          `json:"replace,omitempty" doc:"The files that may be replaced. If there are others, the answer is 409, with all of them in details.replaces."`
	JSON    string            `json:"json,omitempty" doc:"A client's JSON as text, which may have comments."`
	Name    string            `json:"name,omitempty" doc:"The name for a lone entry, or the one server to take."`
	Scope   schema.Scope      `json:"scope,omitempty" enum:"project,local,user" doc:"For the servers in a client's JSON."`
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *ImportRequest) UnmarshalJSON(data []byte) error {
	type fields ImportRequest
	err := json.Unmarshal(data, (*fields)(r))
	if r.Files == nil && r.JSON == "" {
		r.JSON = string(data)
	}
	return err
}

// ImportResult says what an import wrote.
type ImportResult struct {
	Files       []string             `json:"files,omitempty"`
	Servers     []workspace.Written  `json:"servers,omitempty"`
	Credentials []workspace.Replaced `json:"credentials,omitempty" doc:"The references that stand where credentials were."`
	Kept        map[string]string    `json:"kept,omitempty" doc:"Where each replaced file's copy is."`
	Diagnostics diag.List            `json:"diagnostics,omitempty"`
}

// UnmanagedEntry is a server in a client's file that no configuration manages.
type UnmanagedEntry struct {
	Name   string       `json:"name"`
	Scope  schema.Scope `json:"scope" enum:"project,local,user"`
	Client string       `json:"client"`
	File   string       `json:"file"`
}

// UnmanagedChoice says which of them to import.
type UnmanagedChoice struct {
	Names []string     `json:"names,omitempty" doc:"All, if left out."`
	Scope schema.Scope `json:"scope,omitempty" enum:"project,local,user"`
}

type importInput struct {
	ConfigurationChoice
	Body ImportRequest
}

func (s *Server) transferRoutes() {
	route(s, "GET /config/export", "exportConfig", "Give the configuration's files, without secret values", with(s, exportConfig))
	route(s, "POST /config/import", "importConfig", "Save files of HCL, or the servers in a client's JSON", with(s, importConfig),
		func(op *huma.Operation) { op.MaxBodyBytes = config.MaxBytes })
	route(s, "GET /config/unmanaged", "listUnmanaged", "List the clients' servers that no configuration manages", with(s, listUnmanaged))
	route(s, "POST /config/unmanaged/import", "importUnmanaged", "Write HCL for unmanaged servers, and take them over", with(s, importUnmanaged))
}

func exportConfig(_ context.Context, w *workspace.Workspace, in *ConfigurationChoice) (*Reply[ExportedFiles], error) {
	files, err := w.OrGlobal(in.Global).Export()
	return reply(ExportedFiles{files}, err)
}

func importConfig(_ context.Context, w *workspace.Workspace, in *importInput) (*Reply[ImportResult], error) {
	w, r := w.OrGlobal(in.Global), in.Body
	switch {
	case r.Files == nil:
		const from = "the JSON"
		if err := config.RefuseMasks(from, []byte(r.JSON)); err != nil {
			return nil, err
		}
		return describeImport(w.Import(workspace.Import{Selection: engine.Selection{Scopes: noneOrOne(r.Scope)}, Names: noneOrOne(r.Name), Data: []byte(r.JSON), From: from}))
	case r.JSON != "" || len(r.Files) == 0:
		return nil, diag.New("an import takes either some files or a client's JSON", `Send {"files": {"mcpform.hcl": "…"}}, or {"mcpServers": {…}}.`)
	}
	edited, kept, err := w.ImportFiles(r.Files, r.Replace)
	if asked, ok := errors.AsType[workspace.ReplaceError](err); ok {
		refusal := fail(codeConflict, diag.New(asked.Error(), `Send it again with those names in "replace". A copy of each is kept.`))
		refusal.Problem.Details.Replaces = asked.Names
		return nil, refusal
	}
	out, err := describeImport(edited, err)
	if err == nil {
		out.Body.Kept = kept
	}
	return out, err
}

func listUnmanaged(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[UnmanagedEntry]], error) {
	found, err := w.Importables()
	if err != nil {
		return nil, err
	}
	entries := make([]UnmanagedEntry, len(found))
	for i, entry := range found {
		entries[i] = UnmanagedEntry(entry)
	}
	return list(*in, entries, "name", "client", "file")
}

func importUnmanaged(_ context.Context, w *workspace.Workspace, in *struct{ Body UnmanagedChoice }) (*Reply[ImportResult], error) {
	return describeImport(w.Import(workspace.Import{Selection: engine.Selection{Scopes: noneOrOne(in.Body.Scope)}, Names: in.Body.Names}))
}

func describeImport(e *workspace.Edited, err error) (*Reply[ImportResult], error) {
	if err != nil {
		return nil, err
	}
	return reply(ImportResult{Files: e.Files, Servers: e.Servers, Credentials: e.Credentials, Diagnostics: e.Diagnostics}, nil)
}

func noneOrOne[S ~string](value S) []S {
	if value == "" {
		return nil
	}
	return []S{value}
}
