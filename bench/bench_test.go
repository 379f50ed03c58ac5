package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/fixture"
)

const oneServer = `{"mcpServers": {"s0": {"command": "srv"}}}`

// TestMain lets the test binary stand in for the stopwatch and for a tool.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv(stopwatchEnv) != "":
		os.Exit(stopwatchMain())
	case len(os.Args) == 4 && os.Args[1] == "fake":
		os.Exit(fakeMain(os.Args[2], os.Args[3]))
	}
	os.Exit(m.Run())
}

// fakeMain writes .mcp.json, if there is content for it, and returns the given
// exit code. It fails if an earlier run's file is still there.
func fakeMain(content, exit string) int {
	const broken = 99
	if content != "" {
		if _, err := os.Stat(".mcp.json"); err == nil {
			return broken
		}
		if err := os.WriteFile(".mcp.json", []byte(content), 0o600); err != nil {
			return broken
		}
	}
	code, err := strconv.Atoi(exit)
	if err != nil {
		return broken
	}
	return code
}

// runFake times a tool whose apply is fakeMain, and whose check never finds drift.
func runFake(t *testing.T, a action, content, exit string) result {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	fake := &program{path: self, tool: &tool{
		name:  mcpform,
		apply: func(workload) calls { return calls{{"fake", content, exit}} },
		check: calls{{"fake", "", "0"}}, driftExit: 2,
	}}
	c := &benchCase{name: t.Name(), action: a, workload: workload{servers: 1}}
	row, err := runCase(t.Context(), c, []*program{fake}, 1, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return row[mcpform]
}

func TestFailingToolGetsNoTime(t *testing.T) {
	for _, tt := range []struct {
		name                string
		action              action
		content, exit, want string
	}{
		{"exit code", apply, oneServer, "3", "exit code 3"},
		{"no file", apply, "", "0", ".mcp.json"},
		{"no servers", apply, "{}", "0", "0 servers, want 1"},
		{"empty entry", apply, `{"mcpServers": {"s0": {}}}`, "0", "not as declared"},
		{"blind check", check, oneServer, "0", "with the servers removed"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := runFake(t, tt.action, tt.content, tt.exit)
			if got.median != 0 || !strings.Contains(fmt.Sprint(got.err), tt.want) {
				t.Errorf("got %v and error %v, want no time and %q", got.median, got.err, tt.want)
			}
		})
	}
}

func TestPeakLeavesOutTheHarness(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 200*megabyte)
	got := runFake(t, apply, oneServer, "0")
	runtime.KeepAlive(ballast)
	if got.err != nil || got.median <= 0 || got.peak > 100*megabyte {
		t.Errorf("got %v, %s and error %v", got.median, formatSize(got.peak), got.err)
	}
}

func TestExistingFile(t *testing.T) {
	w := workload{user: true, fileSize: megabyte}
	data := w.existing()
	if err := w.verify(data); err != nil || len(data) < megabyte*0.99 || len(data) > megabyte*1.01 {
		t.Errorf("got %d bytes and error %v", len(data), err)
	}
	if w.verify([]byte(`{"mcpServers": {}}`)) == nil {
		t.Error("a file that lost its projects passed")
	}
}

func TestEveryClientIsVerified(t *testing.T) {
	w := workload{servers: 2}
	box, err := newSandbox(t.TempDir(), &tool{}, w)
	if err != nil {
		t.Fatal(err)
	}
	const first, url = "[mcp_servers.s0]\ncommand = 'srv'\nargs = ['--id', '0']\n", "url = 'http://127.0.0.1:9/mcp/1'\n"
	for content, want := range map[string]string{
		first + "[mcp_servers.s1]\n" + url: "<nil>",
		first + "[mcp_servers.s1]\n":       "s1 is not as declared",
		first:                              "1 servers, want 2",
	} {
		if err := box.write("home/.codex/config.toml", []byte(content)); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(clients["codex"].verify(box, w)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s, for:\n%s", got, want, content)
		}
	}
	if clients["zed"].verify(box, w) == nil {
		t.Error("a client with no file passed")
	}
}

