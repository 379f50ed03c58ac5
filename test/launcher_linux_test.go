package test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

// stored is the value of a secret. It belongs in no file and no output.
const stored = "sto-8c1d03b6a4e7"

// withLauncher puts mcpform on PATH, and stores the secret "shop".
func (p *project) withLauncher() {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	p.putOnPath(program)
	p.setSecret("shop", stored)
}

func (p *project) storedIsInNoFile() {
	p.t.Helper()
	for path, content := range p.files() {
		if strings.Contains(content, stored) {
			p.t.Fatalf("%s holds the secret", path)
		}
	}
}

// nothingIsLeft may be called only inside isolated, where the test is the first process and inherits every orphan.
func nothingIsLeft(t tester) {
	t.Helper()
	same(t, "the test's process id", 1, os.Getpid())
	goneInTime(t, func() []int { return descendants(t, 1) })
}

func TestClaudeConnectsToASandboxedServerWithASecret(t *testing.T) {
	program, filesystem := tool(t, claudeProgram), tool(t, ".bin/mcp-server-filesystem")
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		p.putOnPath(filesystem)
		// The server's own root is everything, so only the kernel can refuse.
		write(t, p.path("mcpform.hcl"), `
server "stdio" "files" {
  command       = "mcp-server-filesystem"
  args          = ["/"]
  env           = { SHOP_KEY = secret("shop") }
  allowed_paths = ["docs"]
}
`)
		inside, outside := p.path("docs/inside.txt"), []string{p.path("beside.txt"), filepath.Join(p.home, "diary.txt")}
		for _, path := range append(outside, inside) {
			write(t, path, "text of "+path)
		}
		p.withLauncher()
		p.apply()
		same(t, "claude mcp list", map[string]string{"files": "stdio connected"}, c.list())
		nothingIsLeft(t)

		client := p.open("files")
		same(t, "the file inside", "text of "+inside, client.call("read_text_file", fmt.Sprintf(`{"path":%q}`, inside)))
		for _, path := range outside {
			contains(t, fmt.Sprint(client.try("read_text_file", fmt.Sprintf(`{"path":%q}`, path))), "EACCES")
			contains(t, fmt.Sprint(client.try("write_file", fmt.Sprintf(`{"path":%q,"content":"changed"}`, path))), "EACCES")
			same(t, "the file outside", "text of "+path, read(t, path))
		}
		var environments string
		for _, pid := range descendants(t, client.cmd.Process.Pid) {
			environments += read(t, fmt.Sprintf("/proc/%d/environ", pid))
			lacks(t, read(t, fmt.Sprintf("/proc/%d/cmdline", pid)), stored)
		}
		contains(t, environments, "SHOP_KEY="+stored+"\x00")
		client.leave()
		nothingIsLeft(t)
		p.storedIsInNoFile()

		p.mcpform("secret", "rm", "shop").exits(0)
		same(t, "claude mcp list without the secret", map[string]string{"files": "stdio failed"}, c.list())
	})
}

func TestClaudeCrossesTheBridgeWithASecretHeader(t *testing.T) {
	program, everything := tool(t, claudeProgram), tool(t, ".bin/mcp-server-everything")
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		c := newClaude(p, program)
		p.thirdParty("env", "PORT=3002", everything, "streamableHttp")
		p.thirdParty("env", "PORT=3003", everything, "sse")
		write(t, p.path("mcpform.hcl"), bridgeHCL("http", guard(t, "127.0.0.1:3002"), false)+bridgeHCL("sse", guard(t, "127.0.0.1:3003"), true))
		p.withLauncher()
		p.apply()
		same(t, "claude mcp list", map[string]string{"http": "stdio connected", "sse": "stdio connected"}, c.list())
		for _, name := range []string{"http", "sse"} {
			client := p.open(name)
			same(t, "echo over "+name, "Echo: "+wide, client.call("echo", `{"message":"`+wide+`"}`))
			client.leave()
		}
		p.storedIsInNoFile()
	})
}

// guard stands before a server that checks no header, and fails the test on a request without the secret. It returns its address.
func guard(t *testing.T, address string) string {
	t.Helper()
	waitFor(t, "a server at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+stored {
			t.Errorf("%s %s came with Authorization %q", r.Method, r.URL, got)
		}
		// Otherwise an early answer cuts off the request's body, which the proxy is still reading.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { front.CloseClientConnections(); front.Close() })
	return front.Listener.Addr().String()
}

// startsTheLauncher requires that a secret and a variable reach a server of each scope, though the client hides its environment.
func (r realCLI) startsTheLauncher() {
	r.t.Helper()
	var blocks string
	records := map[string]string{"user": filepath.Join(r.root, "user.json"), "project": filepath.Join(r.root, "project.json")}
	for scope, record := range records {
		blocks += fmt.Sprintf(`
server "stdio" "%[1]s-stdio" {
  scope   = %[1]q
  command = "fixture"
  args    = ["-record", %[2]q, %[3]q, "--team=${env("SHOP_TEAM")}"]
  env     = { KEY = secret("shop"), RENAMED = "Bearer ${env("SHOP_TOKEN")}", LITERAL = %[3]q }
}
`, scope, record, awkward)
	}
	r.configure(blocks)
	r.withLauncher()
	r.apply()
	r.trust(r.project)
	r.connect(r)
	for scope, record := range records {
		got, err := fixture.ReadRecord(record)
		must(r.t, err)
		same(r.t, scope+" arguments", []string{"-record", record, awkward, "--team=blue"}, got.Args)
		same(r.t, scope+" variables", []string{stored, "Bearer " + token, awkward}, []string{got.Env["KEY"], got.Env["RENAMED"], got.Env["LITERAL"]})
		contains(r.t, fmt.Sprint(scope, ": ", got.Methods), "notifications/initialized")
	}
	nothingIsLeft(r.t)
	r.storedIsInNoFile()
	r.tokenIsInNoFile()
	r.settled()
}

func TestCodexStartsTheLauncher(t *testing.T) { codexCLI.with(t, realCLI.startsTheLauncher) }

func TestGeminiStartsTheLauncher(t *testing.T) { geminiCLI.with(t, realCLI.startsTheLauncher) }
