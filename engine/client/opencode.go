package client

import (
	"time"

	"github.com/mcpform/mcpform/engine/document"
)

func opencode() *Client {
	return &Client{Name: "opencode", Title: "OpenCode", Program: "opencode", Files: both(Location{
		Paths: func(m Machine) []string {
			return under(m.xdg(), "opencode/opencode.jsonc", "opencode/opencode.json", "opencode/config.json", "opencode/opencode.json")
		},
		Merged: true, Syntax: document.JSONC, Table: []string{"mcp"}, Broken: "OpenCode does not start with it either.",
		Shape: &Shape{
			oauth: oauthFields{table: "oauth", id: "clientId", scopes: "scope", port: "callbackPort"},
			// One entry serves both remote transports: it falls back to SSE.
			Types: types{stdio: "local", http: "remote", sse: "remote"}, Command: "command", Env: "environment", Cwd: "cwd", URL: "url", Headers: "headers",
			Timeout: "timeout", TimeoutUnit: time.Millisecond, Off: enabled, Merges: true,
			Spelling: Spelling{Open: "{env:", Mangles: []string{"{env:", "{file:"}},
			// An entry without a type only adjusts one of another layer.
			builtin: func(entry document.Object) bool {
				return !entry.Has("type") && !entry.Has("command") && !entry.Has("url")
			},
			invalid: func(entry document.Object) string {
				return checkFields(entry, "", []fieldCheck{{"type", "local or remote", true, isString}})
			},
		},
	}, "opencode.jsonc", "opencode.json", ".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.json")}
}
