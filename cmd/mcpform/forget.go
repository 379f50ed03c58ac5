package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) forgetCommand() *cobra.Command {
	command, flags := a.oneServer("forget", "Stop managing a server, and leave its entries in place", "  mcpform forget files")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		edited, err := w.Forget(args[0], flags.request().Scopes)
		if err != nil {
			return err
		}
		if a.edited(edited); a.json {
			a.out.json(edited)
		} else {
			a.out.line("Server %s is no longer managed. Its entries stay where they are.", bold.of(args[0]))
		}
		return nil
	})
	return command
}
