package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// A client says where one client keeps the servers of user scope.
type client struct {
	files    []string // patterns under the home, for any system; the first that matches counts
	key      string
	rulesync string // rulesync's name for it, if rulesync writes that file
}

// clients has mcpform's names as its keys.
var clients = map[string]client{
	"claude-code":    {[]string{".claude.json"}, "mcpServers", "claudecode"},
	"claude-desktop": {[]string{".config/Claude/*.json", "*/*/Claude/*.json"}, "mcpServers", ""},
	"cline":          {[]string{".cline/data/settings/cline_mcp_settings.json"}, "mcpServers", "cline"},
	"codex":          {[]string{".codex/config.toml"}, "mcp_servers", "codexcli"},
	"copilot":        {[]string{".copilot/mcp-config.json"}, "mcpServers", "copilotcli"},
	"cursor":         {[]string{".cursor/mcp.json"}, "mcpServers", "cursor"},
	"gemini":         {[]string{".gemini/settings.json"}, "mcpServers", ""},
	"goose":          {[]string{".config/goose/config.yaml", "*/*/Block/goose/config/config.yaml"}, "extensions", "goose"},
	"kiro":           {[]string{".kiro/settings/mcp.json"}, "mcpServers", "kiro"},
	"opencode":       {[]string{".config/opencode/opencode.json*"}, "mcp", "opencode"},
	"vscode":         {[]string{".copilot/mcp-config.json"}, "mcpServers", ""}, // when it is listed with Copilot CLI
	"windsurf":       {[]string{".codeium/windsurf/mcp_config.json"}, "mcpServers", ""},
	"zed":            {[]string{".config/zed/settings.json", "*/*/Zed/settings.json"}, "context_servers", "zed"},
}

func allClients() []string { return slices.Sorted(maps.Keys(clients)) }

// rulesyncClients returns the largest set for which both tools write the same files.
func rulesyncClients() []string {
	return slices.DeleteFunc(allClients(), func(name string) bool { return clients[name].rulesync == "" })
}

// verify confirms that the client's file parses, and holds exactly the declared servers.
// Each client has its own names for the fields, so only the values are looked for.
func (c client) verify(box *sandbox, w workload) error {
	file, err := c.read(box)
	if err != nil {
		return err
	}
	entries, _ := file[c.key].(map[string]any)
	if len(entries) != w.servers {
		return fmt.Errorf("%d servers, want %d", len(entries), w.servers)
	}
	for _, s := range w.declared() {
		entry := fmt.Sprint(entries[s.name])
		if !strings.Contains(entry, s.url) || s.url == "" && (!strings.Contains(entry, "srv") || !strings.Contains(entry, "--id "+s.id+"]")) {
			return fmt.Errorf("server %s is not as declared", s.name)
		}
	}
	return nil
}

// read parses the client's file.
func (c client) read(box *sandbox) (map[string]any, error) {
	for _, pattern := range c.files {
		paths, _ := filepath.Glob(box.path("home/" + pattern))
		if len(paths) == 0 {
			continue
		}
		data, err := os.ReadFile(paths[0])
		if err != nil {
			return nil, err
		}
		var file map[string]any
		switch filepath.Ext(paths[0]) {
		case ".toml":
			err = toml.Unmarshal(data, &file)
		case ".yaml":
			err = yaml.Unmarshal(data, &file)
		default:
			err = json.Unmarshal(data, &file)
		}
		return file, err
	}
	return nil, errors.New("its file was not written")
}
