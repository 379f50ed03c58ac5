package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recordedShop applies the fixture with record = true and a secret.
func recordedShop(t *testing.T, p *project) {
	t.Helper()
	server, err := fixtureServer()
	must(t, err)
	write(t, p.path("mcpform.hcl"), fmt.Sprintf(`
server "stdio" "one" {
  command = nonsensitive(%q)
  env     = { SHOP_KEY = secret("shop") }
  record  = true
}
`, server))
	p.withLauncher()
	p.apply()
}

func (p *project) waitForRecorded(text string) {
	p.t.Helper()
	waitFor(p.t, "a recording with "+text, func() bool {
		return strings.Contains(p.mcpform("traffic", "list").exits(0), "STATE") && strings.Contains(p.mcpform("traffic", "show").exits(0), text)
	})
}

func TestClaudeIsRecorded(t *testing.T) {
	program := tool(t, claudeProgram)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		recordedShop(t, p)
		same(t, "claude mcp list", map[string]string{"one": "stdio connected"}, c.list())
		nothingIsLeft(t)
		contains(t, p.mcpform("traffic", "show", "--full").exits(0), "initialize  ok in", "claude-code")
		p.storedIsInNoFile()
	})
}

func TestRecordingOutlivesAKill(t *testing.T) {
	p := newMachine(t).newProject("shop")
	recordedShop(t, p)
	client := p.open("one")
	same(t, "the variable", stored, client.call("env", `{"name":"SHOP_KEY"}`))
	p.waitForRecorded("{{mcpform:secret:shop}}")
	p.mcpform("traffic", "rm", "last").fails("still being written")
	client.kill()
	client.wait()

	files, err := filepath.Glob(p.state("recordings/*/*"))
	must(t, err)
	for _, path := range files {
		info, err := os.Stat(path)
		must(t, err)
		same(t, "the mode of "+path, 0o600, info.Mode())
		if filepath.Base(path) == "messages" {
			write(t, path, read(t, path)+"6\t17") // As a kill within a write leaves it.
		}
	}
	contains(t, p.mcpform("traffic", "list").exits(0), "interrupted", " 5 ")
	contains(t, p.mcpform("traffic", "export", "last").exits(0), `"ended_at": null`, `"correlated_id":"m4"`)
	p.storedIsInNoFile()
	p.mcpform("traffic", "rm", "last").exits(0)
}

func TestFullDiskStopsTheRecordingAndNotTheTraffic(t *testing.T) {
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		recordedShop(t, p)
		must(t, os.MkdirAll(p.state("recordings"), 0o700))
		free := p.fullDisk(p.state("recordings"))
		const stops = "the recording stops, and the traffic goes on: no space left"
		for starts := 1; starts <= 2; starts++ {
			client := p.open("one")
			for range 10 {
				client.echoes(strings.Repeat("a", 100_000))
			}
			client.leave()
			same(t, "notes in the log", starts, strings.Count(p.mcpform("logs", "one").exits(0), stops))
			if starts == 1 {
				contains(t, p.mcpform("traffic", "list").exits(0), "no recordings")
				free() // The next begins, and fills the disk itself.
			}
		}
		contains(t, p.mcpform("traffic", "list").exits(0), "stopped early")
		contains(t, p.mcpform("traffic", "export", "last").exits(0), `"stopped":"no space left on device"`, `"correlated_id":"m4"`)
	})
}
