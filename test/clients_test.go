package test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

// token is the value of a variable that the servers refer to. It belongs in no file and no output.
const token = "tok-4f9a1c77e2b0"

// awkward is literal text that each syntax has to escape.
const awkward = `a "quoted" \ back, é # {x}`

// scoped is the fixture servers that are declared in one scope.
type scoped struct {
	realCLI
	scope  string
	remote map[string]*fixture.Server // by transport
}

func (s scoped) recordFile() string { return filepath.Join(s.root, s.scope+".json") }

// declare starts the remote servers, and returns the HCL for them and for a stdio one.
func (s scoped) declare() string {
	args, tools := fmt.Sprintf(`"-record", %q, "two words", %q`, s.recordFile(), awkward), ""
	if s.referenceInArgs {
		args += `, "--team=${env("SHOP_TEAM")}"`
	}
	if s.tools {
		tools = `tools = ["echo", "read_file"]`
	}
	text := fmt.Sprintf(`
server "stdio" "%[1]s-stdio" {
  scope   = %[1]q
  command = "fixture"
  args    = [%[2]s]
  env     = { LITERAL = %[3]q, SHOP_TOKEN = env("SHOP_TOKEN") }
  timeout = "90s"
  %[4]s
}
`, s.scope, args, awkward, tools)
	for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		if transport == "sse" && !s.sse {
			continue
		}
		s.remote[transport] = fixture.New(fixture.Options{})
		listener := httptest.NewServer(s.remote[transport])
		s.t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
		text += fmt.Sprintf(`
server "http" "%[1]s-%[2]s" {
  scope     = %[1]q
  transport = %[2]q
  url       = %[3]q
  headers   = { Authorization = "Bearer ${env("SHOP_TOKEN")}", X-Team = env("SHOP_TEAM"), X-Scope = %[1]q }
  timeout   = "90s"
}
`, s.scope, transport, listener.URL+path)
	}
	return text
}

// received requires that the client has started each server, as it was declared.
func (s scoped) received() {
	s.t.Helper()
	got, err := fixture.ReadRecord(s.recordFile())
	must(s.t, err)
	args := []string{"-record", s.recordFile(), "two words", awkward}
	if s.referenceInArgs {
		args = append(args, "--team=blue")
	}
	same(s.t, s.scope+" arguments", args, got.Args)
	same(s.t, s.scope+" variables", []string{awkward, token}, []string{got.Env["LITERAL"], got.Env["SHOP_TOKEN"]})
	same(s.t, s.scope+" working folder", s.dir, got.Dir)
	contains(s.t, fmt.Sprint(s.scope, " stdio: ", got.Methods), "notifications/initialized")
	for transport, server := range s.remote {
		got := server.Record()
		contains(s.t, fmt.Sprint(s.scope, " ", transport, ": ", got.Methods), "notifications/initialized")
		sent := map[string]bool{}
		for _, header := range got.Headers {
			// Only messages count: a client may look for a login's metadata without these headers.
			if strings.HasPrefix(header.Get("Content-Type"), "application/json") {
				sent[header.Get("Authorization")+", "+header.Get("X-Team")+", "+header.Get("X-Scope")] = true
			}
		}
		same(s.t, s.scope+" "+transport+" headers", map[string]bool{"Bearer " + token + ", blue, " + s.scope: true}, sent)
	}
}

// trustShown returns what mcpform clients says about the client's trust in the folder.
func (r realCLI) trustShown() string {
	r.t.Helper()
	var shown struct {
		Clients []struct{ Name, Trust string }
	}
	must(r.t, json.Unmarshal([]byte(r.mcpform("clients", "--json").exits(0)), &shown))
	for _, c := range shown.Clients {
		if c.Name == r.name {
			return c.Trust
		}
	}
	return "not listed"
}

// configure writes the configuration for this client alone, and sets what the fixture servers need.
func (r realCLI) configure(blocks string) {
	r.t.Helper()
	r.project.env["PATH"] = filepath.Dir(r.server) + string(filepath.ListSeparator) + r.project.env["PATH"]
	r.project.env["SHOP_TOKEN"], r.project.env["SHOP_TEAM"] = token, "blue"
	write(r.t, r.path("mcpform.hcl"), fmt.Sprintf("mcpform {\n  clients = [%q]\n}\n%s", r.name, blocks))
}

// tokenIsInNoFile looks at the home and the project.
func (r realCLI) tokenIsInNoFile() {
	r.t.Helper()
	for path, content := range r.files() {
		if strings.Contains(content, token) {
			r.t.Fatalf("%s holds the token", path)
		}
	}
}

