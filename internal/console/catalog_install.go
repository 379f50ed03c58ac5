package console

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// CatalogInstall says how an entry becomes a server.
type CatalogInstall struct {
	Config     map[string]json.RawMessage `json:"config,omitempty" doc:"The inputs by key: a string, a number, a boolean, or an array of them. An empty string leaves one out. ${NAME} is a variable, and secret(\"NAME\") a secret that is stored already."`
	Name       string                     `json:"name,omitempty" maxLength:"200"`
	Via        string                     `json:"via,omitempty" doc:"The name of one of its ways. By default, the first that can be installed."`
	Scope      string                     `json:"scope,omitempty" enum:"project,local,user"`
	Clients    []string                   `json:"clients,omitempty"`
	SecretArgs bool                       `json:"secretArgs,omitempty" doc:"Let the entry put secrets in the server's arguments."`
}

type installRequest struct {
	CatalogPath
	Body *CatalogInstall
}

// installed is the result of the job. It names secrets, and holds nothing of the config.
type installed struct {
	ServerID    string    `json:"serverId"`
	Name        string    `json:"name"`
	File        string    `json:"file"`
	Stored      []string  `json:"stored"`
	Diagnostics diag.List `json:"diagnostics"`
}

func (s *Server) installCatalogEntry(ctx context.Context, in *installRequest) (*Started, error) {
	if in.Body == nil {
		in.Body = &CatalogInstall{}
	}
	r, err := in.Body.installing()
	if err != nil {
		return nil, err
	}
	t := task{kind: "install", target: "catalog", id: in.ID, message: "Installing " + in.ID, estimate: 2 * time.Second}
	return s.start(ctx, t, func(ctx context.Context, w *workspace.Workspace, j *job) (any, error) {
		j.step(0, 2, "Looking up "+in.ID)
		entry, err := w.Show(ctx, workspace.Catalogs{Only: in.Catalog}, in.ID)
		if err != nil {
			return nil, catalogFailure(err)
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		j.step(1, 2, "Writing the block")
		edited, err := w.Install(entry, r)
		if err != nil {
			problem := failure(err)
			problem.Problem.Details.Diagnostics = withoutFlags(problem.Problem.Details.Diagnostics)
			return nil, problem
		}
		server := edited.Servers[0]
		result := installed{serverID(server.Scope, server.Name), server.Name, server.File, []string{}, edited.Diagnostics}
		for _, credential := range edited.Credentials {
			if credential.Stored {
				result.Stored = append(result.Stored, credential.Secret)
			}
		}
		j.say("Added " + server.Name + " to " + server.File)
		return result, nil
	})
}

func (c *CatalogInstall) installing() (workspace.Installing, error) {
	r := workspace.Installing{Name: c.Name, Via: c.Via, SecretArgs: c.SecretArgs, Values: map[string][]string{}}
	if r.Clients = c.Clients; c.Scope != "" {
		r.Scopes = []schema.Scope{schema.Scope(c.Scope)}
	}
	for key, given := range c.Config {
		var values []json.RawMessage
		if json.Unmarshal(given, &values) != nil {
			values = []json.RawMessage{given}
		}
		r.Values[key] = []string{}
		for _, value := range values {
			// A number keeps its digits.
			text := string(value)
			switch value[0] {
			case '{', '[':
				return r, diag.New(fmt.Sprintf("config: %.100q is not a string, a number, a boolean or an array of them", key), "Name a nested setting by its whole key, as in database.host.")
			case '"', 'n':
				text = ""
				_ = json.Unmarshal(value, &text) // The body has been parsed.
			}
			r.Values[key] = append(r.Values[key], text)
		}
	}
	return r, nil
}
