package test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

func TestClaudeConnectsToWhatIsEjected(t *testing.T) {
	program := tool(t, claudeProgram)
	isolated(t, func() {
		remote := httptest.NewServer(fixture.New(fixture.Options{RequireHeader: "Authorization: Bearer MARKER-4711"}))
		defer remote.Close()
		defer remote.CloseClientConnections()
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		p.setSecret("token", "MARKER-4711")
		write(t, p.path("mcpform.hcl"), fmt.Sprintf(`
server "http" "stream" {
  url     = "%[1]s/mcp"
  headers = { Authorization = "Bearer ${secret("token")}" }
}
server "http" "events" {
  scope     = "user"
  transport = "sse"
  url       = "%[1]s/sse"
  headers   = { Authorization = "Bearer ${secret("token")}" }
}
`, remote.URL))
		p.apply()
		contains(t, p.mcpform("eject", "-y").exits(0), "MCP_STREAM_TOKEN", "MCP_EVENTS_TOKEN")
		p.mcpform("purge", "-y").exits(0)
		lacks(t, read(t, p.path(".mcp.json"))+read(t, p.claudeState()), "MARKER", "--format=")
		p.env["MCP_STREAM_TOKEN"], p.env["MCP_EVENTS_TOKEN"] = "MARKER-4711", "MARKER-4711"
		same(t, "claude mcp list", map[string]string{"stream": "http connected", "events": "sse connected"}, c.list())
	})
}

// A purge removes the lock's file while an apply waits on it. The apply has to take the new one.
func TestApplyWaitsAgainAfterPurge(t *testing.T) {
	t.Parallel()
	p := newMachine(t).newProject("shop")
	p.declare(everywhere("ours", "1"))
	hold := func(name string) *os.File {
		write(t, p.state(name), "")
		file, err := os.Open(p.state(name))
		must(t, err)
		must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
		return file
	}
	purge, third := hold("lock"), hold("next")
	apply := p.mcpform("apply", "-y")
	waits := func() bool {
		open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", apply.cmd.Process.Pid))
		return !apply.running() || slices.ContainsFunc(open, func(fd string) bool { path, _ := os.Readlink(fd); return path == p.state("lock") })
	}
	waitFor(t, "the apply to wait", waits)
	must(t, os.Rename(p.state("next"), p.state("lock")))
	must(t, purge.Close())
	waitFor(t, "the apply to wait again, or to end", waits)
	same(t, "the apply still waits", true, apply.running())
	must(t, third.Close())
	apply.exits(0)
	p.settled()
}
