package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/history"
)

const typedCredential = "plum-quince-medlar-77"

func wantNoCredential(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(text, "plum-quince") {
			t.Fatalf("a credential is in %s", text)
		}
	}
}

func TestAddServerInEveryWay(t *testing.T) {
	c := startConsole(t, nil)
	credential := FormValue{Kind: "text", Text: typedCredential}
	for _, request := range []NewServerRequest{
		{Name: "My Files", Description: "Reads ${it}", Command: `npx -y "a b" '' C:\tools ${HOME}`, Env: map[string]FormValue{"API_KEY": credential, "B": {Kind: "env", Text: "B"}}},
		{Name: "remote", URL: "https://example.com/sse", Transport: "sse", Headers: map[string]FormValue{"Authorization": {Kind: "text", Text: "Bearer " + typedCredential}}},
		{Name: "boxed", Image: "example.com/box:1", Args: []string{"--password", typedCredential}},
		{Name: "lone", JSON: `{"command": "x"}`},
		{JSON: "```json\n" + `{"mcpServers": {"pasted": {"command": "y", "env": {"TOKEN": "` + typedCredential + `"}}}}` + "\n```"},
	} {
		wantNoCredential(t, c.call("POST /servers", request, http.StatusCreated, nil))
	}
	wantSame(t, c.read("mcpform.hcl"), `server "stdio" "my-files" {
  name        = "My Files"
  description = literal("Reads $${it}")
  command     = "npx"
  args        = ["-y", "a b", "", "C:\\tools", literal("$${HOME}")]
  env = {
    API_KEY = secret("API_KEY")
    B       = env("B")
  }
}

server "http" "remote" {
  url       = "https://example.com/sse"
  transport = "sse"
  headers   = { Authorization = "Bearer ${secret("REMOTE_TOKEN")}" }
}

server "docker" "boxed" {
  image = "example.com/box:1"
  args  = ["--password", secret("BOXED_PASSWORD")]
}

server "stdio" "lone" {
  command = "x"
}

server "stdio" "pasted" {
  command = "y"
  env     = { TOKEN = secret("TOKEN") }
}
`)
	var edit ServerEdit
	c.call("POST /servers", NewServerRequest{Name: "own", Scope: "user", Command: "z", Env: map[string]FormValue{"MY_TOKEN": credential}}, http.StatusCreated, &edit)
	wantSame(t, edit, ServerEdit{[]string{"user:own"}, []string{"~/.config/mcpform/mcpform.hcl"}, "", []ServerCredential{{"own", "env.MY_TOKEN", "MY_TOKEN", "", true}}, []ServerProblem{}})

	before := c.read("mcpform.hcl")
	c.call("POST /servers", NewServerRequest{Name: "lone", Command: "x"}, http.StatusConflict, nil)
	c.call("POST /servers", NewServerRequest{JSON: `{"lone": {"command": "x"}}`}, http.StatusConflict, nil)
	for _, request := range []NewServerRequest{
		{Name: "a"}, {Command: "x"}, {Name: "a", Command: " "}, {Name: "a", Command: `x "`}, {Name: "a", Command: "x", URL: "https://example.com"},
		{Name: "a", URL: "nonsense"}, {Name: "a", Image: "Not An Image"}, {JSON: "{"}, {JSON: "{}"}, {JSON: `{"command": "x"}`}, {Name: "a\nb", Command: "x"},
		{Name: "a", Command: "x", Clients: []string{"nobody"}}, {Name: "a", Command: "x", Env: map[string]FormValue{"A": {Kind: "expression", Text: `file("x")`}}},
	} {
		c.call("POST /servers", request, http.StatusBadRequest, nil)
	}
	wantSame(t, c.read("mcpform.hcl"), before)
}

