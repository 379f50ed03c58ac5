package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first mcpform.hcl from the clients' files",
		Long: `Write mcpform.hcl from the servers in the clients' project files, and git-ignore mcpform.local.hcl.
With --global it writes your own configuration from their user files. No client's file changes.`,
		Example: `  mcpform init
  mcpform init --global`,
		Args: takes(0, 0),
	}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error { return a.imported(w.Init()) })
	return command
}
