package test

import (
	"fmt"
	"path/filepath"
	"testing"
)

// TestRealClientsUseAStandIn records the Inspector in each generation, replays that, and serves it to clients of both.
func TestRealClientsUseAStandIn(t *testing.T) {
	for _, recorded := range []string{"legacy", "modern"} {
		t.Run(recorded, func(t *testing.T) {
			inspector, claude, server := tool(t, ".bin/mcp-inspector"), tool(t, claudeProgram), everythingServer(t)
			isolated(t, func() {
				p := newMachine(t).newProject("shop")
				mcpform, err := binary()
				must(t, err)
				// The Inspector passes few variables on.
				config := filepath.Join(p.root, "servers.json")
				write(t, config, fmt.Sprintf(`{"mcpServers": {
					"real": {"command": %[1]q, "args": ["proxy", "--", %[2]q], "env": {"XDG_STATE_HOME": %[3]q}},
					"stand-in": {"command": %[1]q, "args": ["traffic", "serve", "last"], "env": {"XDG_STATE_HOME": %[3]q}}}}`, mcpform, server, p.env["XDG_STATE_HOME"]))
				inspect := func(era, name string) {
					contains(t, p.thirdParty(inspector, "--cli", "--config", config, "--server", name, "--protocol-era", era,
						"--method", "tools/call", "--tool-name", "test_simple_text").exits(0), "simple text response")
				}
				inspect(recorded, "real")
				contains(t, p.mcpform("traffic", "replay", "last", "-y").exits(0), "answers as recorded")
				inspect("legacy", "stand-in")
				inspect("modern", "stand-in")
				c := newClaude(p, claude)
				c.mcp("add", "stand-in", "--", mcpform, "traffic", "serve", "last").exits(0)
				same(t, "claude mcp list", map[string]string{"stand-in": "stdio connected"}, c.list())
			})
		})
	}
}
