// Command mcpform keeps MCP servers as code.
package main

import (
	"os"

	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/providers/http"
	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/providers/stdio"
)

// version is set by the release build.
var version = "0.1.0"

// providersArgument makes this program serve the built-in providers, as its own child.
const providersArgument = "__providers"

func main() {
	process.Helper()
	if len(os.Args) == 2 && os.Args[1] == providersArgument {
		deferCollection()
		sdk.Serve(stdio.Provider{}, http.Provider{})
		return
	}
	os.Exit(run(os.Args[1:]))
}

// ballast is never touched, so it takes no memory, but the collector counts it.
var ballast []byte //nolint:unused // Holding it is its use.

// deferCollection spares a run that is over in milliseconds the collections of a heap that starts at 4 MB.
func deferCollection() {
	ballast = make([]byte, 16<<20)
}
