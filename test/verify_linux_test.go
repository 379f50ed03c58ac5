package test

import (
	"fmt"
	"testing"
)

func TestToolsOfServerEverythingArePinned(t *testing.T) {
	everything := tool(t, ".bin/mcp-server-everything")
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		p.putOnPath(everything)
		write(t, p.path("mcpform.hcl"), "server \"stdio\" \"all\" {\ncommand = \"mcp-server-everything\"\npin_tools = true\n}\n")
		p.mcpform("lock", "--tools", "--trust").exits(0)
		pinned := read(t, p.path("mcpform.lock"))
		contains(t, pinned, `"instructions": {`, `"get-sum": {`, "Echoes back the input")
		contains(t, p.mcpform("verify", "--trust").exits(0), "unchanged")
		p.mcpform("lock", "--tools", "--upgrade", "--trust").exits(0)
		same(t, "the lock after an upgrade", pinned, read(t, p.path("mcpform.lock")))

		// As if an earlier version had said otherwise.
		replace(t, p.path("mcpform.lock"), "Echoes back the input", "Echoes back the output")
		contains(t, p.mcpform("verify", "--trust").exits(2), "Echoes back the [-output-]{+input+}")
		p.apply()
		client := p.open("all")
		contains(t, client.call("get-sum", `{"a":1,"b":2}`), "3")
		contains(t, client.try("echo", `{"message":"hello"}`).Error.Message, "differs from its pin")
		client.leave()
	})
}

func TestToolsOfContainersArePinned(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("both kinds", func(t *testing.T, p *project) {
			p.configure(serviceBlock("web", fixtureImage, 18080, "") + fmt.Sprintf("\nserver \"docker\" \"job\" {\nimage = %q\npin_tools = true\n}\n", fixtureImage))
			p.mcpform("lock", "--tools", "--trust").fails(`cannot pin the tools of server "web"`, "its service is not running")
			p.apply()
			p.mcpform("lock", "--tools").exits(0)
			contains(t, p.mcpform("verify").exits(0), "web (project): unchanged", "job (project): unchanged")
			contains(t, p.mcpform("call", "job", "echo", "message=hello").exits(0), "hello")
			p.mcpform("stop", "web").exits(0)
			contains(t, p.mcpform("verify").exits(2), "its service is not running", "mcpform start web")
		})
	})
}
