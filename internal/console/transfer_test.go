package console

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/engine/config"
)

func TestExportLeavesSecretsOut(t *testing.T) {
	c := startConsole(t, map[string]string{
		"mcpform.hcl":      "# token: hunter1\n" + plannedServer + "variable \"pin\" {\n  sensitive = true\n  default = \"hunter2\"\n}\n",
		"team.mcpform.hcl": "module \"m\" {\n  source = \"./m\"\n  word = \"hunter5\"\n}\n",
		"m/" + config.ModuleFile: "variable \"word\" {\n  sensitive = true\n}\n" + `server "stdio" "inner" {
  scope   = "local"
  command = "inner-mcp"
  args    = [var.word]
}`,
		"mcpform.local.hcl": `server "stdio" "db" {
  for_each = { a = "hunter3" }
  command  = "db-mcp"
  env      = { PASSWORD = each.value, API_KEY = "hunter4" }
}`,
	})
	var exported ExportedFiles
	wantText(t, c.call("GET /config/export", nil, http.StatusOK, &exported), "!hunter", "files-mcp", "db-mcp")
	// Importing an export where it was made keeps the secrets.
	c.call("POST /config/import", exported, http.StatusOK, nil)
	wantText(t, c.read("mcpform.hcl"), "hunter2")
	wantText(t, c.call("POST /config/import?global=true", ImportRequest{Files: map[string]string{"mcpform.hcl": exported.Files["mcpform.hcl"]}}, http.StatusBadRequest, nil), "mcpform.hcl:1: (sensitive) stands")
}

func TestImportFiles(t *testing.T) {
	const broken = "server \"stdio\" {\r\n"
	c := startConsole(t, map[string]string{"mcpform.hcl": broken})
	files := func(name, text string) ImportRequest { return ImportRequest{Files: map[string]string{name: text}} }
	for _, name := range []string{"../mcpform.hcl", "sub/a.mcpform.hcl", `sub\a.mcpform.hcl`, ".mcp.json", "mcpform.lock", ".a.mcpform.hcl", ""} {
		wantText(t, c.call("POST /config/import", files(name, plannedServer), http.StatusBadRequest, nil), "is not the name")
	}
	wantText(t, c.call("POST /config/import", files("mcpform.hcl", "server \"stdio\" \"a\" {\n}\n"), http.StatusBadRequest, nil), "would not be valid")
	request := files("mcpform.hcl", plannedServer)
	request.Files["mcpform.local.hcl"] = "\ufeff" + strings.Replace(plannedServer, `"files"`, `"mine"`, 1)
	wantText(t, c.call("POST /config/import", request, http.StatusConflict, nil), `"replaces":["mcpform.hcl"]`)
	if entries, _ := os.ReadDir(c.dir); len(entries) != 2 || c.read("mcpform.hcl") != broken {
		t.Fatalf("a refused import wrote: %v", entries)
	}
	request.Replace = []string{"mcpform.hcl"}
	var result ImportResult
	c.call("POST /config/import", request, http.StatusOK, &result)
	if c.read(strings.Replace(result.Kept["mcpform.hcl"], "~", "..", 1)) != broken || len(c.planned("").Changes) != 2 {
		t.Errorf("the result is %+v", result)
	}
	wantText(t, c.read(".gitignore"), "mcpform.local.hcl")
}

func TestImportClientsServers(t *testing.T) {
	c := startConsole(t, map[string]string{".mcp.json": `{"mcpServers": {"old": {"command": "old-mcp"}}}`, "../.claude.json": `{"mcpServers": {"mine": {"command": "my-mcp"}}}`})
	wantText(t, c.call("POST /config/import", `{"mcpServers": {"new": {"command": "new-mcp", "env": {"API_KEY": "hunter2"}}}}`, http.StatusOK, nil), "!hunter2", `"stored":true`)
	c.call("POST /config/import", ImportRequest{JSON: `{"command": "lone-mcp"} // alone`, Name: "lone", Scope: "local"}, http.StatusOK, nil)
	c.call("POST /config/import", `{"mcpServers": {"masked": {"command": "x", "env": {"API_KEY": "(sensitive)"}}}}`, http.StatusBadRequest, nil)
	c.call("POST /config/import", `{}`, http.StatusBadRequest, nil)

	wantText(t, c.call("GET /config/unmanaged", nil, http.StatusOK, nil), `"name":"old"`, `"name":"mine"`)
	c.call("POST /config/unmanaged/import", UnmanagedChoice{Names: []string{"old"}}, http.StatusOK, nil)
	wantText(t, c.call("GET /config/unmanaged", nil, http.StatusOK, nil), `"total":1`)
	c.call("POST /config/unmanaged/import", `{}`, http.StatusOK, nil)
	wantText(t, c.read("mcpform.hcl"), "new-mcp", "old-mcp", "!hunter2", "!masked")
	wantText(t, c.read("mcpform.local.hcl"), "lone-mcp")
	wantText(t, c.read("../.config/mcpform/mcpform.hcl"), "my-mcp")
}