const personalServer = `# Mine.
server "stdio" "db" {
  command = upper("run") # computed
  args    = ["--token", "plum-quince-1", "--password", "plum-quince-2", path.project, "${1 + 1}"]
  env = {
    # The key.
    API_KEY  = "plum-quince-key-3"
    AGAIN    = "x plum-quince-key-3"
    PASSWORD = trimspace("plum-quince-4")
    URL      = "postgres://u:plum-quince-5@${env("HOST")}/db"
    TOKEN    = env("TOKEN", "plum-quince-6")
    LEVEL    = "info"
  }
}

server "http" "many" {
  for_each = ["a"]
  enabled  = false
  url      = "https://u:plum-quince-7@example.com/${secret("path", "plum-quince-8")}"
  headers  = merge({ Authorization = format("Bearer %s", "plum-quince-9") }, {
    A = secret("a", "plum-quince-10") # password = "plum-quince-11"
  })
}
`

func TestConfigureKeepsWhatIsMaskedOrComputed(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": "", "mcpform.local.hcl": personalServer})
	const put = "PUT /servers/local:db/config"
	var d ServerDetail
	wantNoCredential(t, c.call("GET /servers/local:db", nil, http.StatusOK, &d), c.call("GET /servers", nil, http.StatusOK, nil),
		c.call("GET /servers/local:many-a", nil, http.StatusOK, nil))
	command, args, env := d.Config.Settings[0], d.Config.Settings[1].List, d.Config.Settings[2].Map
	wantSame(t, command, ServerSetting{Path: "command", ReadOnly: "A form would lose this expression.", Expression: `upper("run")`, File: "mcpform.local.hcl", Line: 3})

	text := func(s string) SettingValue { return SettingValue{Value: &FormValue{Kind: "text", Text: s}} }
	for why, change := range map[string]SettingChange{
		"would lose":          {Path: "command", SettingValue: text("x")},
		"holds an expression": {Path: "env", Unset: true},
		"mcpform.local.hcl:4": {Path: "args", SettingValue: SettingValue{List: args[:5]}},
		"mcpform.local.hcl:9": {Path: "env", Key: "PASSWORD", Unset: true},
		"afresh":              {Path: "env", Key: "COPY", SettingValue: SettingValue{Value: new(env["API_KEY"])}},
		"would not be valid":  {Path: "limits.memory", SettingValue: text("much")},
		"takes a number":      {Path: "max_restarts", SettingValue: text("1\nrecord = true")},
		"takes a list":        {Path: "tools", SettingValue: text("a")},
		`mean \"timeout\"`:    {Path: "timeot", SettingValue: text("1s")},
		"no attribute":        {Path: "for_each", SettingValue: text("a")},
	} {
		answer := c.call(put, ServerConfigUpdate{Changes: []SettingChange{{Path: "cwd", SettingValue: text(".")}, change}}, http.StatusBadRequest, nil)
		wantIn(t, answer, why)
		wantNoCredential(t, answer)
	}
	wantSame(t, c.read("mcpform.local.hcl"), personalServer)

	env["LEVEL"], env["NEW_KEY"] = FormValue{Kind: "text", Text: "debug"}, FormValue{Kind: "text", Text: typedCredential}
	update := ServerConfigUpdate{d.Config.Revision, []SettingChange{{Path: "args", SettingValue: SettingValue{List: args[2:]}}, {Path: "env", SettingValue: SettingValue{Map: env}}}}
	var edit ServerEdit
	c.call(put, update, http.StatusOK, &edit)
	wantSame(t, c.read("mcpform.local.hcl"), strings.NewReplacer(`"--token", "plum-quince-1", `, "", `"info"`, "\"debug\"\n    NEW_KEY  = secret(\"NEW_KEY\")").Replace(personalServer))
	wantSame(t, edit.Credentials, []ServerCredential{{"db", "env.NEW_KEY", "NEW_KEY", "", true}})
	wantSame(t, edit.Revision, c.server("local:db").Config.Revision)

	c.call(put, update, http.StatusConflict, nil)
	update = ServerConfigUpdate{edit.Revision, []SettingChange{{Path: "name", SettingValue: text("Renamed")}}}
	c.write("mcpform.local.hcl", "# An edit elsewhere is no conflict.\n"+c.read("mcpform.local.hcl"))
	c.call(put, update, http.StatusOK, &edit)
	wantSame(t, edit.IDs, []string{"local:Renamed"})
	wantIn(t, c.read("mcpform.local.hcl"), "# An edit elsewhere")
}

