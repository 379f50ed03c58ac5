package client

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Builtin returns the clients that mcpform knows. Those with quirks of their own have a file each.
func Builtin() Table {
	claude, copilot := claudeCode(), copilot()
	return Table{claude, cursor(), vscode(claude, copilot), codex(), gemini(), opencode(), copilot, claudeDesktop(), windsurf(), zed(), cline(), kiro(), goose()}
}

type files = map[schema.Scope]*Location

var (
	mcpServers = []string{"mcpServers"}
	enabled    = document.Member{Key: "enabled", Value: false}
	disabled   = document.Member{Key: "disabled", Value: true}
)

// usual returns a shape with the names of fields that most clients use.
func usual(s Shape) *Shape {
	s.Command, s.Args, s.Env = cmp.Or(s.Command, "command"), "args", cmp.Or(s.Env, "env")
	if len(s.Types) > 1 {
		s.URL, s.Headers = cmp.Or(s.URL, "url"), cmp.Or(s.Headers, "headers")
	}
	return &s
}

// both returns a user file, and a project file of the same kind.
func both(user Location, project ...string) files {
	inside := user
	inside.Paths = inProject(project...)
	return files{schema.User: &user, schema.Project: &inside}
}

func inHome(name string) func(Machine) []string {
	return func(m Machine) []string { return under(m.Home, name) }
}

// xdg is where programs that follow the XDG rules on every system keep their settings.
func (m Machine) xdg() string {
	if dir := m.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(m.Home, ".config")
}

// app is where desktop programs keep their settings.
func (m Machine) app() string {
	switch m.OS {
	case "darwin":
		return filepath.Join(m.Home, "Library", "Application Support")
	case "windows":
		return m.folder("APPDATA", m.Home, "AppData", "Roaming")
	}
	return m.xdg()
}

func cursor() *Client {
	return &Client{Name: "cursor", Title: "Cursor", Program: "cursor", Files: both(Location{
		Paths: inHome(".cursor/mcp.json"), Syntax: document.JSONC, Table: mcpServers,
		Shape: usual(Shape{
			Types: types{stdio: "stdio", http: "", sse: ""}, lax: true,
			Spelling: Spelling{Open: "${env:", Home: "${userHome}", Project: "${workspaceFolder}", Mangles: []string{"${"}},
		}),
	}, ".cursor/mcp.json")}
}

func vscode(claude, copilot *Client) *Client {
	// In the files of others it follows Copilot's rules for references, and has no SSE.
	guest := usual(Shape{Types: types{stdio: "stdio", http: "http"}, Synonyms: map[string]string{"local": "stdio"}, Untyped: "http", Spelling: Spelling{Open: "${", Defaults: true}})
	also := func(l *Location) *Location {
		copied := *l
		copied.Shape, copied.host = guest, l
		return &copied
	}
	return &Client{
		Name: "vscode", Title: "VS Code", Program: "code", trust: unknownTrust,
		Also: files{schema.Project: also(claude.Files[schema.Project]), schema.User: also(copilot.Files[schema.User])},
		Files: both(Location{
			Paths: func(m Machine) []string {
				if m.Getenv("VSCODE_PORTABLE") != "" {
					return under(m.folder("VSCODE_PORTABLE"), "user-data/User/mcp.json")
				}
				return under(m.folder("VSCODE_APPDATA", m.app()), "Code/User/mcp.json")
			},
			Syntax: document.JSONC, Table: []string{"servers"},
			Shape: usual(Shape{
				// It falls back to SSE by itself, and rewrites "sse" as "http".
				Types: types{stdio: "stdio", http: "http", sse: "sse"}, Synonyms: map[string]string{"sse": "http"}, Untyped: "http", Cwd: "cwd", lax: true,
				Spelling: Spelling{Open: "${env:", Home: "${userHome}", Project: "${workspaceFolder}", Mangles: []string{"${"}},
				oauth:    oauthFields{table: "oauth", id: "clientId"},
			}),
		}, ".vscode/mcp.json"),
	}
}

func claudeDesktop() *Client {
	const name = "Claude/claude_desktop_config.json"
	return &Client{Name: "claude-desktop", Title: "Claude Desktop", Desktop: true, Files: files{schema.User: {
		Paths: func(m Machine) []string {
			var packaged []string
			if m.OS == "windows" { // Installed from the Store, it has a folder of its own.
				packaged, _ = filepath.Glob(filepath.Join(m.folder("LOCALAPPDATA", m.Home, "AppData", "Local"), "Packages", "*Claude_*", "LocalCache", "Roaming", name))
			}
			return append(packaged, filepath.Join(m.app(), name))
		},
		Syntax: document.JSON, Table: mcpServers, RefusesBOM: true,
		Shape: usual(Shape{Types: types{stdio: ""}, invalid: func(entry document.Object) string {
			if entry.Has("url") {
				return "it has a url, which can make this client drop all its servers"
			}
			return ""
		}}),
	}}}
}

