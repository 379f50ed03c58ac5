package console

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/history"
)

const triedServers = `
server "stdio" "tried" {
  command = "fixture"
  args    = ["-picture"]
  tools   = ["picture", "echo", "env", "hang", "big", "stderr", "read_file"]
  env     = { KEY = env("TRIED_TOKEN") }
}
server "stdio" "broken" {
  command = "fixture"
  args    = ["-fail", "no database"]
}
server "stdio" "off" {
  command = "fixture"
  enabled = false
}
`

const triedPath, triedSecret = "/servers/project:tried", "plum-quince-medlar"

func startTried(t *testing.T) *testConsole {
	t.Helper()
	t.Setenv("TRIED_TOKEN", triedSecret)
	return startConsole(t, map[string]string{"mcpform.hcl": "mcpform {\n  clients = [\"claude-code\"]\n}\n" + triedServers})
}

func (c *testConsole) try(tool, input string) (run TestRun) {
	c.t.Helper()
	job := c.run("POST "+triedPath+"/test", `{"trust": true, "toolName": "`+tool+`", "input": `+input+`}`, history.Completed)
	must(c.t, json.Unmarshal(job.Result, &run))
	return run
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %.2000s", part, text)
		}
	}
}

func TestInspectAsksFirstAndSeesHiddenTools(t *testing.T) {
	c := startTried(t)
	wantIn(t, c.call("GET "+triedPath+"/inspection", nil, http.StatusOK, nil), `"unknown"`)
	wantIn(t, c.call("POST "+triedPath+"/inspect", nil, http.StatusForbidden, nil), `"entries"`, "-picture")
	c.call("POST "+triedPath+"/test", `{"toolName": "echo"}`, http.StatusForbidden, nil)
	wantIn(t, c.call("GET "+triedPath+"/metrics", nil, http.StatusOK, nil), `"running":0`, `"runner":"launcher"`)
	wantIn(t, c.call("GET "+triedPath+"/logs", nil, http.StatusOK, nil), `"total":0`)

	c.run("POST "+triedPath+"/inspect", Connecting{Trust: true}, history.Completed)
	seen, enabled := c.lastSeen("project:tried"), map[string]bool{}
	for _, tool := range seen.Tools {
		enabled[tool.Name] = tool.Enabled
	}
	if on, listed := enabled["pid"]; on || !listed || !enabled["echo"] || len(seen.Resources) == 0 || len(seen.Prompts) != 1 || seen.Tokens == 0 {
		t.Errorf("got %+v", seen)
	}
	wantIn(t, c.run("POST "+triedPath+"/test", `{"trust": true, "toolName": "pid"}`, history.Failed).Error.Message, `no tool "pid"`)

	wantIn(t, string(c.run("POST /servers/project:broken/inspect", Connecting{Trust: true}, history.Failed).Error.Details), "no database")
	wantIn(t, c.call("GET /servers/project:broken/inspection", nil, http.StatusOK, nil), `"state":"error"`)
	wantIn(t, c.run("POST /servers/project:off/inspect", nil, history.Failed).Error.Message, "switched off")
	for _, pattern := range []string{"POST /servers/project:none/inspect", "GET /servers/user:tried/logs", "GET /servers/local:tried/logs/stream", "GET /servers/tried/metrics"} {
		c.call(pattern, nil, http.StatusNotFound, nil)
	}
}

func TestTrustCoversOnlyWhatWasShown(t *testing.T) {
	c := startTried(t)
	c.call("POST "+triedPath+"/inspect", nil, http.StatusForbidden, nil)
	c.write("mcpform.hcl", strings.Replace(c.read("mcpform.hcl"), `"-picture"`, `"-picture", "pulled"`, 1))
	wantIn(t, c.call("POST "+triedPath+"/inspect", Connecting{Trust: true}, http.StatusForbidden, nil), "pulled")
	c.run("POST "+triedPath+"/inspect", Connecting{Trust: true}, history.Completed)
}

