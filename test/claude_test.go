package test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The npm package's own launcher is put in place by an install script, which is not run.
const claudeProgram = "@anthropic-ai/claude-code-*/claude"

// claude is the real Claude Code, started in a project.
type claude struct {
	*project
	program string
}

// newClaude lets Claude Code write its own state file, and then answers its questions as a user would.
func newClaude(p *project, program string) claude {
	p.t.Helper()
	c := claude{p, program}
	p.env["CLAUDE_CODE_TMPDIR"] = p.env["TMPDIR"]
	same(p.t, "servers at the first start", nil, c.list())
	if read(p.t, p.claudeState()) == "" {
		p.t.Fatalf("Claude Code did not write %s", p.claudeState())
	}
	editJSON(p.t, p.claudeState(), []string{"projects", p.dir}, func(record map[string]any) { record["hasTrustDialogAccepted"] = true })
	settings := p.env["CLAUDE_CONFIG_DIR"]
	if settings == "" {
		settings = filepath.Join(p.home, ".claude")
	}
	write(p.t, filepath.Join(settings, "settings.json"), `{"enableAllProjectMcpServers": true}`)
	return c
}

func (c claude) mcp(args ...string) *process {
	c.t.Helper()
	return c.thirdParty(c.program, append([]string{"mcp"}, args...)...)
}

// list returns the type and the state of each server.
func (c claude) list() map[string]string {
	c.t.Helper()
	states := map[string]string{}
	for line := range strings.Lines(c.mcp("list", "--json").exits(0)) {
		var server struct{ Name, Type, State string }
		must(c.t, json.Unmarshal([]byte(line), &server))
		states[server.Name] = server.Type + " " + server.State
	}
	return states
}

func TestClaudeConnectsToWhatIsApplied(t *testing.T) {
	program := tool(t, claudeProgram)
	filesystem, memory, everything := tool(t, ".bin/mcp-server-filesystem"), tool(t, ".bin/mcp-server-memory"), tool(t, ".bin/mcp-server-everything")
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		p.env["PATH"] = filepath.Dir(filesystem) + string(os.PathListSeparator) + p.env["PATH"]
		p.thirdParty("env", "PORT=3002", everything, "streamableHttp")
		waitFor(t, "server-everything to listen", func() bool {
			conn, err := net.Dial("tcp", "127.0.0.1:3002")
			return err == nil && conn.Close() == nil
		})
		write(t, p.path("mcpform.hcl"), fmt.Sprintf(`
server "stdio" "files" {
  command = "mcp-server-filesystem"
  args    = ["."]
}

server "stdio" "memory" {
  scope   = "local"
  command = %q
  env     = { MEMORY_FILE_PATH = "${path.home}/memory.jsonl" }
}

server "http" "everything" {
  scope = "user"
  url   = "http://127.0.0.1:3002/mcp"
}
`, memory))
		p.apply()
		connected := map[string]string{"files": "stdio connected", "memory": "stdio connected", "everything": "http connected"}
		same(t, "claude mcp list", connected, c.list())
		for name, scope := range map[string]string{"files": "Project", "memory": "Local", "everything": "User"} {
			contains(t, c.mcp("get", name).exits(0), "Scope: "+scope)
		}
		p.mcpform("check", "--all").exits(0)

		file := p.path(".mcp.json")
		applied := read(t, file)
		replace(t, file, "mcp-server-filesystem", "edited-by-hand")
		edited := read(t, file)
		contains(t, p.mcpform("check").exits(2), "files", "command", "edited-by-hand")

		p.apply()
		same(t, ".mcp.json after apply", applied, read(t, file))
		p.mcpform("check").exits(0)
		same(t, "claude mcp list after apply", connected, c.list())

		p.mcpform("restore", "-y").exits(0)
		same(t, ".mcp.json after restore", edited, read(t, file))
		p.mcpform("check").exits(2)
		connected["files"] = "stdio failed"
		same(t, "claude mcp list after restore", connected, c.list())
	})
}

// seesEveryScope applies a server to each scope, and requires that Claude Code finds each one there.
func (c claude) seesEveryScope() {
	c.t.Helper()
	c.declare(everywhere("true", "one"))
	c.apply()
	for scope, title := range map[string]string{"project": "Project", "local": "Local", "user": "User"} {
		contains(c.t, c.mcp("get", scope+"-one").exits(0), "Scope: "+title)
	}
	c.settled()
}

func TestClaudeReadsAWorktree(t *testing.T) {
	program := tool(t, claudeProgram)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		newClaude(p, program)
		worktree := &project{p.machine, filepath.Join(p.root, "feature")}
		p.git("commit", "--allow-empty", "-m", "Start")
		p.git("worktree", "add", worktree.dir)
		claude{worktree, program}.seesEveryScope()
		same(t, "entries of the main checkout", servers{{"local", "local-one"}: "true", {"user", "user-one"}: "true"}, p.found())
	})
}

func TestClaudeReadsItsConfigDir(t *testing.T) {
	program := tool(t, claudeProgram)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		p.env["CLAUDE_CONFIG_DIR"] = filepath.Join(p.root, "work-profile")
		newClaude(p, program).seesEveryScope()
		same(t, "~/.claude.json", "", read(t, filepath.Join(p.home, ".claude.json")))
	})
}
