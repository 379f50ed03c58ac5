package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  mcpform version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { a.out.line("mcpform %s %s/%s", version, runtime.GOOS, runtime.GOARCH) },
	}
}
