package client

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func claudeCode() *Client {
	state := Location{
		Paths: claudeState, Syntax: document.JSON, Table: []string{"mcpServers"}, Shape: claudeShape, Locked: true, NeverBlank: true,
		Broken: "Claude Code does not start with it either, and keeps earlier copies in ~/.claude/backups.",
	}
	local := state
	local.tables, local.extra = claudeProjects, func(m Machine) [][]string {
		var paths [][]string
		for _, key := range []string{"enabledMcpjsonServers", "disabledMcpjsonServers", "enableAllProjectMcpServers", "hasTrustDialogAccepted"} {
			paths = append(paths, []string{"projects", claudeKey(m), key})
		}
		return paths
	}
	return &Client{
		Name: "claude-code", Title: "Claude Code", Program: "claude", layers: claudeLayers,
		gate: func(m Machine, read Reader) Gate { return claudeGate(m, read, state.path(m)) },
		trust: func(m Machine, read Reader) Trust {
			return trustIf(read(state.path(m), document.JSON).At("projects", claudeKey(m), "hasTrustDialogAccepted").Value() == true)
		},
		Files: files{schema.User: &state, schema.Local: &local, schema.Project: {
			Paths: inProject(".mcp.json"), Syntax: document.JSON, Table: []string{"mcpServers"}, Shape: claudeShape,
			Broken: "Claude Code loads nothing from this file.",
		}},
	}
}

var claudeShape = &Shape{
	Types:    types{stdio: "stdio", http: "http", sse: "sse"},
	Synonyms: map[string]string{"streamable-http": "http"},
	Command:  "command", Args: "args", Env: "env", URL: "url", Headers: "headers", Timeout: "timeout", TimeoutUnit: time.Millisecond,
	Spelling: Spelling{Open: "${", Defaults: true, Blanked: claudeBlanked},
	Reserved: []string{"workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude_Preview", "Claude Browser", "Claude_Browser", "__proto__"},
	invalid:  claudeInvalid,
	oauth:    oauthFields{table: "oauth", id: "clientId", scopes: "scopes", port: "callbackPort"},
	// It also speaks WebSocket, which mcpform has no provider for.
	builtin: func(entry document.Object) bool { return entry.Get("type") == "ws" },
}

func claudeDir(m Machine) string { return m.folder("CLAUDE_CONFIG_DIR", m.Home, ".claude") }

func claudeState(m Machine) []string {
	return []string{filepath.Join(claudeDir(m), ".config.json"), filepath.Join(m.folder("CLAUDE_CONFIG_DIR", m.Home), ".claude.json")}
}

// claudeKey is the key under which Claude Code keeps what belongs to this project.
func claudeKey(m Machine) string {
	if m.OS != "windows" {
		return m.Main
	}
	key := strings.ReplaceAll(m.Main, `\`, "/")
	if strings.Index(key, ":") == 1 {
		return strings.ToUpper(key[:1]) + key[1:]
	}
	return key
}

// claudeProjects returns the tables of local scope. On Windows one folder can have several
// records: terminals give its drive as C:, VS Code as c:, and some versions wrote backslashes.
func claudeProjects(m Machine) []table {
	key := claudeKey(m)
	at := func(key string, role Role) table { return table{[]string{"projects", key, "mcpServers"}, role} }
	tables := []table{at(key, Primary), {[]string{"projects", key, "disabledMcpServers"}, Switch}}
	if m.OS != "windows" || strings.Index(key, ":") != 1 {
		return tables
	}
	lower := strings.ToLower(key[:1]) + key[1:]
	return append(tables, at(lower, Twin), at(strings.ReplaceAll(key, "/", `\`), Stray), at(strings.ReplaceAll(lower, "/", `\`), Stray))
}

// claudeLayers lists .mcp.json in the start folder and in every folder above it.
func claudeLayers(m Machine) []string {
	var paths []string
	for dir := m.Start; ; dir = filepath.Dir(dir) {
		if paths = append(paths, filepath.Join(dir, ".mcp.json")); filepath.Dir(dir) == dir {
			return paths
		}
	}
}

var claudeWithheld = []string{
	"CLAUDE_CODE_OAUTH_TOKEN", "MCP_CLIENT_SECRET", "CLAUDE_PROJECT_DIR",
	// Only from the URL and headers of a remote server:
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_CLIENT_SECRET",
	"GOOGLE_APPLICATION_CREDENTIALS", "NPM_TOKEN", "npm_token", "NODE_AUTH_TOKEN", "PYPI_TOKEN", "TWINE_PASSWORD", "CARGO_REGISTRY_TOKEN", "VAULT_TOKEN", "HTTPS_PROXY",
}

func claudeBlanked(remote bool) []string {
	if remote {
		return claudeWithheld
	}
	return claudeWithheld[:slices.Index(claudeWithheld, "ANTHROPIC_API_KEY")]
}

func claudeInvalid(entry document.Object) string {
	checks := []fieldCheck{{"timeout", "a whole number of milliseconds", false, isPositiveInteger}, {"alwaysLoad", "true or false", false, is[bool]}}
	var oauth document.Object
	if !entry.Has("command") {
		checks = append(checks, fieldCheck{"headersHelper", "a string", false, isString}, fieldCheck{"oauth", "an object", false, is[document.Object]})
		oauth, _ = entry.Get("oauth").(document.Object)
	}
	if reason := checkFields(entry, "", checks); reason != "" {
		return reason
	}
	return checkFields(oauth, "oauth.", []fieldCheck{
		{"clientId", "a string", false, isString}, {"callbackPort", "a port number", false, isPositiveInteger},
		{"scopes", "one string, with spaces between the scopes", false, isString},
		{"authServerMetadataUrl", "an https URL", false, func(v any) bool { s, _ := v.(string); return strings.HasPrefix(s, "https://") }},
	})
}
