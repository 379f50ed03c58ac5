package test

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

// everythingServer returns the path of the Go SDK's server for the conformance suite.
func everythingServer(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("everything-server")
	if err != nil {
		unavailable(t, "needs the Go SDK's everything-server on PATH, which .ci/run installs")
	}
	return path
}

func TestConformanceThroughTheProxy(t *testing.T) {
	for _, revision := range []struct {
		name     string
		scored   int
		unscored []string
	}{
		{fixture.Legacy, 30, []string{"json-schema-2020-12", "server-session-lifecycle"}},
		{fixture.Modern, 37, []string{"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"}},
	} {
		for _, upstream := range []string{"stdio", "http"} {
			t.Run(revision.name+"_"+upstream, func(t *testing.T) {
				suite, server := tool(t, ".bin/conformance"), everythingServer(t)
				isolated(t, func() {
					p := newMachine(t).newProject("shop")
					args := []string{"--no-auth", "--", server}
					if upstream == "http" {
						p.thirdParty(server, "-http", "127.0.0.1:3001", fmt.Sprint("-stateless=", revision.name == fixture.Modern))
						waitFor(t, "everything-server to listen", func() bool {
							conn, err := net.Dial("tcp", "127.0.0.1:3001")
							return err == nil && conn.Close() == nil
						})
						args = []string{"--no-auth", "--url", "http://127.0.0.1:3001/mcp"}
					}
					out := p.thirdParty(suite, "server", "--url", p.listen(args...).url+"/mcp", "--requirements", revision.name, "-o", "results").exits(0)
					_, summary, _ := strings.Cut(out, "=== SUMMARY ===")
					all, unscored, _ := strings.Cut(summary, "Not scored")
					same(t, "scored scenarios that pass", revision.scored, strings.Count(all, "✓")-strings.Count(unscored, "✓"))
					for _, name := range revision.unscored {
						contains(t, unscored, "✓ "+name+" ")
					}
				})
			})
		}
	}
}

func TestClaudeWorksThroughTheListener(t *testing.T) {
	program, legacy, both := tool(t, claudeProgram), tool(t, ".bin/mcp-server-everything"), everythingServer(t)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		want := map[string]string{}
		for name, l := range map[string]*listening{"legacy": p.listen("--", legacy, "stdio"), "both": p.listen("--", both)} {
			for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
				c.mcp("add", name+"-"+transport, l.url+path, "--transport", transport, "--header", "Authorization: Bearer "+l.token).exits(0)
				want[name+"-"+transport] = transport + " connected"
			}
		}
		mcpform, err := binary()
		must(t, err)
		c.mcp("add", "piped", "--", mcpform, "proxy", "--", legacy, "stdio").exits(0)
		want["piped"] = "stdio connected"
		same(t, "claude mcp list", want, c.list())
	})
}

func TestInspectorWorksThroughTheListener(t *testing.T) {
	inspector, legacy, both := tool(t, ".bin/mcp-inspector"), tool(t, ".bin/mcp-server-everything"), everythingServer(t)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		inspect := func(l *listening, path string, args ...string) string {
			return p.thirdParty(inspector, append([]string{"--cli", l.url + path, "--header", "Authorization: Bearer " + l.token}, args...)...).exits(0)
		}
		l := p.listen("--", legacy, "stdio")
		for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
			contains(t, inspect(l, path, "--transport", transport, "--method", "tools/call", "--tool-name", "echo", "--tool-arg", "message=hi"), "Echo: hi")
		}
		contains(t, inspect(l, "/mcp", "--transport", "http", "--protocol-era", "auto", "--method", "tools/list"), `"echo"`)
		var list struct{ Tools []any }
		must(t, json.Unmarshal([]byte(inspect(p.listen("--", both), "/mcp", "--transport", "http", "--protocol-era", "modern", "--method", "tools/list")), &list))
		same(t, "tools of the modern server", 28, len(list.Tools))
	})
}

func TestListenerLeavesNoServerBehind(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"interrupt": syscall.SIGINT, "kill": syscall.SIGKILL, "idle": 0} {
		t.Run(name, func(t *testing.T) {
			server, err := fixtureServer()
			must(t, err)
			isolated(t, func() {
				args, transports := []string{"--", server, "-ignore-signals", "-ignore-eof"}, []string{"http", "http", "sse"}
				if signal == 0 {
					args, transports = append([]string{"--idle-timeout", "2s"}, args...), transports[:2]
				}
				l := newMachine(t).newProject("shop").listen(args...)
				servers := func() (pids []int) {
					for _, pid := range descendants(t, 1) {
						if path, _ := filepath.EvalSymlinks(fmt.Sprintf("/proc/%d/exe", pid)); filepath.Base(path) == "fixture" {
							pids = append(pids, pid)
						}
					}
					return pids
				}
				for i, transport := range append(transports, "http") {
					c, err := l.connect(transport, i == len(transports))
					must(t, err)
					_, err = c.call("1", "spawn", "{}")
					must(t, err)
				}
				if signal == 0 {
					waitFor(t, "the idle servers to end", func() bool { return len(servers()) == 0 })
					same(t, "the proxy runs", true, l.running())
					return
				}
				same(t, "servers and their children", 8, len(servers()))
				must(t, l.cmd.Process.Signal(signal))
				if code := l.wait(); signal == syscall.SIGINT {
					same(t, "exit code", 0, code)
				}
				nothingIsLeft(t)
			})
		})
	}
}
