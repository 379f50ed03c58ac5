package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

// enableCommand returns enable, or disable.
func (a *app) enableCommand(on bool) *cobra.Command {
	use, word := "disable", "off"
	if on {
		use, word = "enable", "on"
	}
	command, flags := a.oneServer(use, "Switch a server "+word+" in the HCL, and offer to apply", "  mcpform "+use+" files\n  mcpform "+use+" files --personal")
	personal := command.Flags().Bool("personal", false, "for you alone, by an override in mcpform.local.hcl")
	offer := a.offer(flags)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		return offer(w.SetEnabled(args[0], flags.request().Scopes, on, *personal))
	})
	return command
}
