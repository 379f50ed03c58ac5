package console

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/workspace"
)

// proxiedClient is a client of the server "files", through a proxy that records.
type proxiedClient struct {
	mcp.Transport
	t   *testing.T
	end func()
}

const trafficSecret = "MARKER-of-traffic-1234"

func startProxied(t *testing.T) (*testConsole, *proxiedClient) {
	c := startConsole(t, map[string]string{"mcpform.hcl": `server "stdio" "files" {
  command = "fixture"
  env     = { API_TOKEN = env("API_TOKEN") }
}`})
	t.Setenv("API_TOKEN", trafficSecret)
	w, err := c.open(t.Context())
	must(t, err)
	proxy, err := w.OpenProxy(t.Context(), workspace.Proxying{Target: workspace.Target{Name: "files", Trust: trust(true)}, Record: true})
	must(t, err)
	server, err := proxy.Dial(traffic.Stdio)
	must(t, err)
	client := &proxiedClient{server, t, sync.OnceFunc(func() { server.Close(); proxy.Close() })}
	t.Cleanup(client.end)
	must(t, client.Write([]byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)))
	client.expect("serverInfo")
	return c, client
}

func (p *proxiedClient) callTool(id int, tool, arguments string) {
	p.t.Helper()
	must(p.t, p.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)))
}

func (p *proxiedClient) expect(text string) {
	p.t.Helper()
	if frame, err := p.Read(); err != nil || !strings.Contains(string(frame), text) {
		p.t.Fatalf("want %s, got %.300s: %v", text, frame, err)
	}
}

func TestTrafficIsHeldEditedAndRecorded(t *testing.T) {
	c, client := startProxied(t)
	events := bufio.NewScanner(c.send("GET "+prefix+"/traffic/live/stream", nil, "Authorization", "Bearer "+testToken).Body)
	until := func(wanted func(TrafficUpdate) bool) (u TrafficUpdate) {
		for events.Scan() {
			if data, ok := strings.CutPrefix(events.Text(), "data: "); ok {
				if u = (TrafficUpdate{}); json.Unmarshal([]byte(data), &u) != nil || strings.Contains(data, trafficSecret) {
					t.Fatalf("a bad event: %s", data)
				} else if wanted(u) {
					return u
				}
			}
		}
		t.Fatalf("the stream has ended: %v", events.Err())
		return u
	}
	held := func() TrafficMessage {
		isHeld := func(m TrafficMessage) bool { return m.State == "held" }
		u := until(func(u TrafficUpdate) bool { return slices.ContainsFunc(u.Messages, isHeld) })
		return u.Messages[slices.IndexFunc(u.Messages, isHeld)]
	}
	until(func(u TrafficUpdate) bool { return len(u.Running) == 1 && u.Running[0].Server == "files" })
	c.call("POST /traffic/live/intercept", `{"proxies":["other"]}`, http.StatusNotFound, nil)
	c.call("POST /traffic/live/intercept", `{"direction":"up"}`, http.StatusBadRequest, nil)
	c.call("POST /traffic/live/intercept", `{"proxies":["files"],"tools":["ec*"],"direction":"client_to_server"}`, http.StatusOK, nil)

	client.callTool(1, "echo", `{"z":12345678901234567890123,"message":"one `+trafficSecret+`"}`)
	m := held()
	edit := func(from, to string, status int) string {
		return c.call("POST /traffic/live/held/"+m.ID+"/modify", TrafficEdit{strings.Replace(m.Raw, from, to, 1)}, status, nil)
	}
	if text := edit(`"id":1`, `"id":2`, http.StatusBadRequest); !strings.Contains(text, "a request with the id 1") {
		t.Errorf("the refusal does not say why: %s", text)
	}
	edit("one", "two", http.StatusNoContent)
	client.expect("two " + trafficSecret)
	edit("one", "three", http.StatusNotFound)

	client.callTool(2, "echo", `{"message":"dropped"}`)
	c.call("POST /traffic/live/held/"+held().ID+"/drop", nil, http.StatusNoContent, nil)
	client.expect("-31010")
	client.callTool(3, "echo", `{"message":"let go"}`)
	var steered TrafficSteered
	id := held().ID
	if c.call("POST /traffic/live/passthrough", `{}`, http.StatusOK, &steered); !slices.Equal(steered.Forwarded, []string{id}) {
		t.Errorf("passthrough forwarded %v, not %s", steered.Forwarded, id)
	}
	client.expect("let go")
	c.call("DELETE /traffic/last", nil, http.StatusConflict, nil)
	client.callTool(4, "big", `{"bytes":300000}`)
	client.expect(`"id":4`)
	client.end()
	until(func(u TrafficUpdate) bool { return u.Ended })

	var page TrafficPage
	c.call("GET /traffic/last?tool=echo&limit=2", nil, http.StatusOK, &page)
	if len(page.Exchanges) != 2 || page.Next == 0 || page.State != "ended" {
		t.Fatalf("the first page: %+v", page)
	}
	const sent = `{"z":12345678901234567890123,"message":"two {{mcpform:env:API_TOKEN}}"}`
	if first := page.Exchanges[0]; !strings.Contains(first.Message.Raw, sent) || !strings.Contains(first.Message.Original, `"one `) ||
		first.Answers[0].Elapsed == 0 || page.Exchanges[1].Message.State != "dropped" {
		t.Errorf("the edit and the drop: %+v", page.Exchanges)
	}
	var big TrafficPage
	var whole TrafficMessage
	c.call("GET /traffic/last?tool=big", nil, http.StatusOK, &big)
	answer := big.Exchanges[0].Answers[0]
	if c.call(fmt.Sprint("GET /traffic/last/messages/", answer.Sequence), nil, http.StatusOK, &whole); answer.Raw != "" || len(whole.Raw) < 300000 {
		t.Errorf("a large message has %d bytes in its page, and %d alone", len(answer.Raw), len(whole.Raw))
	}
	var export struct{ Messages []any }
	if text := c.call("GET /traffic/"+page.ID+"/export", nil, http.StatusOK, &export); int64(len(export.Messages)) != page.Messages || strings.Contains(text, trafficSecret) {
		t.Errorf("the export has %d of %d messages, or the secret", len(export.Messages), page.Messages)
	}
	c.call("DELETE /traffic/"+page.ID, nil, http.StatusNoContent, nil)
	c.call("GET /traffic/"+page.ID, nil, http.StatusNotFound, nil)
	c.call("GET /traffic/"+page.ID+"/export", nil, http.StatusNotFound, nil)
}

