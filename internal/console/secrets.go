package console

import (
	"context"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

// SecretInfo is all that is ever shown of a secret.
type SecretInfo struct {
	ID          string    `json:"id" doc:"SOURCE:NAME"`
	Name        string    `json:"name"`
	Type        string    `json:"type,omitempty" enum:"api_key,token,password,certificate"`
	Source      string    `json:"source" enum:"repository,global,missing,login,bw,op,dotenv,file" doc:"The first two are in the store. A missing one is used, and is not. The last four are references that the HCL has."`
	Link        string    `json:"link,omitempty" doc:"The reference that it stands for, if it has no value of its own."`
	NeedsGlobal bool      `json:"needsGlobal,omitempty" doc:"It is missing for a server of the global configuration, which sees only global secrets."`
	CreatedAt   time.Time `json:"createdAt,omitzero"`
	UpdatedAt   time.Time `json:"updatedAt,omitzero"`
	UsedBy      []string  `json:"usedBy" doc:"The names of servers."`
	Clients     []string  `json:"clients" doc:"The clients that start those."`
	Services    []string  `json:"services,omitempty" doc:"After a change, the services that have the old value until they are restarted."`
}

// SecretChange sets or replaces a secret. It has a value or a link.
type SecretChange struct {
	Name  string `json:"name" maxLength:"1000"`
	Value string `json:"value,omitempty" writeOnly:"true"`
	Link  string `json:"link,omitempty" doc:"A reference, such as bw://ITEM/FIELD, to resolve whenever a server starts."`
	Type  string `json:"type,omitempty" enum:"api_key,token,password,certificate" doc:"By default a guess."`
	Scope string `json:"scope,omitempty" enum:"repository,global" doc:"By default this repository, or global in the global configuration."`
}

// BitwardenItem names an item of the vault, and those of its fields that have a value.
type BitwardenItem struct {
	ID     string           `json:"id"`
	Name   string           `json:"name"`
	Fields []BitwardenField `json:"fields"`
}

// BitwardenField is a field's name, and what to link a secret to for it.
type BitwardenField struct {
	Name string `json:"name"`
	Link string `json:"link"`
}

type secretPath struct {
	ID string `path:"id" doc:"repository:NAME or global:NAME. A bare NAME is as POST takes it without a scope."`
}

func (s *Server) secretRoutes() {
	route(s, "GET /secrets", "listSecrets", "List the secrets, and who uses them", with(s, listSecrets))
	route(s, "POST /secrets", "setSecret", "Set, replace or link a secret", with(s, setSecret))
	route(s, "DELETE /secrets/{id}", "deleteSecret", "Delete a secret from the store", with(s, deleteSecret))
	route(s, "GET /secrets/bitwarden", "searchBitwarden", "Find Bitwarden items to link to", with(s, searchBitwarden))
	s.bareSlashes("DELETE /secrets/{first}/{rest...}", "/secrets/", "")
}

func secretInfo(s *workspace.Secret) SecretInfo {
	return SecretInfo{s.Source + ":" + s.Name, s.Name, s.Type, s.Source, s.Link, s.NeedsGlobal, s.Created.UTC(), s.Updated.UTC(), s.Servers, s.Clients, s.Services}
}

func listSecrets(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[SecretInfo]], error) {
	secrets, err := w.Secrets()
	if err != nil {
		return nil, fail(codeUnavailable, err)
	}
	items := make([]SecretInfo, len(secrets))
	for i, s := range secrets {
		items[i] = secretInfo(s)
	}
	return list(*in, items, "name", "type", "source", "link", "usedBy")
}

func setSecret(_ context.Context, w *workspace.Workspace, in *struct{ Body SecretChange }) (*Reply[SecretInfo], error) {
	c := in.Body
	owner, err := w.SecretOwner(c.Scope)
	if err != nil {
		return nil, err
	}
	defer owner.Close()
	s, err := owner.SetSecret(c.Name, c.Type, c.Value, c.Link)
	if err != nil {
		return nil, err
	}
	return reply(secretInfo(s), nil)
}

func deleteSecret(_ context.Context, w *workspace.Workspace, in *secretPath) (*Reply[SecretInfo], error) {
	scope, name, scoped := strings.Cut(in.ID, ":")
	if !scoped {
		scope, name = "", in.ID
	}
	owner, err := w.SecretOwner(scope)
	if err != nil {
		return nil, fail(codeNotFound, err)
	}
	defer owner.Close()
	s, err := owner.RemoveSecret(name)
	if err != nil {
		return nil, err
	}
	return reply(secretInfo(s), nil)
}

func searchBitwarden(ctx context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[BitwardenItem]], error) {
	if strings.TrimSpace(in.Search) == "" {
		return nil, diag.New("there is nothing to search for", "Give a part of the item's name as search.")
	}
	found, err := w.SearchBitwarden(ctx, in.Search)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fail(codeBitwarden, err)
	}
	items := make([]BitwardenItem, len(found))
	for i, item := range found {
		items[i] = BitwardenItem{item.ID, item.Name, []BitwardenField{}}
		for _, field := range item.Fields {
			items[i].Fields = append(items[i].Fields, BitwardenField{field, item.Reference(field)})
		}
	}
	in.Search = "" // Bitwarden has done that.
	return list(*in, items)
}
