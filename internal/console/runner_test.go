package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/internal/workspace"
)

// begin starts a job of the test's own, and returns its id.
func (c *testConsole) begin(kind, id string, do work) string {
	c.t.Helper()
	started, err := c.start(context.WithValue(c.t.Context(), visitKey{}, &visit{}), task{kind: kind, target: "server", id: id}, do)
	must(c.t, err)
	return started.Body.JobID
}

func applyAll(_ context.Context, w *workspace.Workspace, _ *job) (any, error) {
	_, err := w.Apply(workspace.Request{}, workspace.Approval{Show: func(*plan.Plan) {}})
	return nil, err
}

func TestCancelStopsAJobFromEitherConsole(t *testing.T) {
	c := startConsole(t, nil)
	for _, from := range []*testConsole{c, c.another()} {
		id := c.begin("test", "project:a", func(ctx context.Context, _ *workspace.Workspace, j *job) (any, error) {
			j.step(1, 3, "Calling")
			<-ctx.Done()
			return nil, ctx.Err()
		})
		if got := from.await(id, history.Running).Progress; got.Current != 1 || got.Total != 3 || got.Message != "Calling" {
			t.Errorf("the progress is %+v", got)
		}
		from.call("DELETE /jobs/"+id, nil, http.StatusOK, nil)
		from.await(id, history.Cancelled)
		from.call("DELETE /jobs/"+id, nil, http.StatusConflict, nil)
	}
	c.call("DELETE /jobs/nothing", nil, http.StatusNotFound, nil)
}

func TestApplyCancelledAtTheLockWritesNothing(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": "server \"stdio\" \"a\" {\n  command = \"fixture\"\n}\n"})
	held := flock.New(filepath.Join(c.place.State, "lock"))
	must(t, held.Lock())
	id := c.begin("apply", "", applyAll)
	for !strings.HasPrefix(c.await(id, history.Running).Progress.Message, "Waiting") {
		continue
	}
	c.call("DELETE /jobs/"+id, nil, http.StatusOK, nil)
	c.await(id, history.Cancelled)
	must(t, held.Close())
	if disk.Exists(filepath.Join(c.dir, ".mcp.json")) {
		t.Fatal("the cancelled job has written")
	}
	c.await(c.begin("apply", "", applyAll), history.Completed)
	c.read(".mcp.json")
}

func TestJobsHoldNoSecrets(t *testing.T) {
	const value = "correct horse battery"
	c := startConsole(t, nil)
	result := c.await(c.begin("install", "", func(_ context.Context, w *workspace.Workspace, _ *job) (any, error) {
		_, err := w.SetSecret("key", "", value, "")
		return map[string]string{"said": "it is " + value}, err
	}), history.Completed).Result
	if string(result) != `{"said":"it is (sensitive)"}` {
		t.Errorf("the result is %s", result)
	}
	failed := c.await(c.begin("test", "", func(_ context.Context, _ *workspace.Workspace, j *job) (any, error) {
		j.say("sending " + value)
		return nil, diag.New("refused "+value, "Do not send "+value)
	}), history.Failed)
	if failed.Error.Message != "refused (sensitive)" {
		t.Errorf("the error is %+v", failed.Error)
	}
	files, _ := filepath.Glob(filepath.Join(c.place.State, "console", "history.db*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), value) {
			t.Errorf("%s holds the secret", file)
		}
	}
}

func TestFailuresGetTheirCodes(t *testing.T) {
	c := startConsole(t, nil)
	for _, each := range []struct {
		hcl  string
		do   work
		want code
	}{
		{"server \"docker\" \"a\" {\n  image = \"a:1\"\n  service {\n    port = 8123\n  }\n}\n", applyAll, codeDocker},
		{"server \"stdio\" \"a\" {\n  Bitwarden = 1\n}\n", applyAll, codeValidation},
		{"", func(ctx context.Context, _ *workspace.Workspace, _ *job) (any, error) {
			return new(secret.Resolver).Resolve(ctx, "bw://item/password")
		}, codeBitwarden},
		{"", func(context.Context, *workspace.Workspace, *job) (any, error) { return nil, errors.New("odd") }, codeInternal},
		{"", func(context.Context, *workspace.Workspace, *job) (any, error) { panic("odd") }, codeInternal},
	} {
		c.write("mcpform.hcl", each.hcl)
		if got := c.await(c.begin("apply", "", each.do), history.Failed).Error; got.Code != each.want.name {
			t.Errorf("got %s: %s, want %s", got.Code, got.Message, each.want.name)
		}
	}
}

func TestLists(t *testing.T) {
	c := startConsole(t, nil)
	for _, each := range []string{"start b", "stop a", "start C", "test d"} {
		kind, id, _ := strings.Cut(each, " ")
		c.await(c.begin(kind, id, func(context.Context, *workspace.Workspace, *job) (any, error) { return nil, nil }), history.Completed)
	}
	for query, want := range map[string]string{
		"": "dCab", "sort=createdAt": "baCd", "sort=target.id": "abCd", "sort=-target.id&limit=3": "dCb", "limit=3&page=2": "b", "page=9": "",
		"sort=error.code": "dCab", "search=START+completed": "Cb", "filter=" + url.QueryEscape(`{"type":["stop","test"]}`): "da",
		"filter=" + url.QueryEscape(`{"type":"start","target.id":"b","progress.total":1}`): "b",
	} {
		var page Page[history.Job]
		c.call("GET /jobs?"+query, nil, http.StatusOK, &page)
		got := ""
		for _, job := range page.Items {
			got += job.Target.ID
		}
		if got != want || page.Items == nil || !strings.Contains(query, "limit") && page.Limit != 20 || strings.Contains(query, "page") && page.Total != 4 {
			t.Errorf("%s: got %q of %d, want %q", query, got, page.Total, want)
		}
	}
	for _, query := range []string{"limit=101", "limit=0", "page=0", "page=x", "sort=nothing", "filter=[1]", "filter={}}", "filter=" + url.QueryEscape(`{"nothing":1}`)} {
		wantProblem(t, c.send("GET /api/v1/jobs?"+query, nil, "Authorization", "Bearer "+testToken), codeValidation)
	}
}
