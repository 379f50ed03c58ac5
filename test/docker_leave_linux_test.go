package test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// leaveDocker ejects one project and abandons another. A purge then removes only what the second had.
func leaveDocker(t *testing.T, p *project) {
	write(t, p.path("docs/note"), "mounted")
	p.setSecret("token", "MARKER-4711")
	p.configure(serviceBlock("web", fixtureImage, 18080),
		dockerBlock("tool", fixtureImage, `mounts = ["./docs:/docs"]`, `env = { TOKEN = secret("token") }`, `network { networks = ["kept"] }`))
	p.apply()
	gone := p.newProject("gone")
	gone.configure(serviceBlock("old", fixtureImage, 18081, `mounts = ["old-data:/data:rw"]`, `network { networks = ["left"] }`))
	gone.apply()
	must(t, os.RemoveAll(gone.dir))
	p.mcpform("purge", "-y", "containers").fails("stop servers")

	// A restore makes the service the configuration's again.
	p.mcpform("eject", "-y").exits(0)
	p.mcpform("restore", "-y").exits(0)
	p.settled()
	p.mcpform("restart", "web").exits(0)

	web := p.container("web").ID
	contains(t, p.mcpform("eject", "-y").exits(0), "Docker keeps it running", "TOOL_TOKEN")
	p.mcpform("purge", "-y").fails("moved or unmounted")
	contains(t, p.mcpform("purge", "-y", "entries", "containers", "gateways").exits(0), "old", "network left")
	p.mcpform("purge", "-y").exits(0)
	same(t, "containers", 1, len(p.containers()))
	same(t, "the service", web, p.container("web").ID)
	same(t, "version", "1", serviceVariable(t, 18080, "VERSION"))
	networks := p.docker("network", "ls", "--format", "{{.Name}}")
	contains(t, networks, "kept")
	lacks(t, networks, "left")
	contains(t, p.docker("volume", "ls"), "old-data")
	_, err := os.Stat(p.state(""))
	same(t, "the state folder is gone", true, os.IsNotExist(err))

	var file struct{ MCPServers map[string]entry }
	must(t, json.Unmarshal([]byte(read(t, p.path(".mcp.json"))), &file))
	lacks(t, read(t, p.path(".mcp.json")), "mcpform", "MARKER")
	tool := file.MCPServers["tool"]
	tool.Env["TOKEN"] = strings.ReplaceAll(tool.Env["TOKEN"], "${TOOL_TOKEN}", "given")
	c := newPeer(t, p.command(tool.Command, tool.Args...), tool.Env)
	same(t, "the mount", "mounted", c.call("read_file", `{"path":"/docs/note"}`))
	same(t, "the secret", "given", c.call("env", `{"name":"TOKEN"}`))
}
