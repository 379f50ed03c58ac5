package client

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/schema"
)

// TestUserFiles checks where each client's user file is. In the table, ~ is a scratch home folder.
func TestUserFiles(t *testing.T) {
	const (
		support = "~/Library/Application Support/"
		desktop = "Claude/claude_desktop_config.json"
		store   = "~/AppData/Local/Packages/Claude_abc/LocalCache/Roaming/" + desktop
		cline   = "settings/cline_mcp_settings.json"
		oldUser = "Code/User/globalStorage/saoudrizwan.claude-dev/" + cline
	)
	for _, c := range []struct{ client, systems, env, existing, want string }{
		{client: "claude-code", want: "~/.claude.json"},
		{client: "cursor", want: "~/.cursor/mcp.json"},
		{client: "windsurf", want: "~/.codeium/windsurf/mcp_config.json"},
		{client: "kiro", want: "~/.kiro/settings/mcp.json"},
		{client: "codex", want: "~/.codex/config.toml"},
		{client: "codex", env: "CODEX_HOME=~/x", want: "~/x/config.toml"},
		{client: "gemini", want: "~/.gemini/settings.json"},
		{client: "gemini", env: "GEMINI_CLI_HOME=~/x", want: "~/x/.gemini/settings.json"},
		{client: "copilot", want: "~/.copilot/mcp-config.json"},
		{client: "copilot", env: "COPILOT_HOME=~/x", want: "~/x/mcp-config.json"},
		{client: "opencode", want: "~/.config/opencode/opencode.json"},
		{client: "opencode", env: "XDG_CONFIG_HOME=~/x", want: "~/x/opencode/opencode.json"},
		{client: "opencode", existing: "~/.config/opencode/opencode.jsonc", want: "~/.config/opencode/opencode.jsonc"},
		{client: "vscode", systems: "linux", want: "~/.config/Code/User/mcp.json"},
		{client: "vscode", systems: "linux", env: "XDG_CONFIG_HOME=~/x", want: "~/x/Code/User/mcp.json"},
		{client: "vscode", systems: "darwin", env: "XDG_CONFIG_HOME=~/x", want: support + "Code/User/mcp.json"},
		{client: "vscode", systems: "windows", env: "APPDATA=~/x", want: "~/x/Code/User/mcp.json"},
		{client: "vscode", env: "VSCODE_PORTABLE=~/x", want: "~/x/user-data/User/mcp.json"},
		{client: "claude-desktop", systems: "linux", want: "~/.config/" + desktop},
		{client: "claude-desktop", systems: "darwin", want: support + desktop},
		{client: "claude-desktop", systems: "windows", want: "~/AppData/Roaming/" + desktop},
		{client: "claude-desktop", systems: "windows", existing: store, want: store},
		{client: "zed", systems: "linux darwin", want: "~/.config/zed/settings.json"},
		{client: "zed", systems: "darwin", env: "XDG_CONFIG_HOME=~/x", want: "~/.config/zed/settings.json"},
		{client: "zed", systems: "linux", env: "XDG_CONFIG_HOME=~/x", want: "~/x/zed/settings.json"},
		{client: "zed", systems: "linux", env: "XDG_CONFIG_HOME=~/x FLATPAK_XDG_CONFIG_HOME=~/y", want: "~/y/zed/settings.json"},
		{client: "zed", systems: "windows", want: "~/AppData/Roaming/Zed/settings.json"},
		{client: "cline", want: "~/.cline/data/" + cline},
		{client: "cline", env: "CLINE_DIR=~/x", want: "~/x/data/" + cline},
		{client: "cline", env: "CLINE_DIR=~/x CLINE_DATA_DIR=~/y", want: "~/y/" + cline},
		{client: "cline", env: "CLINE_DATA_DIR=~/y CLINE_MCP_SETTINGS_PATH=~/z.json", want: "~/z.json"},
		{client: "cline", systems: "darwin", existing: support + oldUser, want: support + oldUser},
		{client: "goose", systems: "linux darwin", want: "~/.config/goose/config.yaml"},
		{client: "goose", systems: "windows", want: "~/AppData/Roaming/Block/goose/config/config.yaml"},
		{client: "goose", env: "GOOSE_PATH_ROOT=~/x", want: "~/x/config/config.yaml"},
		{client: "goose", systems: "linux", env: "GOOSE_PATH_ROOT=relative", want: "~/.config/goose/config.yaml"},
	} {
		home := t.TempDir()
		expand := func(path string) string { return filepath.FromSlash(strings.Replace(path, "~", home, 1)) }
		env := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = expand(value)
		}
		if path := expand(c.existing); path != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		for system := range strings.FieldsSeq(cmp.Or(c.systems, "linux darwin windows")) {
			m := Machine{OS: system, Home: home, Start: home, Getenv: func(name string) string { return env[name] }}
			if got := Builtin().Find(c.client).Files[schema.User].path(m); got != expand(c.want) {
				t.Errorf("%s on %s with %q: got %s, want %s", c.client, system, c.env, got, c.want)
			}
		}
	}
}
