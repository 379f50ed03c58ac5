package workspace

import (
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/schema"
)

const start = `
# Declare servers as below, or with mcpform add. Then run mcpform plan.
#
# server "stdio" "files" {
#   command = "npx"
#   args    = ["-y", "@modelcontextprotocol/server-filesystem", "."]
# }
#
# server "http" "tracker" {
#   url     = "https://mcp.example.com/mcp"
#   headers = { Authorization = "Bearer ${env("TRACKER_TOKEN")}" }
# }
`

// Init writes a first configuration from the clients' project files, or for the global one from their user files.
func (w *Workspace) Init() (*Edited, error) {
	if !w.engine.Global && w.engine.Dir != w.engine.Start { // One further up is another project's.
		w = w.at(w.engine.Start)
	}
	scope := w.scopes(nil)[0]
	survey, err := w.survey(engine.Selection{Scopes: []schema.Scope{scope}})
	if err != nil {
		return nil, err
	}
	if paths := config.Paths(w.engine.Dir); len(paths) > 0 {
		return nil, diag.New(w.engine.ConfigOptions().Display(paths[0])+" exists already", "To add what the clients' files have, run mcpform import.")
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, err := w.edit()
	if err != nil {
		return nil, err
	}
	sources, diags := survey.Importable(w.engine.Clients.Names())
	if diags.Failed() {
		return nil, diags
	}
	settings := config.DefaultSettings()
	if used := slices.DeleteFunc(slices.Clone(w.engine.Clients), func(c *client.Client) bool {
		return !slices.ContainsFunc(sources, func(s *importer.Source) bool { return s.Target.Client == c.Name })
	}); len(used) > 0 {
		settings.Clients = used.Names()
	}
	e.importer.Listed, e.importer.Diagnostics = settings.Clients, diags
	e.editor.Append(config.MainFile, settings.HCL()) // The drafts are tried with these clients.
	all := e.addDrafts(sources)
	if clear(e.editor.Texts); all {
		settings.Exclusive = []schema.Scope{scope}
	} else {
		e.importer.Diagnostics.Warn(diag.Position{}, "exclusive is left empty, since apply would remove what is not imported", "Mend or remove those entries, and then set it.")
	}
	text := settings.HCL()
	if len(e.drafts) == 0 {
		text += start
	}
	e.editor.Append(config.MainFile, text)
	e.ignore = !w.engine.Global
	return save(e)
}
