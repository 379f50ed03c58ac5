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

func geminiFile(m Machine, name string) string {
	return filepath.Join(m.folder("GEMINI_CLI_HOME", m.Home), ".gemini", name)
}

func gemini() *Client {
	return &Client{Name: "gemini", Title: "Gemini CLI", Program: "gemini", trust: geminiTrust, gate: geminiGate, Files: both(Location{
		Paths:  func(m Machine) []string { return []string{geminiFile(m, "settings.json")} },
		Syntax: document.Commented, Table: mcpServers, RefusesBOM: true, Broken: "Gemini CLI does not start with it either.",
		extra: func(Machine) [][]string { return [][]string{{"mcp"}, {"security"}} },
		Shape: usual(Shape{
			Types: types{stdio: "", http: "http", sse: "sse"}, Untyped: "http", Cwd: "cwd", Tools: "includeTools", Timeout: "timeout", TimeoutUnit: time.Millisecond,
			Spelling: Spelling{Open: "${", Defaults: true, Bare: true, Mangles: []string{"${", "$$"}}, Kept: []string{"trust"}, Inlines: true, Hides: true,
			unfold: func(entry document.Object) document.Object {
				if url, ok := entry.Lookup("httpUrl"); ok {
					return entry.Without("httpUrl").With("type", "http").With("url", url)
				}
				return entry
			},
		}),
	}, ".gemini/settings.json")}
}

// geminiTrust follows the rule for the nearest folder that has one.
func geminiTrust(m Machine, read Reader) Trust {
	if m.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" || read(geminiFile(m, "settings.json"), document.JSONC).At("security", "folderTrust", "enabled").Value() == false {
		return Trusted
	}
	nearest, trusted := "", false
	for _, rule := range read(geminiFile(m, "trustedFolders.json"), document.JSONC).Members() {
		dir := rule.Key
		if rule.Value() == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		if _, inside := disk.Within(dir, m.Start); inside && len(rule.Key) > len(nearest) {
			nearest, trusted = rule.Key, rule.Value() != "DO_NOT_TRUST"
		}
	}
	return trustIf(trusted)
}

func geminiGate(m Machine, read Reader) Gate {
	excluded := slices.Concat(read(geminiFile(m, "settings.json"), document.JSONC).At("mcp", "excluded").Strings(),
		read(filepath.Join(m.Project, ".gemini", "settings.json"), document.JSONC).At("mcp", "excluded").Strings())
	switches := read(geminiFile(m, "mcp-server-enablement.json"), document.JSONC).Index()
	untrusted := m.Project != "" && geminiTrust(m, read) == Untrusted
	return func(_ schema.Scope, name string, _ document.Object) (State, string) {
		switch {
		case slices.Contains(excluded, name):
			return Blocked, "it is in mcp.excluded"
		case switches[strings.ToLower(name)].At("enabled").Value() == false:
			return Disabled, "gemini mcp enable switches it on"
		case untrusted:
			return Pending, "Gemini CLI starts no server until you trust this folder"
		}
		return Enabled, ""
	}
}