// startsWhatIsApplied applies servers to both scopes, and has the client start them: first
// in a folder that it does not trust, if it asks. It returns what the client said about them.
func (r realCLI) startsWhatIsApplied() string {
	r.t.Helper()
	user, project := scoped{r, "user", map[string]*fixture.Server{}}, scoped{r, "project", map[string]*fixture.Server{}}
	r.configure(user.declare() + project.declare())
	r.apply()
	r.tokenIsInNoFile()
	if r.trust != nil {
		same(r.t, "trust after apply", "no", r.trustShown())
		r.connect(r)
		same(r.t, "record of a project server in an untrusted folder", "", read(r.t, project.recordFile()))
		r.trust(r.project)
		same(r.t, "trust once granted", "yes", r.trustShown())
	}
	said := r.connect(r)
	user.received()
	project.received()
	r.settled()
	r.mcpform("check").exits(0)
	return said
}

// addsItsOwn has the client add a server, which rewrites its file, and requires that mcpform sees that server.
func (r realCLI) addsItsOwn(scope string) {
	r.t.Helper()
	r.run(r.add(scope)...).exits(0)
	var plan struct {
		Unmanaged []struct{ Server, Scope string }
	}
	must(r.t, json.Unmarshal([]byte(r.mcpform("plan", "--json").exits(0)), &plan))
	contains(r.t, fmt.Sprint(plan.Unmanaged), "{theirs "+scope+"}")
}

func TestCodexStartsWhatIsApplied(t *testing.T) {
	codexCLI.with(t, func(r realCLI) {
		var status struct {
			Data []struct {
				Name  string
				Tools map[string]any
			}
		}
		must(t, json.Unmarshal([]byte(r.startsWhatIsApplied()), &status))
		counts, all := map[string]int{}, len(fixture.ToolNames())
		for _, server := range status.Data {
			counts[server.Name] = len(server.Tools)
		}
		same(t, "tools that Codex offers", map[string]int{"user-stdio": 2, "project-stdio": 2, "user-http": all, "project-http": all}, counts)
		for _, name := range []string{"user-stdio", "project-stdio"} {
			var got struct {
				Timeout float64  `json:"tool_timeout_sec"`
				Tools   []string `json:"enabled_tools"`
			}
			must(t, json.Unmarshal([]byte(r.run("mcp", "get", name, "--json").exits(0)), &got))
			same(t, "timeout", 90, got.Timeout)
			same(t, "tools", []string{"echo", "read_file"}, got.Tools)
		}
		r.addsItsOwn("user")
		r.settled()
	})
}

func TestGeminiStartsWhatIsApplied(t *testing.T) {
	geminiCLI.with(t, func(r realCLI) {
		same(t, "connected servers", 6, strings.Count(r.startsWhatIsApplied(), "- Connected"))
		for scope, dir := range map[string]string{"user": r.home, "project": r.dir} {
			file := filepath.Join(dir, ".gemini", "settings.json")
			r.addsItsOwn(scope)
			contains(t, read(t, file), token)

			plan := r.mcpform("plan", "--detailed-exitcode")
			shown := plan.exits(2) + plan.stderr.String()
			contains(t, shown, scope+"-stdio", scope+"-http", "SHOP_TOKEN", "a secret may have reached the disk")
			apply := r.mcpform("apply", "-y")
			lacks(t, shown+apply.exits(0)+apply.stderr.String()+r.mcpform("plan", "--json").exits(0), token)
			r.settled()
			lacks(t, read(t, file), token)
			contains(t, read(t, file), "${SHOP_TOKEN}", `"theirs"`)
		}
	})
}

func TestOpenCodeStartsWhatIsApplied(t *testing.T) {
	opencodeCLI.with(t, func(r realCLI) {
		same(t, "connected servers", 6, strings.Count(r.startsWhatIsApplied(), "connected"))
		same(t, "trust", "not-asked", r.trustShown())
		var config struct {
			MCP map[string]struct{ Timeout int }
		}
		must(t, json.Unmarshal([]byte(r.run("--pure", "debug", "config").exits(0)), &config))
		for _, name := range []string{"user-stdio", "user-http", "project-stdio", "project-http"} {
			same(t, "timeout of "+name, 90_000, config.MCP[name].Timeout)
		}
		r.addsItsOwn("user")
		r.settled()
	})
}

func TestCopilotStartsWhatIsApplied(t *testing.T) {
	copilotCLI.with(t, func(r realCLI) {
		offered := r.startsWhatIsApplied()
		for _, scope := range []string{"user", "project"} {
			contains(t, offered, scope+"-stdio-echo", scope+"-stdio-read_file", scope+"-http-sleep", scope+"-sse-sleep")
			lacks(t, offered, scope+"-stdio-sleep")
			contains(t, r.run("mcp", "get", scope+"-stdio", "--json").exits(0), `"timeout": 90000`)
		}
		r.addsItsOwn("user")
		r.settled()
	})
}
