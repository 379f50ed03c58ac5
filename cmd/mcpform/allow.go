package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) allowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "allow [NAME...]",
		Short: "Review and accept entries that are new or have changed",
		Long: `Show the entries that you have not accepted yet, and accept them. A pull can change what a server's name
runs, so the launcher gives secrets only to an entry that you have seen, here or in an apply.`,
		Example: `  mcpform allow
  mcpform allow github`,
	}
	flags := a.flags(command).selection()
	yes := autoApprove(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		approval := workspace.Approval{ShowsUnseen: true, Show: func(p *plan.Plan) { a.console().unseen(p.Unseen) }}
		// Without a terminal, the command itself is the decision.
		if !*yes && interactive() {
			approval.Ask = func(*plan.Plan) error { return a.confirm("Accept these?") }
		}
		result, err := w.Allow(flags.request(), args, approval)
		switch {
		case err != nil:
		case a.json:
			a.out.json(map[string]any{"accepted": append([]engine.Launch{}, result.Unseen...)})
		case len(result.Unseen) == 0:
			a.out.line("There is nothing that you have not accepted.")
		default:
			a.out.line("%s Restart the clients that had refused them.", green.of("Accepted."))
		}
		return err
	})
	return command
}

func (p *printer) unseen(launches []engine.Launch) {
	if len(launches) == 0 {
		return
	}
	p.line("%s", yellow.of("You have not accepted these entries yet:"))
	for i, l := range launches {
		if i == 0 || l.Target != launches[i-1].Target || l.Scope != launches[i-1].Scope {
			p.line("%s (%s scope)", bold.of(l.Target), l.Scope)
		}
		if p.change(l.Change, 0, yellow.of("?")); len(l.Secrets) > 0 {
			p.line("      %s %s", yellow.of("gets the secrets:"), strings.Join(l.Secrets, ", "))
		}
	}
	p.line("")
}

// trust adds --trust to a command that starts servers, and returns how it asks about entries that are not accepted.
func (a *app) trust(command *cobra.Command) func([]engine.Launch) error {
	return a.trustOr(command, "Review them with mcpform allow, or pass --trust to start them this once.")
}

// trustOr is trust, with the advice for when there is no terminal to ask on.
func (a *app) trustOr(command *cobra.Command, advice string) func([]engine.Launch) error {
	trusted := command.Flags().Bool("trust", false, "start entries that you have not accepted yet, without asking")
	return func(unseen []engine.Launch) error {
		if *trusted {
			return nil
		}
		if a.errs.unseen(unseen); !interactive() {
			return diag.New("these entries come from the project, and you have not accepted them", "Nothing has been started. "+advice)
		}
		*trusted = true // --watch asks once.
		return a.confirmBefore("started", "Start them?")
	}
}
