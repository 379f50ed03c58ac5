package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpform/mcpform/internal/history"
)

const twoClients = "mcpform {\n  clients = [\"claude-code\", \"cursor\"]\n}\n\n"

func (c *testConsole) servers(query string) (l ServerList) {
	c.t.Helper()
	c.call("GET /servers"+query, nil, http.StatusOK, &l)
	return l
}

func (c *testConsole) server(id string) (d ServerDetail) {
	c.t.Helper()
	c.call("GET /servers/"+id, nil, http.StatusOK, &d)
	return d
}

// grid sums up each server in a line.
func (c *testConsole) grid(query string) (lines []string) {
	c.t.Helper()
	for _, s := range c.servers(query).Items {
		line := fmt.Sprintf("%s %s managed=%v", s.ID, s.Provider, s.Managed)
		for _, cell := range s.ClientStates {
			line += strings.TrimSuffix(" "+cell.Client+":"+cell.State+":"+cell.Action, ":")
		}
		lines = append(lines, line)
	}
	return lines
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func TestServersFollowEveryFileAtOnce(t *testing.T) {
	c := startConsole(t, map[string]string{
		"mcpform.hcl":                    twoClients + `server "stdio" "files" { command = "one" }`,
		"../.config/mcpform/mcpform.hcl": `server "http" "mine" { url = "https://example.com/mcp" }`,
		"../.claude.json":                `{"mcpServers": {"stray": {"command": "x", "args": ["--token", "plum-quince-77"]}}}`,
	})
	wantSame(t, c.grid(""), []string{
		"project:files stdio managed=true claude-code:missing:create cursor:missing:create",
		"user:mine http managed=true claude-code:missing:create",
		"user:stray stdio managed=false claude-code:active",
	})
	wantSame(t, c.server("user:stray").Summary, "x --token (sensitive)")
	wantSame(t, c.servers("").Totals, ServerTotals{Servers: 3, Drift: 2, Unmanaged: 1, Clients: []string{"claude-code", "cursor"}})
	wantSame(t, len(c.grid("?filter="+url.QueryEscape(`{"drift":true,"clients":"cursor"}`))), 1)
	wantSame(t, c.servers("?search=EXAMPLE").Items[0].ID, "user:mine")
	wantSame(t, c.servers("?sort=-name&limit=1").Items[0].ID, "user:stray")

	c.applyAll(false)
	c.applyAll(true)
	wantSame(t, c.servers("").Totals.Drift, 0)
	c.write(".cursor/mcp.json", strings.Replace(c.read(".cursor/mcp.json"), "one", "two", 1))
	wantSame(t, c.server("project:files").Pending, []ServerChange{{"update", "drift", ".cursor/mcp.json", []string{"cursor"}, []string{"command"}}})

	first := c.server("project:files")
	for i := range 20 { // Of one size, and quicker than the files' clock.
		c.write("mcpform.hcl", twoClients+fmt.Sprintf(`server "stdio" "files" { command = "v%02d" }`, i))
		wantSame(t, c.server("project:files").Summary, fmt.Sprintf("v%02d", i))
	}
	if last := c.server("project:files"); !last.CreatedAt.Equal(first.CreatedAt) || !last.UpdatedAt.After(first.UpdatedAt) {
		t.Fatalf("times went from %v to %v", first.ServerSummary, last.ServerSummary)
	}
	c.write("m/mcpform.module.hcl", `server "stdio" "inner" { command = "a" }`)
	c.write("more.mcpform.hcl", `module "m" { source = "./m" }`)
	wantSame(t, c.server("project:inner").Source, &ServerSource{"m/mcpform.module.hcl", 1, "m"})
	c.write("m/mcpform.module.hcl", `server "stdio" "inner" { command = "b" }`)
	wantSame(t, c.server("project:inner").Summary, "b")
	c.call("GET /servers/project:none", nil, http.StatusNotFound, nil)
}

func TestServersAreListedWhateverIsBroken(t *testing.T) {
	c := startConsole(t, nil)
	wantSame(t, c.servers(""), ServerList{Items: []*ServerSummary{}, Page: 1, Limit: 20, Problems: []ServerProblem{}, Totals: ServerTotals{Clients: []string{}}})
	const good = "server \"stdio\" \"good\" {\n  command = \"npx\"\n  args = [\"-y\", \"pkg@1.2.3\"]\n}\n"
	c.write("mcpform.hcl", good+`server "stdio" "bad" { command = "x" }`)
	c.applyAll(false)
	c.write("mcpform.hcl", good+`server "stdio" "bad" { command = `)
	l := c.servers("")
	wantSame(t, []any{l.Total, l.Items[0].Managed, l.Items[1].Version, l.Problems[0].Severity, l.Problems[0].File, l.Problems[0].Line}, []any{2, true, "1.2.3", "error", "mcpform.hcl", 5})
	wantIn(t, c.call("DELETE /servers/project:bad", nil, http.StatusBadRequest, nil), "mcpform.hcl:5")

	c.write("mcpform.hcl", good+"server \"docker\" \"web\" {\n  image = \"example.com/web:2\"\n  service { port = 8080 }\n}\n")
	web := c.server("project:web")
	wantSame(t, []any{web.Image, web.Version, web.Service, web.Drift, web.Status}, []any{"example.com/web:2", "2", true, true, "stopped"})
	wantIn(t, web.Problems[0].Message, "Docker")
	wantIn(t, c.call("POST /servers/project:web/start", nil, http.StatusConflict, nil), "not been applied")
	wantIn(t, c.call("POST /servers/project:good/stop", nil, http.StatusConflict, nil), "is no service")

	c.write(".mcp.json", "{")
	l = c.servers("")
	wantSame(t, []any{l.Total, l.Problems[0].File}, []any{2, ".mcp.json"})
}

func TestServerShowsWhatWasLastSeen(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": `server "stdio" "f" { command = "fixture" }`})
	if d := c.server("project:f"); d.Health != nil || len(d.Tools) > 0 || d.Status != "stopped" {
		t.Fatalf("looking has started it: %+v", d)
	}
	c.run("POST /servers/project:f/inspect", `{"trust": true}`, history.Completed)
	all := c.server("project:f")
	wantSame(t, []any{all.Status, all.Health.Tools, c.servers("").Totals.Tokens}, []any{"running", len(all.Tools), all.Tokens})
	c.call("PUT /servers/project:f/config", `{"changes": [{"path": "tools", "list": [{"kind": "text", "text": "echo"}]}]}`, http.StatusOK, nil)
	one := c.server("project:f")
	enabled := slices.DeleteFunc(slices.Clone(one.Tools), func(tool ServerTool) bool { return !tool.Enabled })
	if len(one.Tools) != len(all.Tools) || len(enabled) != 1 || enabled[0].Name != "echo" || one.Tokens >= all.Tokens || one.Tokens < enabled[0].Tokens {
		t.Fatalf("with one tool: %+v", one)
	}
	c.call("PUT /servers/project:f/config", `{"changes": [{"path": "tools", "list": []}]}`, http.StatusOK, nil)
	wantSame(t, c.server("project:f").Health.Tools, 0)
}

func TestServersWhileManyEdit(t *testing.T) {
	c := startConsole(t, nil)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			c.call("POST /servers", NewServerRequest{Name: fmt.Sprint("s", i), Command: "x"}, http.StatusCreated, nil)
			c.server(fmt.Sprint("project:s", i))
		})
	}
	all.Wait()
	wantSame(t, c.servers("").Total, 8)
}

func TestProvidersAndClients(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": twoClients})
	wantIn(t, c.call("GET /providers", nil, http.StatusOK, nil), `"path":"limits.cpus","type":"number"`, `"path":"allowed_paths","type":"list"`, `"path":"timeout"`)
	var clients ClientList
	c.call("GET /clients", nil, http.StatusOK, &clients)
	listed := slices.DeleteFunc(clients.Items, func(c ClientInfo) bool { return !c.Listed })
	wantSame(t, []any{len(listed), listed[1].Name, len(listed[0].Scopes), len(listed[1].Scopes)}, []any{2, "cursor", 3, 2})
}
