package test

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

// remoteNotes declares the project's server "notes", and returns the fixture behind it.
func (r realCLI) remoteNotes() *fixture.Server {
	r.t.Helper()
	server := fixture.New(fixture.Options{})
	listener := httptest.NewServer(server)
	r.t.Cleanup(listener.Close)
	r.configure(fmt.Sprintf("server \"http\" \"notes\" {\n  url = %q\n}\n", listener.URL+"/mcp"))
	return server
}

func TestCodexBreaksOnACommandMergedWithAURL(t *testing.T) {
	codexCLI.with(t, func(r realCLI) {
		r.remoteNotes()
		r.apply()
		write(t, filepath.Join(r.home, ".codex", "config.toml"), "[mcp_servers.notes]\ncommand = \"fixture\"\n")
		r.trust(r.project)
		r.run("mcp", "list").fails("url")
		r.mcpform("plan").fails("notes", "both a command and a url")
	})
}

func TestOpenCodeTakesTheProjectsTransport(t *testing.T) {
	opencodeCLI.with(t, func(r realCLI) {
		remote, record := r.remoteNotes(), filepath.Join(r.root, "local.json")
		r.apply()
		write(t, filepath.Join(r.home, ".config", "opencode", "opencode.json"),
			fmt.Sprintf(`{"mcp": {"notes": {"type": "local", "command": ["fixture", "-record", %q]}}}`, record))
		contains(t, r.connect(r), "connected")
		contains(t, fmt.Sprint(remote.Record().Methods), "initialize")
		same(t, "record of the user's server", "", read(t, record))
		r.mcpform("plan").exits(0)
	})
}
