package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

// serviceCommands returns start, stop and restart.
func (a *app) serviceCommands() []*cobra.Command {
	return []*cobra.Command{
		a.serviceCommand(workspace.Start, "Start a service, and wait until it answers", "Started", "runs already"),
		a.serviceCommand(workspace.Stop, "Stop a service, until the next start or apply", "Stopped", "is stopped already"),
		a.serviceCommand(workspace.Restart, "Start a service afresh, with its secrets as they are now", "Restarted", ""),
	}
}

func (a *app) serviceCommand(operation workspace.Operation, short, done, needless string) *cobra.Command {
	command, flags := a.oneServer(string(operation), short, "  mcpform "+string(operation)+" search")
	noQuestion(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		result, err := w.Operate(operation, args[0], flags.request().Scopes)
		switch {
		case err != nil || a.json:
			return a.printJSON(result, err)
		case result.Empty():
			a.out.line("%s %s.", bold.of(args[0]), needless)
		default:
			a.out.line("%s %s.", green.of(done), bold.of(args[0]))
		}
		a.out.left(result.Left)
		return nil
	})
	return command
}
