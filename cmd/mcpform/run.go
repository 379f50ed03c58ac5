package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run ARGUMENTS...",
		Short: "Start a server for a client, with what the client cannot do itself",
		Long: `The launcher. Clients start it, from entries that apply writes for a server with secrets, a cwd, a sandbox,
restarts, limits, a tool filter or a bridge. It reads no HCL: the entry says all.

To try a server yourself, use mcpform status, tools and call.`,
		Example:            "  mcpform run --format=1 --name=files --scope=project --cwd=docs -- npx -y @modelcontextprotocol/server-filesystem .",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "--help" || args[0] == "-h" {
				return command.Help()
			}
			ctx, stop := untilClientEnds()
			defer stop()
			a.started = true
			return workspace.Run(ctx, workspace.Options{Version: version}, args, mcp.NewStream(os.Stdin, os.Stdout, mcp.StreamOptions{}))
		},
	}
}
