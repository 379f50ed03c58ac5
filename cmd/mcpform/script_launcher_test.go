package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/internal/fixture"
)

func init() {
	scriptCommands["client"] = cmdClient
	scriptCommands["installfixture"] = positive(cmdInstallFixture)
	scriptCommands["queryurl"] = positive(cmdQueryURL)
	scriptCommands["findsandbox"] = positive(cmdFindSandbox)
	scriptCommands["nowhere"] = positive(cmdNowhere)
}

var buildFixture = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binDir, "servers", "fixture")
	return path, goBuild("./internal/fixture/server", path)
})

// cmdInstallFixture is `installfixture`: it puts the program "fixture" on PATH. All scripts share one build.
func cmdInstallFixture(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "installfixture")
	path, err := buildFixture()
	ts.Check(err)
	install(ts, path, "fixture")
}

// cmdQueryURL is `queryurl VARIABLE QUERY`: it serves the fixture on loopback, only to URLs with
// this query, and sets a variable to its origin.
func cmdQueryURL(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "queryurl VARIABLE QUERY")
	inner := fixture.New(fixture.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != args[1] {
			http.Error(w, "refused "+r.URL.RawQuery, http.StatusForbidden)
			return
		}
		inner.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}

// cmdFindSandbox is `findsandbox`: it sets $SANDBOX to a condition that holds unless the launcher
// says that this kernel cannot confine a server. It needs installfixture.
func cmdFindSandbox(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "findsandbox")
	ts.Setenv("SANDBOX", runtime.GOOS)
	if _, stderr, _ := aside(ts, "run", "--format=1", "--name=probe", "--scope=user", "--sandbox", "--", "fixture"); strings.Contains(stderr, "Docker") {
		ts.Setenv("SANDBOX", "plan9")
	}
}

// cmdNowhere is `nowhere TEXT FOLDER...`: no file under the folders holds the text.
func cmdNowhere(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) >= 2, "nowhere TEXT FOLDER...")
	for _, folder := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(folder), func(path string, entry os.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(ts.ReadFile(path), args[0]) {
				return fmt.Errorf("%s holds %s", path, args[0])
			}
			return err
		}))
	}
}

// cmdClient is `client [NAME=VALUE...] FILE PATH [CALL...]`: it plays a client. It starts the entry at PATH
// in FILE (see cmdJSON) as written, in the current folder, does the handshake, and makes the calls in turn.
// Of the script's variables it has only HOME, PATH, TMPDIR and MCPFORM_KEYRING; the arguments give it more.
//
// A CALL is `list`, or a tool with its arguments: `env:name=A`, `write_file:path=a,text=b`. Each prints
// "TOOL: RESULT" or "TOOL failed: WHY". stderr is the program's. `! client` demands that the handshake fails.
func cmdClient(ts *testscript.TestScript, neg bool, args []string) {
	given := map[string]string{}
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		given[name] = value
	}
	usage(ts, len(args) >= 2, "client [NAME=VALUE...] FILE PATH [CALL...]")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := entryCommand(ctx, ts, args[0], args[1], given)
	in, err := cmd.StdinPipe()
	ts.Check(err)
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	cmd.Stderr, cmd.WaitDelay = ts.Stderr(), 10*time.Second
	ts.Check(cmd.Start())

	c := &playedClient{requests: json.NewEncoder(in), replies: json.NewDecoder(out)}
	_, refusal := c.ask("initialize", map[string]any{
		"protocolVersion": fixture.Legacy, "capabilities": map[string]any{}, "clientInfo": map[string]any{"name": "script", "version": "1"},
	})
	var printed strings.Builder
	if refusal != nil {
		fmt.Fprintln(&printed, "initialize failed:", refusal)
	} else {
		ts.Check(c.requests.Encode(map[string]any{"jsonrpc": "2.0", "method": "notifications/initialized"}))
		for _, call := range args[2:] {
			fmt.Fprintln(&printed, c.call(call))
		}
	}
	_ = in.Close()
	_ = cmd.Wait() // A client does not care how its server ends, only that it does.
	_, err = fmt.Fprint(ts.Stdout(), printed.String())
	ts.Check(err)
	ts.Check(ctx.Err())
	if (refusal != nil) != neg {
		ts.Fatalf("unexpected result of the handshake: %v", refusal)
	}
}