func TestEditsLeaveSharedBlocksAndHoldToPolicy(t *testing.T) {
	const hcl = `policy { allow_commands = ["good *"] }
module "m" { source = "./m" }
server "stdio" "db" {
  for_each = ["a", "b"]
  command  = "good"
  args     = [each.key]
}
server "stdio" "old" { command = "bad" }
server "stdio" "one" { command = "good" }
`
	c := startConsole(t, map[string]string{"mcpform.hcl": hcl, "m/mcpform.module.hcl": `server "stdio" "inner" { command = "good" }`, "../.claude.json": `{"mcpServers": {"stray": {"command": "x"}}}`})
	set := func(command string) string {
		return `{"changes": [{"path": "command", "value": {"kind": "text", "text": "` + command + `"}}]}`
	}
	for id, why := range map[string]string{"project:db-a": "for_each", "project:inner": "module"} {
		wantIn(t, c.server(id).Config.ReadOnly, why)
		wantIn(t, c.call("PUT /servers/"+id+"/config", set("good"), http.StatusBadRequest, nil), why)
		wantIn(t, c.call("DELETE /servers/"+id, nil, http.StatusBadRequest, nil), why)
		wantIn(t, c.call("POST /servers/"+id+"/disable", nil, http.StatusBadRequest, nil), why)
	}
	wantIn(t, c.call("DELETE /servers/user:stray", nil, http.StatusConflict, nil), "Import it")
	wantIn(t, c.call("PUT /servers/project:one/config", set("bad"), http.StatusBadRequest, nil), "policy")
	wantIn(t, c.call("POST /servers", NewServerRequest{Name: "new", Command: "bad"}, http.StatusBadRequest, nil), "policy")
	wantSame(t, c.read("mcpform.hcl"), hcl)
	c.call("PUT /servers/project:old/config", set("good"), http.StatusOK, nil)

	c.run("POST /servers/project:inner/disable?personal=true", nil, history.Completed)
	wantSame(t, []bool{c.server("project:inner").Enabled, c.server("local:inner").Enabled}, []bool{true, false})
	c.run("POST /servers/local:inner/enable", nil, history.Completed)
	c.call("GET /servers/local:inner", nil, http.StatusNotFound, nil)
}

func TestDisableEnableAndRemoveOnlyEditTheHCL(t *testing.T) {
	const hcl = "# Kept.\nserver \"stdio\" \"git\" {\n  name    = \"GitHub\"\n  command = \"hub\"\n  args    = [\"-v\"]\n}\n"
	c := startConsole(t, map[string]string{"mcpform.hcl": hcl})
	c.applyAll(false)
	entries := c.read(".mcp.json")
	wantSame(t, c.run("POST /servers/project:GitHub/disable", nil, history.Completed).Type, "disable")
	off := c.server("project:GitHub")
	wantSame(t, []any{c.servers("").Total, off.Enabled, off.Summary, off.Pending[0].Action}, []any{1, false, "hub -v", "delete"})
	c.call("PUT /servers/project:GitHub/config", `{"changes": [{"path": "timeout", "unset": true}]}`, http.StatusOK, nil)
	c.run("POST /servers/project:GitHub/enable", nil, history.Completed)
	wantSame(t, c.read("mcpform.hcl"), hcl)

	c.call("DELETE /servers/project:GitHub", nil, http.StatusOK, nil)
	wantSame(t, []string{c.read("mcpform.hcl"), c.read(".mcp.json")}, []string{"# Kept.\n", entries})
	wantIn(t, c.server("project:GitHub").StatusReason, "no longer declared")
	c.applyAll(false)
	c.call("DELETE /servers/project:GitHub", nil, http.StatusNotFound, nil)
}
