package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore [ID]",
		Short: "Put back the entries that a backup holds",
		Long: `Put back the entries and services that a backup holds, and who owned them. The rest of each file stays as it is now.

With no ID it takes this configuration's newest backup. A restore is backed up too, so a second one undoes the first.`,
		Example: `  mcpform restore
  mcpform restore 20270102-093000 --server github
  mcpform restore --whole-file   # when a file is damaged`,
		Args: takes(0, 1),
	}
	flags := a.flags(command).skipping()
	var r engine.Restoration
	command.Flags().StringArrayVar(&r.Servers, "server", nil, "put back only the server `NAME`")
	command.Flags().BoolVar(&r.WholeFile, "whole-file", false, "put back whole files, losing all else that has changed in them")
	exclusive(command, "server", "whole-file")
	approval := a.approval(command, "Restore this?")
	command.SuggestFor = []string{"undo", "rollback", "revert"}
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		result, err := w.Restore(append(args, "")[0], r, flags.chosen.Skip, approval())
		return a.result("Restored", result, err)
	})
	return command
}
