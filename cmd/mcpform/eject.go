package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) ejectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eject",
		Short: "Leave the servers working without mcpform, and say what is lost",
		Long: `Stop managing all that this configuration owns, after a backup. Each entry that starts mcpform becomes the
client's own plain form, with a variable in the place of each secret. Services keep running, and the HCL stays.`,
		Example: `  mcpform eject
  mcpform eject --global
  mcpform eject --client cursor`,
		Args: takes(0, 0),
	}
	// It needs no variables and no provider, but takes their flags so that one set serves every command.
	flags := a.flags(command).selection().variables().skipping()
	approval := a.approval(command, "Eject these?")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		result, err := w.Eject(flags.request().Selection, approval())
		if err := a.result("Ejected", result, err); err != nil || a.json || result.Empty() {
			return err
		}
		if len(result.Variables) > 0 {
			a.out.line("%s The servers that need them do not work until then.", yellow.of("Set the variables listed above, before you purge the secrets."))
		}
		if len(result.Staying) == 0 && flags.request().IsZero() {
			a.out.line("The HCL, and any pins in mcpform.lock, are yours to remove. mcpform purge clears this machine.")
		}
		return nil
	})
	return command
}

// leaving prints what an eject leaves for the user to do.
func (p *printer) leaving(pl *plan.Plan) {
	var shared, own [][]any
	for _, v := range pl.Variables {
		if v.Entry == "" {
			shared = append(shared, []any{bold.of(v.Name), v.Source})
		} else {
			own = append(own, []any{bold.of(v.Name), v.Source, "for " + v.Entry})
		}
	}
	var staying [][]any
	for _, e := range pl.Staying {
		staying = append(staying, []any{bold.of(e.Server), e.Target, e.Reason})
	}
	for _, part := range []struct {
		title string
		rows  [][]any
	}{
		{"Set these variables where your clients start, to the value from:", shared},
		{"This client reads no variables. Put these in the env of its entry by hand, with the value from:", own},
		{"These stay as they are, and will not work without mcpform:", staying},
	} {
		if part.rows != nil {
			p.line("%s", yellow.of(part.title))
			p.table("  ", part.rows)
			p.line("")
		}
	}
}