func TestWrongAnswerGetsNoTime(t *testing.T) {
	for answer, want := range map[string]int{
		`{"id":1,"result":{"content":[{"text":"hello 0"}]}}`:                1,
		`{"id":2,"result":{"content":[{"text":"hello 0"}]}}`:                0,
		`{"id":1,"result":{"content":[{"text":"hello"}]}}`:                  0,
		`{"id":1,"result":{"content":[{"text":"hello 0"}],"isError":true}}`: 0,
		`{"id":1,"error":{"code":-32603}}`:                                  0,
	} {
		var times []time.Duration
		err := echo(&session{send: func([]byte, bool) ([]byte, error) { return []byte(answer), nil }}, 1, &times)
		if len(times) != want || (err == nil) != (want == 1) {
			t.Errorf("%s: got %d times and error %v", answer, len(times), err)
		}
	}
}

func TestFloodsCheckEveryAnswer(t *testing.T) {
	for answer, right := range map[string]bool{
		`{"id":1,"result":{"content":[{"text":"hello 1"}]}}`: true,
		`{"id":2,"result":{"content":[{"text":"hello 2"}]}}`: false,
		`{"id":1,"result":{"content":[{"text":"hello 2"}]}}`: false,
		`{"id":1,"error":{"code":-32603}}`:                   false,
	} {
		send := func([]byte, bool) ([]byte, error) { return []byte(answer), nil }
		for _, f := range []flood{(&session{send: send}).pipeline, (&session{send: send}).fanOut} {
			if err := f(1); (err == nil) != right {
				t.Errorf("%s: got error %v", answer, err)
			}
		}
	}
}

func TestEveryToolMustBeListed(t *testing.T) {
	names := fixture.ToolNames()
	if err := verifyTools(strings.Join(names, "\n")); err != nil {
		t.Error(err)
	}
	if verifyTools(strings.Join(names[1:], "\n")+"\n    mentions "+names[0]) == nil {
		t.Error("a list that lacks a tool passed")
	}
}

func TestTargets(t *testing.T) {
	own := result{
		median: 10 * time.Millisecond, peak: 30 * megabyte, version: 4 * time.Millisecond, direct: 50 * time.Millisecond, instead: 80 * time.Millisecond,
		residents: []resident{{"launcher", 20 * megabyte}, {"keeper", 10 * megabyte}},
	}
	all := results{
		"small": {mcpform: {median: time.Millisecond}, dotagents: {median: 90 * time.Millisecond}},
		"large": {
			agentsync: {median: 15 * time.Millisecond},
			ruler:     {median: 50 * time.Millisecond},
			rulesync:  {err: errors.New("crashed")},
		},
	}
	for _, tt := range []struct {
		target target
		want   string
	}{
		{faster{times: 2, than: []string{ruler, agentsync}}, "**not met** (1.50×)"},
		{faster{times: 2, than: []string{ruler, rulesync}}, "met (5.00×, without rulesync)"},
		{faster{times: 2, than: []string{dotagents}}, notMeasured},
		{faster{times: 9, than: []string{dotagents}, in: "small"}, "met (9.00×)"},
		{scales{times: 12, from: "small"}, "met (10.00×)"},
		{scales{times: 12, from: "skipped"}, notMeasured},
		{fits{bytes: 20 * megabyte}, "**not met** (30 MB)"},
		{addsLess{share: 0.2, than: []string{ruler, agentsync}}, "**not met** (0.67×)"},
		{addsLess{share: 0.2, than: []string{ruler, rulesync}}, "met (0.20×, without rulesync)"},
		{addsLess{share: 0.2, than: []string{rulesync}}, notMeasured},
		{startsWithin{times: 2}, "**not met** (2.50× 4.0 ms)"},
		{addsAtMost{share: 0.15}, "**not met** (+20.0%)"},
		{addsAtMost{share: 0.25}, "met (+20.0%)"},
		{takesAtMost{share: 0.1}, "**not met** (0.125× 80.0 ms)"},
		{restsUnder{bytes: 30 * megabyte}, "met (20 MB)"},
		{restsUnder{bytes: 20 * megabyte}, "**not met** (20 MB)"},
	} {
		if got := tt.target.judge(own, "large", all); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.target.goal(), got, tt.want)
		}
	}
}