func windsurf() *Client {
	return &Client{Name: "windsurf", Title: "Windsurf", Program: "windsurf", Files: files{schema.User: {
		Paths: inHome(".codeium/windsurf/mcp_config.json"), Syntax: document.JSON, Table: mcpServers,
		Shape: usual(Shape{
			Types: types{stdio: "", http: "", sse: ""}, URL: "serverUrl", Aliases: map[string]string{"url": "serverUrl"}, lax: true,
			Spelling: Spelling{Open: "${env:", Mangles: []string{"${file:"}}, Off: disabled, Kept: []string{"disabledTools"},
		}),
	}}}
}

func zed() *Client {
	return &Client{Name: "zed", Title: "Zed", Program: "zed", trust: unknownTrust, Files: both(Location{
		Paths: func(m Machine) []string {
			switch m.OS {
			case "windows":
				return under(m.app(), "Zed/settings.json")
			case "darwin":
				return under(m.Home, ".config/zed/settings.json")
			}
			return under(m.folder("FLATPAK_XDG_CONFIG_HOME", m.xdg()), "zed/settings.json")
		},
		Syntax: document.JSONC, Table: []string{"context_servers"},
		Shape: usual(Shape{
			Types: types{stdio: "", http: ""}, Timeout: "timeout", TimeoutUnit: time.Second, MaxTimeout: 600 * time.Second, Off: enabled,
			Defaults: document.Object{{Key: "source", Value: "custom"}, {Key: "remote", Value: false}},
			oauth:    oauthFields{table: "oauth", id: "client_id"},
			builtin:  func(entry document.Object) bool { return !entry.Has("command") && !entry.Has("url") }, // An extension's.
			required: func(_ string, remote bool) document.Object {
				if remote {
					return nil
				}
				return document.Object{{Key: "args", Value: []any{}}}
			},
		}),
	}, ".zed/settings.json")}
}

func cline() *Client {
	const name = "settings/cline_mcp_settings.json"
	return &Client{Name: "cline", Title: "Cline", Program: "cline", Files: files{schema.User: {
		Paths: func(m Machine) []string {
			current := m.folder("CLINE_MCP_SETTINGS_PATH", m.folder("CLINE_DATA_DIR", m.folder("CLINE_DIR", m.folder("HOME", m.Home), ".cline"), "data"), name)
			if m.Getenv("CLINE_MCP_SETTINGS_PATH")+m.Getenv("CLINE_DATA_DIR")+m.Getenv("CLINE_DIR") != "" {
				return []string{current}
			}
			return []string{current, filepath.Join(m.app(), "Code/User/globalStorage/saoudrizwan.claude-dev", name), current}
		},
		Syntax: document.JSON, Table: mcpServers, Locked: true, RefusesBOM: true,
		Shape: usual(Shape{
			Types: types{stdio: "stdio", http: "streamableHttp", sse: "sse"}, Untyped: "sse", Cwd: "cwd",
			Timeout: "timeout", TimeoutUnit: time.Second, MaxTimeout: time.Hour, Off: disabled, Hides: true,
			// A url that does not parse while its variable is unset fails the whole file.
			Spelling: Spelling{Open: "${env:", In: []string{"command", "args", "env", "cwd", "headers"}},
			Defaults: document.Object{{Key: "timeout", Value: document.Literal("60")}},
			Kept:     []string{"autoApprove", "metadata", "remoteConfigured"}, Tokens: []string{"oauth"},
			unfold: func(entry document.Object) document.Object {
				if nested, ok := entry.Get("transport").(document.Object); ok {
					return slices.Concat(nested, slices.DeleteFunc(entry.Without("transport"), func(m document.Member) bool { return nested.Has(m.Key) }))
				}
				return entry
			},
		}),
	}}}
}

func kiro() *Client {
	return &Client{Name: "kiro", Title: "Kiro", Program: "kiro", Files: both(Location{
		Paths: inHome(".kiro/settings/mcp.json"), Syntax: document.JSONC, Table: mcpServers,
		Shape: usual(Shape{
			Types: types{stdio: "", http: "", sse: ""}, Off: disabled, Kept: []string{"autoApprove", "disabledTools"}, lax: true,
			Spelling: Spelling{Open: "${", In: []string{"env", "headers"}, Mangles: []string{"${env:"}},
		}),
	}, ".kiro/settings/mcp.json")}
}
