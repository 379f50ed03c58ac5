package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Fail if the committed files have drifted from the configuration",
		Long: `Exit with 0 if the committed files are in sync, with 2 if apply would change them or one holds
a credential in clear, and with 1 on an error.

It judges only what is committed, so it is right on a fresh clone with no variables set.`,
		Example: `  mcpform check         # in CI
  mcpform check --all   # this machine's user and local scopes too`,
		Args: cobra.NoArgs,
	}
	flags := a.flags(command).variables().selection().skipping()
	all := command.Flags().Bool("all", false, "judge this machine's other scopes too")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		p, ok, err := w.Check(flags.request(), *all)
		if err != nil {
			return err
		}
		switch a.diagnostics(p.Diagnostics); {
		case a.json:
			a.out.json(p.Plan)
		case ok:
			a.out.waiting(p.Waiting)
			a.out.line("%s", green.of("In sync."))
		case !p.Empty():
			a.out.plan(p.Plan, " Run mcpform apply to bring the files in line.")
		}
		if p.Leaks > 0 && !a.json {
			a.out.line("%s %s in clear in project files.", red.of("Failed:"), count(p.Leaks, "credential"))
		}
		if len(p.Misfits) > 0 && !a.json {
			a.out.line("%s %s no longer fitting the HCL. Run mcpform lock.", red.of("Failed:"), count(len(p.Misfits), "pin"))
		}
		if !ok {
			return errDifferent
		}
		return nil
	})
	return command
}
