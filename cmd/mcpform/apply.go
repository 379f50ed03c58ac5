package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply [FILE]",
		Short: "Make the clients' files match the configuration, with a backup",
		Long: `Show the plan, ask, and carry it out: all of it or none, after a backup.

With a FILE from plan --out it does not ask. It plans again, and refuses if the result differs.`,
		Example: `  mcpform apply
  mcpform apply -y --scope user
  mcpform apply --adopt=github   # take over an entry that was added by hand
  mcpform apply --resolve        # after a merge left conflict markers`,
		Args: takes(0, 1),
	}
	flags := a.flags(command).variables().policy().selection().skipping().takeover()
	command.Flags().BoolVar(&flags.chosen.Resolve, "resolve", false, "mend git's conflict markers in project files and mcpform.lock")
	approval := a.approval(command, "Apply this plan?")
	command.SuggestFor = []string{"sync", "up"}
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		r := flags.request()
		if len(args) == 0 {
			result, err := w.Apply(r, approval())
			return a.result("Applied", result, err)
		}
		if !r.IsZero() {
			return diag.New("a saved plan has the flags that chose its changes, and takes no others",
				"Give them to mcpform plan --out. To take over one server, write --adopt=NAME, with the equals sign.")
		}
		result, err := w.ApplySaved(a.path(args[0]), r, approval())
		return a.result("Applied", result, err)
	})
	return command
}