func TestReplayRunsOnlyWhatWasShown(t *testing.T) {
	c, client := startProxied(t)
	made := filepath.Join(c.dir, "made.txt")
	client.callTool(1, "write_file", fmt.Sprintf(`{"path":%q,"text":%q}`, made, trafficSecret))
	client.expect("result")
	client.callTool(2, "pid", `{}`)
	client.expect("result")
	client.end()
	must(t, os.Remove(made))
	planned := func(r TrafficReplayRequest) TrafficReplayRequest {
		var plan TrafficReplayPlan
		if c.call("POST /traffic/last/replay/plan", r, http.StatusOK, &plan); !slices.Contains(plan.Calls, TrafficReplayCall{"tools/call", "write_file", 1}) {
			t.Fatalf("the plan lacks a call: %+v", plan)
		}
		r.Digest = plan.Digest
		return r
	}
	replayed := func(r TrafficReplayRequest) (report TrafficReplayReport) {
		must(t, json.Unmarshal(c.run("POST /traffic/last/replay", r, history.Completed).Result, &report))
		return report
	}

	own := planned(TrafficReplayRequest{})
	c.call("POST /traffic/last/replay", TrafficReplayRequest{Trust: true}, http.StatusBadRequest, nil)
	c.call("POST /traffic/last/replay", own, http.StatusForbidden, nil)
	c.call("POST /traffic/last/replay", TrafficReplayRequest{Command: []string{"fixture", "-modern"}, Digest: own.Digest}, http.StatusConflict, nil)
	c.call("POST /traffic/last/replay/plan", TrafficReplayRequest{Ignore: []string{"a[0"}}, http.StatusBadRequest, nil)
	if _, err := os.Stat(made); err == nil {
		t.Fatal("a call was made without approval")
	}
	own.Trust = true
	if report := replayed(own); report.Same != 2 || report.Differences[0].Changes[0].Path != "result.content[0].text" || c.read("made.txt") != trafficSecret {
		t.Errorf("the replay: %+v", report)
	}
	if own.Ignore = []string{"text"}; len(replayed(own).Differences) > 0 {
		t.Error("an ignored path differs")
	}

	var started JobStarted
	c.call("POST /traffic/last/replay", planned(TrafficReplayRequest{Command: []string{"fixture", "-delay", "5m"}}), http.StatusAccepted, &started)
	c.await(started.JobID, history.Running)
	c.call("DELETE /jobs/"+started.JobID, nil, http.StatusOK, nil)
	c.await(started.JobID, history.Cancelled)

	// An import chooses neither the server nor the secrets.
	w, err := c.open(t.Context())
	must(t, err)
	defer w.Close()
	_, err = w.ImportRecording("export", strings.NewReader(c.call("GET /traffic/last/export", nil, http.StatusOK, nil)))
	must(t, err)
	var plan TrafficReplayPlan
	if c.call("POST /traffic/last/replay/plan", `{"name":"files"}`, http.StatusOK, &plan); !slices.Equal(plan.Withheld, []string{"env:API_TOKEN"}) || plan.Digest != "" {
		t.Errorf("the plan of an import: %+v", plan)
	}
	c.call("POST /traffic/last/replay/plan", TrafficReplayRequest{AllowSecrets: plan.Withheld}, http.StatusBadRequest, nil)
	allowed := planned(TrafficReplayRequest{Command: []string{"fixture"}, AllowSecrets: plan.Withheld})
	if report := replayed(allowed); report.Compared != 3 {
		t.Errorf("the replay of an import: %+v", report)
	}
	allowed.AllowSecrets = nil
	c.call("POST /traffic/last/replay", allowed, http.StatusBadRequest, nil)
}
