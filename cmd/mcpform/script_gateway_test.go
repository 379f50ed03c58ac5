package main

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["installgateway"] = positive(cmdInstallGateway)
	scriptCommands["initialize"] = positive(cmdInitialize)
}

var buildStandIn = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binDir, "standin", "docker")
	return path, goBuild("./internal/gateway/standin", path)
})

// cmdInstallGateway is `installgateway`: it puts the stand-in on PATH as docker, sets $STANDIN to its folder and $PORT to
// a free port, and copies the catalog of the tests into the project. If MCPFORM_TEST_DOCKER_MCP names a real docker-mcp,
// the stand-in hands over to that, with the engine in DOCKER_HOST.
func cmdInstallGateway(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "installgateway")
	program, err := buildStandIn()
	ts.Check(err)
	install(ts, program, "docker")
	if plugin := os.Getenv("MCPFORM_TEST_DOCKER_MCP"); plugin != "" {
		ts.Setenv("STANDIN_REAL", plugin)
		ts.Setenv("DOCKER_HOST", os.Getenv("DOCKER_HOST"))
	}
	ts.Setenv("STANDIN", filepath.Join(ts.Getenv("HOME"), ".docker", "standin"))
	ts.Check(os.MkdirAll(ts.Getenv("STANDIN"), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs("catalog.yaml"), []byte(gatewayCatalog), 0o644))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv("PORT", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	ts.Check(listener.Close())
	// A service ends once its files are gone.
	services := filepath.Join(ts.Getenv("HOME"), ".local", "state", "mcpform", "gateways")
	ts.Defer(func() { _ = os.RemoveAll(services) })
}

// cmdInitialize is `initialize STATUS [TOKENFILE]`: the service at $PORT answers an initialize with that HTTP status. 0 is no answer.
func cmdInitialize(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1 || len(args) == 2, "initialize STATUS [TOKENFILE]")
	const body = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	request, err := http.NewRequest(http.MethodPost, "http://127.0.0.1:"+ts.Getenv("PORT")+"/mcp", strings.NewReader(body))
	ts.Check(err)
	request.Close, request.Header = true, http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if len(args) == 2 {
		ts.Setenv("TOKEN", ts.ReadFile(args[1]))
		request.Header.Set("Authorization", "Bearer "+ts.Getenv("TOKEN"))
	}
	status := 0
	if response, err := http.DefaultClient.Do(request); err == nil {
		status = response.StatusCode
		_ = response.Body.Close()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("status %d, want %s", status, args[0])
	}
}

const gatewayCatalog = `version: 3
name: team
registry:
  tracker:
    type: server
    title: Tracker
    image: example.test/tracker:1
    secrets:
      - {name: tracker.token, env: TRACKER_TOKEN, example: abc}
    env:
      - {name: PAGE, value: "{{tracker.page}}"}
    config:
      - name: tracker
        type: object
        properties:
          page: {type: integer}
          mode: {type: string, enum: [read, write]}
          site: {type: object, properties: {url: {type: string}}}
    metadata: {pulls: 7}
  files:
    type: server
    image: example.test/files:1
    volumes: ["{{files.paths|volume|into}}"]
    config:
      - name: files
        description: What it sees
        type: object
        properties:
          paths: {type: array, items: {type: string}}
        required: [paths]
  wiki:
    type: remote
    remote: {transport_type: streamable-http, url: "https://wiki.example.test/mcp"}
  pieces:
    type: poci
`
