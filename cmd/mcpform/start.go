package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/internal/workspace"
)

// serviceCommands returns start, stop and restart.
func (a *app) serviceCommands() []*cobra.Command {
	return []*cobra.Command{
		a.serviceCommand(workspace.Start, "Start a service or a gateway, and wait until it answers", "Started", "runs already"),
		a.serviceCommand(workspace.Stop, "Stop a gateway, or a service until the next start or apply", "Stopped", "is stopped already"),
		a.serviceCommand(workspace.Restart, "Start a service afresh, with its secrets as they are now", "Restarted", ""),
	}
}

func (a *app) serviceCommand(operation workspace.Operation, short, done, needless string) *cobra.Command {
	command, flags := a.oneServer(string(operation), short, "  mcpform "+string(operation)+" search")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		result, err := w.Operate(operation, args[0], flags.request().Scopes)
		switch {
		case err != nil || a.json:
			return a.printJSON(result, err)
		case result.Empty():
			a.out.line("%s %s.", bold.of(args[0]), needless)
		case result.Gateway != nil && !result.Gateway.Running && operation == workspace.Restart:
			a.out.line("%s the secrets of %s to Docker's store. Restart the clients that use it.", green.of("Copied"), bold.of(args[0]))
		default:
			a.out.line("%s %s.", green.of(done), bold.of(args[0]))
		}
		a.out.gateway(args[0], result.Gateway)
		a.out.left(result.Left)
		return nil
	})
	return command
}

// gateway says where a gateway's service is, if it runs.
func (p *printer) gateway(name string, service *gateway.Service) {
	if service != nil && service.Running {
		p.line("%s serves %s, to the bearer of the token in %s", bold.of(name), service.URL, service.TokenFile)
	}
}
