// Command mcpform keeps MCP servers as code.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/mcpform/mcpform/internal/container"

	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/providers/docker"
	profiles "github.com/mcpform/mcpform/providers/gateway"
	"github.com/mcpform/mcpform/providers/http"
	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/providers/stdio"
)

// version is set by the release build.
var version = "0.2.0"

// providersArgument makes this program serve the built-in providers, as its own child.
const providersArgument = "__providers"

func main() {
	process.Helper()
	if len(os.Args) == 2 && os.Args[1] == providersArgument {
		deferCollection()
		sdk.Serve(stdio.Provider{}, http.Provider{}, docker.Provider{}, profiles.Provider{})
		return
	}
	if len(os.Args) == 3 && os.Args[1] == container.ReaperArgument {
		os.Exit(container.Reap(os.Args[2]))
	}
	if len(os.Args) == 3 && os.Args[1] == gateway.SupervisorArgument {
		os.Exit(gateway.Supervise(os.Args[2]))
	}
	os.Exit(run(os.Args[1:]))
}

// deferCollection lets the heap reach 32 MB before it is first collected, which spares a run that is
// over in milliseconds several collections. After that the collector is as usual.
func deferCollection() {
	usualCollection = debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(int) { collectAsUsual() }, 0)
}

var usualCollection int

// collectAsUsual undoes deferCollection, for a command that stays.
func collectAsUsual() { debug.SetGCPercent(usualCollection) }
