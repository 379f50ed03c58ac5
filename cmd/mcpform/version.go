package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version", Example: "  mcpform version", Args: takes(0, 0)}
	a.flags(command)
	command.Run = func(*cobra.Command, []string) {
		if a.json {
			a.out.json(map[string]any{"version": version, "os": runtime.GOOS, "arch": runtime.GOARCH})
		} else {
			a.out.line("mcpform %s %s/%s", version, runtime.GOOS, runtime.GOARCH)
		}
	}
	return command
}
