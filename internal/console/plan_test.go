package console

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/internal/history"
)

const plannedServer = `server "stdio" "files" {
  command = "files-mcp"
  args    = ["one"]
}
`

func (c *testConsole) planned(query string) (p PlanReview) {
	c.t.Helper()
	c.call("GET /plan"+query, nil, http.StatusOK, &p)
	return p
}

// applyAll applies the plan of a configuration, and wants the next to be empty.
func (c *testConsole) applyAll(global bool) (outcome PlanOutcome) {
	c.t.Helper()
	query := map[bool]string{true: "?global=true"}[global]
	job := c.run("POST /apply", ApplyRequest{PlanChoice{Global: global}, c.planned(query).Digest}, history.Completed)
	must(c.t, json.Unmarshal(job.Result, &outcome))
	if p := c.planned(query); len(p.Changes)+len(p.Unseen) > 0 {
		c.t.Fatalf("after an apply, the plan is %+v", p)
	}
	return outcome
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q to occur (%v) in %s", part, !absent, text)
		}
	}
}

func TestPlanWritesNothingAndApplyTakesOnlyItsDigest(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": strings.Replace(plannedServer, `"one"`, `"one", secret("db")`, 1), "mcpform.local.hcl": `server "stdio" "db" {
  command = "db-mcp"
  env     = { PASSWORD = "hunter2" }
}`})
	files := func() (paths []string) {
		must(t, filepath.WalkDir(c.home, func(path string, _ fs.DirEntry, err error) error { paths = append(paths, path); return err }))
		return paths
	}
	before := files()
	var first PlanReview
	wantText(t, c.call("GET /plan", nil, http.StatusOK, &first), "files-mcp one", `"launcher"`, "!hunter2")
	if again := c.planned(""); len(first.Changes) != 2 || again.Digest != first.Digest || !slices.Equal(before, files()) {
		t.Fatalf("planning twice gave %+v and %+v, and the files %v", first, again, files())
	}
	c.call("POST /apply", `{}`, http.StatusBadRequest, nil)
	// The masked plan reads the same.
	c.write("mcpform.local.hcl", strings.Replace(c.read("mcpform.local.hcl"), "hunter2", "hunter3", 1))
	c.call("POST /apply", ApplyRequest{Digest: first.Digest}, http.StatusConflict, nil)
	if disk.Exists(filepath.Join(c.dir, ".mcp.json")) {
		t.Fatal("a stale plan was applied")
	}
	outcome := c.applyAll(false)
	if outcome.Backup == "" || !slices.Equal(outcome.Restart, []string{"Claude Code"}) || !slices.Equal(outcome.UnsetSecrets, []string{"db"}) {
		t.Errorf("the outcome is %+v", outcome)
	}
}

func TestApplyThatWaitsForTheLockComparesAgain(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": plannedServer})
	c.applyAll(false)
	applied := c.read(".mcp.json")
	lock := flock.New(filepath.Join(c.place.State, "lock"))
	for status, meanwhile := range map[string]func(id string){
		history.Failed:    func(string) { c.write("mcpform.hcl", strings.Replace(plannedServer, "one", "three", 1)) },
		history.Cancelled: func(id string) { c.jobs.find(id).cancel() },
	} {
		c.write("mcpform.hcl", strings.Replace(plannedServer, "one", "two", 1))
		must(t, lock.Lock())
		var started JobStarted
		c.call("POST /apply", ApplyRequest{Digest: c.planned("").Digest}, http.StatusAccepted, &started)
		c.await(started.JobID, history.Running)
		meanwhile(started.JobID)
		must(t, lock.Unlock())
		if job := c.await(started.JobID, status); c.read(".mcp.json") != applied || job.Error != nil && job.Error.Code != codeConflict.name {
			t.Errorf("the job is %+v, and the file %s", job, c.read(".mcp.json"))
		}
	}
}

func TestDigestCoversUnseenEntries(t *testing.T) {
	entry := `{"mcpServers": {"files": {"type": "stdio", "command": "files-mcp", "args": ["one"]}}}`
	c := startConsole(t, map[string]string{"mcpform.hcl": plannedServer, ".mcp.json": entry})
	c.applyAll(false)
	// As after a pull, which changes both sides.
	pull := func(word string) PlanReview {
		c.write("mcpform.hcl", strings.Replace(plannedServer, "one", word, 1))
		c.write(".mcp.json", strings.Replace(entry, "one", word, 1))
		return c.planned("")
	}
	shown := pull("two")
	if len(shown.Changes) != 0 || len(shown.Unseen) != 1 {
		t.Fatalf("the plan is %+v", shown)
	}
	pull("three")
	c.call("POST /apply", ApplyRequest{Digest: shown.Digest}, http.StatusConflict, nil)
	c.applyAll(false)
}

func TestPlanChoicesAndRefusals(t *testing.T) {
	c := startConsole(t, nil)
	if c.planned("").Configured || c.planned("?global=true").Configured {
		t.Error("there is a configuration")
	}
	c.write("../.config/mcpform/mcpform.hcl", plannedServer)
	c.applyAll(true)
	wantText(t, c.read("../.claude.json"), "files-mcp")

	c.write("mcpform.hcl", "server \"stdio\" \"a\" {\n  comand = 1\n}\n")
	wantText(t, c.call("GET /plan", nil, http.StatusBadRequest, nil), `"file":"mcpform.hcl","line":2`)

	c.write("mcpform.hcl", plannedServer+"server \"docker\" \"box\" {\n  image = \"example.test/box:1\"\n  service {\n    port = 8080\n  }\n}\n")
	wantText(t, c.call("GET /plan", nil, http.StatusBadGateway, nil), "DOCKER_ERROR", "--skip-provider docker")
	p := c.planned("?skipProvider=docker")
	if len(p.Waiting) != 1 || len(p.Changes) != 1 {
		t.Fatalf("the plan is %+v", p)
	}
	c.run("POST /apply", ApplyRequest{PlanChoice{SkipProvider: []string{"docker"}}, p.Digest}, history.Completed)

	c.write("mcpform.hcl", plannedServer+"policy {\n  deny_commands = [\"files-mcp *\"]\n}\n")
	if p = c.planned(""); len(p.Refusal) == 0 {
		t.Fatalf("the plan is %+v", p)
	}
	wantText(t, c.call("POST /apply", ApplyRequest{Digest: p.Digest}, http.StatusBadRequest, nil), "the policy blocks")
}

func TestRestoreTakesOnlyWhatItShowed(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": plannedServer})
	c.applyAll(false)
	original := c.read(".mcp.json")
	c.write("mcpform.hcl", strings.Replace(plannedServer, "one", "two", 1))
	id := c.applyAll(false).Backup
	var backups Page[Backup]
	if c.call("GET /backups", nil, http.StatusOK, &backups); backups.Total != 2 || backups.Items[0].ID != id {
		t.Fatalf("the backups are %+v", backups)
	}
	var shown PlanReview
	c.call("GET /backups/"+id+"/plan", nil, http.StatusOK, &shown)
	applied := c.read(".mcp.json")
	c.write(".mcp.json", strings.Replace(applied, "two", "by hand", 1))
	c.call("POST /backups/"+id+"/restore", RestoreRequest{Digest: shown.Digest}, http.StatusConflict, nil)
	c.write(".mcp.json", applied)
	c.run("POST /backups/"+id+"/restore", RestoreRequest{Digest: shown.Digest}, history.Completed)
	if c.read(".mcp.json") != original {
		t.Errorf("the file is %s", c.read(".mcp.json"))
	}
	c.run("POST /backups/"+id+"/restore", nil, history.Completed)
	c.call("POST /backups/20200101-000000/restore", nil, http.StatusNotFound, nil)
}
