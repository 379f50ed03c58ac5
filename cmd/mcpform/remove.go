package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) removeCommand() *cobra.Command {
	command, flags := a.oneServer("remove", "Take a server out of the HCL, and offer to apply", "  mcpform remove files")
	command.Aliases = []string{"rm"}
	offer := a.offer(flags)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		return offer(w.Remove(args[0], flags.request().Scopes))
	})
	return command
}
