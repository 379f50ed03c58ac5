package client

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func copilotFile(m Machine, name string) string {
	return filepath.Join(m.folder("COPILOT_HOME", m.Home, ".copilot"), name)
}

func copilot() *Client {
	user := usual(Shape{
		Types: types{stdio: "local", http: "http", sse: "sse"}, Synonyms: map[string]string{"stdio": "local", "streamable-http": "http"}, Untyped: "http",
		Cwd: "cwd", Tools: "tools", Timeout: "timeout", TimeoutUnit: time.Millisecond, Off: disabled,
		Spelling: Spelling{Open: "${", Defaults: true, Bare: true}, Defaults: document.Object{{Key: "tools", Value: []any{"*"}}},
		badName: func(name string) string {
			if strings.Contains(name, "}") || strings.Contains("/"+name+"/", "//") {
				return "its name may have no }, and no leading, trailing or double /"
			}
			return ""
		},
	})
	// The project's file is Claude Code's too, which does not know "local".
	project := *user
	project.Types = types{stdio: "stdio", http: "http", sse: "sse"}
	return &Client{
		Name: "copilot", Title: "Copilot CLI", Program: "copilot",
		Files: files{
			schema.User:    {Paths: func(m Machine) []string { return []string{copilotFile(m, "mcp-config.json")} }, Syntax: document.JSONC, Table: mcpServers, Shape: user},
			schema.Project: {Paths: inProject(".mcp.json"), Syntax: document.JSON, Table: mcpServers, Shape: &project, Hides: ".github/mcp.json"},
		},
		trust: func(m Machine, read Reader) Trust {
			return trustIf(slices.ContainsFunc(read(copilotFile(m, "config.json"), document.JSONC).At("trustedFolders").Strings(), func(dir string) bool {
				_, inside := disk.Within(dir, m.Project)
				return inside
			}))
		},
		gate: func(m Machine, read Reader) Gate {
			off := read(copilotFile(m, "settings.json"), document.JSONC).At("disabledMcpServers").Strings()
			return func(_ schema.Scope, name string, _ document.Object) (State, string) {
				if slices.Contains(off, name) {
					return Disabled, "it is in disabledMcpServers"
				}
				return Enabled, ""
			}
		},
	}
}
