package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) destroyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "destroy",
		Short: "Remove every entry that this configuration owns",
		Long:  "Remove every entry and container that this configuration owns, after a backup. Other entries stay, and so do volumes and the HCL.",
		Example: `  mcpform destroy
  mcpform destroy -y --scope local`,
		Args: takes(0, 0),
	}
	// It needs no variables, but takes them so that one set of flags serves every command.
	flags := a.flags(command).selection().variables().skipping()
	approval := a.approval(command, "Remove these?")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		result, err := w.Destroy(flags.request().Selection, approval())
		return a.result("Destroyed", result, err)
	})
	return command
}
