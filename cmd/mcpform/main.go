// Command mcpform keeps MCP servers as code.
package main

import (
	"os"

	_ "github.com/mcpform/mcpform/cmd/mcpform/headstart"
	"github.com/mcpform/mcpform/engine/host"
	"github.com/mcpform/mcpform/engine/host/child"
	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/providers/docker"
	profiles "github.com/mcpform/mcpform/providers/gateway"
	"github.com/mcpform/mcpform/providers/http"
	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/providers/stdio"
)

// version is what go install reports. A release build sets it from the tag, which has to agree.
var version = "0.3.0"

// providersArgument makes this program serve the built-in providers, as its own child.
const providersArgument = "__providers"

func main() {
	process.Helper()
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == providersArgument:
		serveProviders()
	case len(args) == 1 && args[0] == child.StandbyArgument:
		if host.StandBy() {
			serveProviders()
		}
	case len(args) == 2 && args[0] == container.ReaperArgument:
		os.Exit(container.Reap(args[1]))
	case len(args) == 2 && args[0] == gateway.SupervisorArgument:
		os.Exit(gateway.Supervise(args[1]))
	default:
		code := run(args)
		child.Dismiss()
		os.Exit(code)
	}
}

func serveProviders() {
	deferCollection(false)
	sdk.Serve(stdio.Provider{}, http.Provider{}, docker.Provider{}, profiles.Provider{})
}
