package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan",
		Short: "Show how the clients' files differ from the configuration",
		Long: `Show how the clients' files differ from the configuration, with secrets masked. Nothing is written.

  +  add        ~  change      !  mend a hand edit
  -  remove     =  adopt       .  forget

Containers, images and networks stand under docker, each with its action.`,
		Example: `  mcpform plan
  mcpform plan --diff --scope project
  mcpform plan --out plan.json && mcpform apply plan.json`,
		Args: takes(0, 0),
	}
	flags := a.flags(command).variables().policy().selection().skipping().takeover()
	diff := command.Flags().Bool("diff", false, "print the changes as a unified diff")
	out := command.Flags().StringP("out", "o", "", "save the plan in `FILE`, for apply")
	detailed := command.Flags().Bool("detailed-exitcode", false, "exit with 2 if there are changes, or violations of a policy")
	exclusive(command, "diff", "json")
	command.SuggestFor = []string{"diff", "preview"}
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) (err error) {
		var p *engine.Plan
		if *out != "" {
			p, err = w.SavePlan(flags.request(), a.path(*out))
		} else {
			p, err = w.Plan(flags.request())
		}
		if err != nil {
			return err
		}
		switch a.diagnostics(p.Diagnostics); {
		case a.json:
			a.out.json(p.Plan)
		case *diff:
			a.out.diff(p.Plan)
		default:
			a.out.plan(p.Plan, " Nothing has been written.")
		}
		if slices.ContainsFunc(p.Unseen, func(l engine.Launch) bool { return len(l.Secrets) > 0 }) {
			a.note("Some entries get no secret until you accept them, with mcpform apply or mcpform allow.")
		}
		if len(p.Needs) > 0 {
			a.note("Before you apply, set %s where your clients start.", some(p.Needs))
		}
		if len(p.Violations) > 0 {
			a.note("Apply will be refused, for %s of the policy.", count(len(p.Violations), "violation"))
		} else if *out != "" {
			a.note("Saved. To carry out exactly this plan, run mcpform apply %s", *out)
		}
		if *detailed && (!p.Empty() || len(p.Violations) > 0) {
			return errDifferent
		}
		return nil
	})
	return command
}
