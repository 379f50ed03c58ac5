// Package headstart starts the providers' process for the commands that always need it, while the
// libraries of this one are still being initialised, so that the two starts overlap.
//
// Go runs a package's init as soon as its imports are ready, so it must import no more than it does.
package headstart

import (
	"os"

	"github.com/mcpform/mcpform/engine/host/child"
)

func init() {
	switch command(os.Args[1:]) {
	case "plan", "apply", "check", "validate", "list", "explain", "lock", "add", "remove", "enable", "disable":
		child.StartAhead()
	}
}

// command guesses the command's name. A wrong guess costs only time.
func command(args []string) string {
	for i, arg := range args {
		if arg != "" && arg[0] != '-' && (i == 0 || args[i-1] != "-C" && args[i-1] != "--chdir") {
			return arg
		}
	}
	return ""
}