func TestCallsAreKeptWithoutSecrets(t *testing.T) {
	c := startTried(t)
	c.call("POST "+triedPath+"/test", `{"toolName": "echo", "input": [1]}`, http.StatusBadRequest, nil)
	run := c.try("picture", `{"caption": "<hi>", "seed": 9007199254740993}`)
	wantIn(t, run.StructuredText, "9007199254740993")
	wantIn(t, c.call("GET "+triedPath+"/test-history/1", nil, http.StatusOK, &run), `"toolName":"picture"`)
	wantIn(t, run.InputText, "{\n  \"caption\": \"<hi>\",\n  \"seed\": 9007199254740993\n}")
	wantIn(t, string(run.Output), `"iVBORw0KGgo`)
	if !run.Success || run.InputMasked || c.try("read_file", `{}`).Success {
		t.Errorf("got %+v", run)
	}
	wantIn(t, string(c.try("env", `{"name": "KEY"}`).Output), "(sensitive)")
	if !c.try("picture", `{"caption": "`+triedSecret+`", "password": "fig-sloe-damson-9"}`).InputMasked {
		t.Error("a masked input does not say so")
	}
	if big := c.try("big", `{"bytes": 6000000}`); len(big.Output) > 1<<20 || !strings.Contains(string(big.Output), "xxx [cut]") {
		t.Errorf("kept %d bytes", len(big.Output))
	}
	var page Page[TestRun]
	all := c.call("GET "+triedPath+"/test-history", nil, http.StatusOK, &page) + c.call("GET /jobs", nil, http.StatusOK, nil)
	if strings.Contains(all, triedSecret) || strings.Contains(all, "damson") || page.Total != 5 || !page.Items[0].OutputOmitted {
		t.Errorf("got %.4000s", all)
	}
	wantIn(t, c.call("GET "+triedPath+"/test-history/5", nil, http.StatusOK, nil), "xxx [cut]")
}

func TestCancellingACallStopsItsServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs are not measured on Windows")
	}
	c := startTried(t)
	var started JobStarted
	c.call("POST "+triedPath+"/test", `{"trust": true, "toolName": "hang"}`, http.StatusAccepted, &started)
	var m Metrics
	for deadline := time.Now().Add(time.Minute); m.Running == 0 && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		c.call("GET "+triedPath+"/metrics", nil, http.StatusOK, &m)
	}
	if m.Running != 1 || m.MemoryBytes < 1<<20 || m.Network != nil {
		t.Errorf("got %+v", m)
	}
	wantIn(t, c.call("GET /servers/project:broken/metrics", nil, http.StatusOK, nil), `"running":0`, `"runner":"client"`)
	c.call("DELETE /jobs/"+started.JobID, nil, http.StatusOK, nil)
	c.await(started.JobID, history.Cancelled)
	wantIn(t, c.call("GET "+triedPath+"/metrics", nil, http.StatusOK, nil), `"running":0`)
	wantIn(t, c.call("GET "+triedPath+"/test-history", nil, http.StatusOK, nil), `"error":"cancelled"`)
}

func TestLogsAreFilteredAndFollowed(t *testing.T) {
	c := startTried(t)
	c.try("stderr", `{"text": "WARN low disk\n{\"level\":\"debug\",\"msg\":\"error-free\"}\nTypeError: bad `+triedSecret+`"}`)
	later := url.QueryEscape(time.Now().Add(time.Hour).Format(time.RFC3339))
	for query, want := range map[string][]string{
		"level=warn": {"WARN low disk"}, "level=error": {"TypeError: bad (sensitive)"}, "search=DISK&until=" + later: {"WARN low disk"},
		"since=" + later: nil, "filter=" + url.QueryEscape(`{"level":"debug"}`): {`{"level":"debug","msg":"error-free"}`},
	} {
		var page Page[LogLine]
		var got []string
		c.call("GET "+triedPath+"/logs?"+query, nil, http.StatusOK, &page)
		for _, line := range page.Items {
			got = append(got, line.Message)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	response := c.send("GET "+prefix+triedPath+"/logs/stream?tail=10", nil, "Authorization", "Bearer "+testToken)
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	until := func(text string) {
		for !strings.Contains(events.Text(), text) {
			if !events.Scan() {
				t.Fatalf("the stream ended before %q", text)
			}
		}
	}
	until("low disk")
	c.try("stderr", `{"text": "a fresh line"}`)
	until("a fresh line")
}