// entryCommand returns the process that a client would start for an entry.
func entryCommand(ctx context.Context, ts *testscript.TestScript, file, path string, given map[string]string) *exec.Cmd {
	value, found := lookup(readJSON(ts, file), path)
	data, err := json.Marshal(value)
	ts.Check(err)
	var entry struct {
		Command string
		Args    []string
		Env     map[string]string
		Asked   []string `json:"env_vars"`
	}
	if ts.Check(json.Unmarshal(data, &entry)); !found || entry.Command == "" {
		ts.Fatalf("no command at %s in\n%s", path, ts.ReadFile(file))
	}
	env := map[string]string{}
	for _, name := range systemVariables("MCPFORM_KEYRING", "GOCOVERDIR", "GORACE") {
		env[name] = ts.Getenv(name)
	}
	own := maps.Clone(env)
	maps.Copy(own, given)
	// Codex and Gemini pass on only what an entry asks for.
	if !strings.Contains(file, ".codex") && !strings.Contains(file, ".gemini") {
		maps.Copy(env, given)
	}
	for _, name := range entry.Asked {
		if value, set := own[name]; set {
			env[name] = value
		}
	}
	for name, value := range entry.Env {
		env[name] = value
		if inner, ok := strings.CutPrefix(value, "${"); ok && strings.Index(inner, "}") == len(inner)-1 && !strings.Contains(inner, ":") && inner != "workspaceFolder}" {
			env[name] = own[strings.TrimSuffix(inner, "}")]
		}
	}
	program := entry.Command
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && !filepath.IsAbs(program) {
			program = found
		}
	}
	if !filepath.IsAbs(program) {
		ts.Fatalf("%s is not on PATH", program)
	}
	cmd := exec.CommandContext(ctx, program, entry.Args...)
	cmd.Dir = ts.MkAbs(".")
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// playedClient asks one thing at a time, and takes nothing but JSON for an answer.
type playedClient struct {
	requests *json.Encoder
	replies  *json.Decoder
	id       int
}

type playedResult struct {
	Tools      []struct{ Name string }
	NextCursor string
	Content    []struct{ Text string }
	IsError    bool
}

func (c *playedClient) ask(method string, params map[string]any) (playedResult, error) {
	c.id++
	err := c.requests.Encode(map[string]any{"jsonrpc": "2.0", "id": c.id, "method": method, "params": params})
	for err == nil {
		var reply struct {
			ID     int
			Result playedResult
			Error  *struct{ Message string }
		}
		switch err = c.replies.Decode(&reply); {
		case err != nil || reply.ID != c.id:
		case reply.Error != nil:
			err = fmt.Errorf("%s", reply.Error.Message)
		case reply.Result.IsError:
			err = fmt.Errorf("%v", reply.Result.Content)
		default:
			return reply.Result, nil
		}
	}
	return playedResult{}, err
}

// call makes one CALL of cmdClient, and returns its line.
func (c *playedClient) call(call string) string {
	tool, pairs, _ := strings.Cut(call, ":")
	arguments := map[string]any{}
	for pair := range strings.SplitSeq(pairs, ",") {
		if key, value, found := strings.Cut(pair, "="); found && json.Valid([]byte(value)) {
			arguments[key] = json.RawMessage(value)
		} else if found {
			arguments[key] = value
		}
	}
	method, params := "tools/call", map[string]any{"name": tool, "arguments": arguments}
	if tool == "list" {
		method, params = "tools/list", map[string]any{}
	}
	for line := tool + ":"; ; {
		result, err := c.ask(method, params)
		if err != nil {
			return tool + " failed: " + err.Error()
		}
		for _, listed := range result.Tools {
			line += " " + listed.Name
		}
		for _, content := range result.Content {
			line += " " + content.Text
		}
		if params["cursor"] = result.NextCursor; result.NextCursor == "" {
			return line
		}
	}
}
