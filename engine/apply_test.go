package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/engine/disk"
)

const twoScopes = `
server "stdio" "team" {
  command = "x"
}
server "stdio" "mine" {
  scope   = "user"
  command = "y"
}
`

// Between a plan and its apply, a client may write its file.
func TestClientWritesAfterThePlan(t *testing.T) {
	t.Run("another key is kept", func(t *testing.T) {
		e := scratch(t, map[string]string{".claude.json": `{"n":1}`, "shop/mcpform.hcl": twoScopes})
		p, state := planned(e), filepath.Join(e.Home, ".claude.json")
		must(0, disk.Write(state, []byte(`{"n":2,"mcpServers":{"theirs":{"command":"z"}}}`), 0o600))
		must(p.Apply())
		if got := string(must(os.ReadFile(state))); got != `{"n":2,"mcpServers":{"mine":{"type":"stdio","command":"y"},"theirs":{"command":"z"}}}` {
			t.Errorf("got %s", got)
		}
		if !planned(e).Empty() {
			t.Error("the next plan is not empty")
		}
	})
	t.Run("a planned entry stops the whole apply", func(t *testing.T) {
		const project, theirs = "{ \"mcpServers\": { } }", `{"mcpServers":{"mine":{"command":"z"}}}`
		e := scratch(t, map[string]string{"shop/.mcp.json": project, "shop/mcpform.hcl": twoScopes})
		p, state := planned(e), filepath.Join(e.Home, ".claude.json")
		must(0, disk.Write(state, []byte(theirs), 0o600))
		if _, err := p.Apply(); err == nil || !strings.Contains(err.Error(), "changed after the plan") {
			t.Fatalf("got %v", err)
		}
		if string(must(os.ReadFile(state))) != theirs || string(must(os.ReadFile(filepath.Join(e.Dir, ".mcp.json")))) != project {
			t.Error("a file is not as it was")
		}
		if len(must(os.ReadDir(e.Dir))) != 2 || e.Backups.IDs() != nil || disk.Exists(filepath.Join(e.State, "journal.json")) {
			t.Error("something was left behind")
		}
	})
}
