package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// cli says how to drive a real client other than Claude Code.
type cli struct {
	name    string
	program string // under node_modules
	env     map[string]string

	// What it can express, beyond what all can.
	sse, tools, referenceInArgs bool

	// trust answers its question about the folder as a user would. It is nil if it asks none.
	trust func(p *project)
	// connect has it start every server, and returns what it says about them.
	connect func(r realCLI) string
	// add returns the arguments with which it adds a server "theirs" to the file of a scope,
	// or to its user file if it writes no other.
	add func(scope string) []string
}

// realCLI is a client, started in a project.
type realCLI struct {
	*project
	*cli
	executable string
	server     string // the fixture
}

// npmArch is how npm's packages name this processor.
func npmArch() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

var codexCLI = &cli{
	name: "codex", program: ".bin/codex", tools: true,
	trust: func(p *project) {
		file := filepath.Join(p.home, ".codex", "config.toml")
		write(p.t, file, read(p.t, file)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", p.dir))
	},
	connect: codexStatus,
	add:     func(string) []string { return []string{"mcp", "add", "theirs", "--", "true"} },
}

var geminiCLI = &cli{
	name: "gemini", program: ".bin/gemini", sse: true, tools: true, referenceInArgs: true,
	// Otherwise it starts a second Node, which doubles its time.
	env: map[string]string{"GEMINI_CLI_NO_RELAUNCH": "true"},
	trust: func(p *project) {
		write(p.t, filepath.Join(p.home, ".gemini", "trustedFolders.json"), fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, p.dir))
	},
	connect: func(r realCLI) string {
		list := r.run("mcp", "list")
		out := list.exits(0) + list.stderr.String()
		lacks(r.t, out, "Invalid configuration", "Disconnected")
		return out
	},
	add: func(scope string) []string { return []string{"mcp", "add", "--scope", scope, "theirs", "true"} },
}

var opencodeCLI = &cli{
	// The npm package's own launcher is put in place by an install script, which is not run.
	name: "opencode", program: "opencode-linux-" + npmArch() + "/bin/opencode", sse: true, referenceInArgs: true,
	env: map[string]string{"OPENCODE_DISABLE_MODELS_FETCH": "1"},
	connect: func(r realCLI) string {
		out := r.run("--pure", "mcp", "list").exits(0)
		lacks(r.t, out, "failed")
		return out
	},
	add: func(string) []string { return []string{"--pure", "mcp", "add", "theirs", "--", "true"} },
}

var copilotCLI = &cli{
	name: "copilot", program: "@github/copilot-linux-" + npmArch() + "/copilot", sse: true, tools: true, referenceInArgs: true,
	env: map[string]string{"COPILOT_AUTO_UPDATE": "false", "COPILOT_OFFLINE": "true"},
	trust: func(p *project) {
		write(p.t, filepath.Join(p.home, ".copilot", "config.json"), fmt.Sprintf(`{"trustedFolders": [%q]}`, p.dir))
	},
	connect: copilotPrompt,
	add:     func(string) []string { return []string{"mcp", "add", "theirs", "--", "true"} },
}

// with runs the body of a test in its own namespaces, with the client in a new project.
func (c *cli) with(t *testing.T, body func(r realCLI)) {
	t.Helper()
	program := tool(t, c.program)
	server, err := fixtureServer()
	must(t, err)
	isolated(t, func() {
		p := newMachine(t).newProject("shop")
		for name, value := range c.env {
			p.env[name] = value
		}
		body(realCLI{p, c, program, server})
	})
}

func (r realCLI) run(args ...string) *process {
	r.t.Helper()
	return r.thirdParty(r.executable, args...)
}

// codexStatus asks Codex's app server for the servers and their tools, since no plain command starts them.
func codexStatus(r realCLI) string {
	r.t.Helper()
	requireIsolation(r.t)
	cmd := r.command(r.executable, "app-server")
	in, err := cmd.StdinPipe()
	must(r.t, err)
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	cmd.Stderr = os.Stderr
	must(r.t, cmd.Start())
	defer func() {
		_ = in.Close()
		_ = cmd.Wait() // Its answers say enough.
	}()
	messages := json.NewDecoder(out)
	ask := func(method, params string) []byte {
		fmt.Fprintf(in, `{"id":%[1]q,"method":%[1]q,"params":%s}`+"\n", method, params)
		for {
			var answer struct {
				ID            any
				Result, Error json.RawMessage
			}
			if err := messages.Decode(&answer); err != nil || answer.Error != nil {
				r.t.Fatalf("Codex failed at %s: %v %s", method, err, answer.Error)
			}
			if answer.ID == method {
				return answer.Result
			}
		}
	}
	ask("initialize", `{"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(in, `{"method":"initialized"}`)
	// Outside a thread it reads no project's file.
	var started struct{ Thread struct{ ID string } }
	must(r.t, json.Unmarshal(ask("thread/start", `{"ephemeral":true}`), &started))
	return string(ask("mcpServerStatus/list", fmt.Sprintf(`{"threadId":%q}`, started.Thread.ID)))
}

// copilotPrompt gives Copilot CLI a prompt, since only that starts its servers. The model is a mock
// that refuses. It returns what the model was sent, which lists the tools.
func copilotPrompt(r realCLI) string {
	r.t.Helper()
	var sent atomic.Value
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); len(body) > 0 {
			sent.Store(string(body))
		}
		http.Error(w, `{"error": {"message": "no model here"}}`, http.StatusBadRequest)
	}))
	defer model.Close()
	prompt := r.thirdParty("env", "COPILOT_PROVIDER_BASE_URL="+model.URL, "COPILOT_MODEL=mock", r.executable, "-p", "hi")
	if prompt.wait(); sent.Load() == nil {
		r.t.Fatalf("Copilot CLI did not ask the model:\n%s%s", &prompt.stdout, &prompt.stderr)
	}
	return sent.Load().(string)
}
