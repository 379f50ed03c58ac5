package console

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/internal/fixture"
	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/guard"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/providers/docker"
	profiles "github.com/mcpform/mcpform/providers/gateway"
	web "github.com/mcpform/mcpform/providers/http"
	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/providers/stdio"
)

const testToken = "the-token-of-the-tests"

// TestMain lets this program stand in for the providers, and puts the MCP server "fixture" on PATH.
func TestMain(m *testing.M) {
	process.Helper()
	if len(os.Args) == 3 && os.Args[1] == gateway.SupervisorArgument {
		os.Exit(gateway.Supervise(os.Args[2]))
	}
	if len(os.Args) == 2 && os.Args[1] == "__providers" {
		sdk.Serve(stdio.Provider{}, web.Provider{}, docker.Provider{}, profiles.Provider{})
		return
	}
	testscript.Main(m, map[string]func(){"fixture": func() {
		if err := fixture.Main(os.Args[1:]); err != nil {
			log.Fatal(err)
		}
	}})
}

// testConsole is a console on loopback, in a scratch home. Its project is the folder dir.
type testConsole struct {
	*Server
	t              *testing.T
	url, home, dir string
	logged         *lockedBuffer
}

// startConsole starts a console in a project with some files, by their paths. It sets variables, so no test is parallel.
func startConsole(t *testing.T, files map[string]string) *testConsole {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "APPDATA": "", "LOCALAPPDATA": "", "XDG_CONFIG_HOME": "", "XDG_STATE_HOME": "", "XDG_CACHE_HOME": "",
		"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "MCPFORM_KEYRING": "off", "DOCKER_HOST": "unix://" + filepath.Join(home, "no-engine"),
	} {
		t.Setenv(name, value)
	}
	c := &testConsole{t: t, home: home, dir: filepath.Join(home, "project")}
	c.write(".git/HEAD", "ref: refs/heads/main\n")
	for name, text := range files {
		c.write(name, text)
	}
	return c.another()
}

// another starts a console in the same project.
func (c testConsole) another() *testConsole {
	c.t.Helper()
	listener, err := guard.Listen(guard.Options{Address: "0", Token: testToken})
	must(c.t, err)
	c.url, c.logged = listener.URL, &lockedBuffer{}
	c.Server, err = New(Options{Listener: listener, Log: c.logged, Workspace: workspace.Options{Start: c.dir, Version: "0.0.0", Providers: []string{"__providers"}}})
	must(c.t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- c.Serve(ctx) }()
	c.t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		stop()
		must(c.t, <-ended)
	})
	return &c
}

// write writes a file of the project. The home folder is "..".
func (c *testConsole) write(name, text string) {
	c.t.Helper()
	must(c.t, os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o700))
	must(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
}

func (c *testConsole) read(name string) string {
	c.t.Helper()
	text, err := os.ReadFile(filepath.Join(c.dir, name))
	must(c.t, err)
	return string(text)
}

// send sends a request like "GET /api/health" with only the given headers, as names and values. A body that is no string becomes JSON.
func (c *testConsole) send(pattern string, body any, headers ...string) *http.Response {
	c.t.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		must(c.t, err)
		text = string(encoded)
	}
	method, path, _ := strings.Cut(pattern, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(text))
	must(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// call sends a request like "GET /jobs" with the token, and wants a status. It returns the answer, and decodes it into into, unless that is nil.
func (c *testConsole) call(pattern string, body any, status int, into any) string {
	c.t.Helper()
	response := c.send(strings.Replace(pattern, " ", " "+prefix, 1), body, "Authorization", "Bearer "+testToken)
	text, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != status {
		c.t.Fatalf("%s: got %d, want %d: %s", pattern, response.StatusCode, status, text)
	}
	if into != nil {
		must(c.t, json.Unmarshal(text, into))
	}
	return string(text)
}

// run calls a route that starts a job, and wants the job to end with a status.
func (c *testConsole) run(pattern string, body any, status string) history.Job {
	c.t.Helper()
	var started JobStarted
	c.call(pattern, body, http.StatusAccepted, &started)
	return c.await(started.JobID, status)
}

// await waits until a job has a status.
func (c *testConsole) await(id, status string) history.Job {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		var job history.Job
		if text := c.call("GET /jobs/"+id, nil, http.StatusOK, &job); job.Status == status {
			return job
		} else if job.CompletedAt != nil || time.Now().After(deadline) {
			c.t.Fatalf("want a job that is %s: %s", status, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
