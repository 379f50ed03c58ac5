package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

// edited prints what a change of the HCL did. With --json it is left for the caller to print.
func (a *app) edited(e *workspace.Edited) {
	if a.diagnostics(e.Diagnostics); a.json {
		return
	}
	var rows [][]any
	for _, s := range e.Servers {
		rows = append(rows, []any{green.of("+"), bold.of(s.Name), string(s.Scope) + " scope", s.File})
	}
	if a.out.table("", rows); len(e.Files) > 0 {
		a.out.line("Wrote %s.", some(e.Files))
	}
	if len(e.Credentials) > 0 {
		a.out.line("\nCredentials do not go into HCL:")
		rows = nil
		for _, c := range e.Credentials {
			fate := fmt.Sprintf("is now env(%q): set that variable where your clients start", c.Variable)
			if c.Stored {
				fate = fmt.Sprintf("is now secret(%q), and its value is in the store", c.Secret)
			} else if c.Secret != "" {
				fate = fmt.Sprintf("is now secret(%q): run mcpform secret set %s", c.Secret, c.Secret)
			}
			rows = append(rows, []any{bold.of(c.Server), c.Field, fate})
		}
		a.out.table("  ", rows)
	}
}

// imported prints the end of an import or an init.
func (a *app) imported(e *workspace.Edited, err error) error {
	if err != nil {
		return err
	}
	if a.edited(e); a.json {
		a.out.json(e)
		return nil
	}
	if len(e.Files) == 0 {
		a.out.line("There is nothing to import.")
	}
	for _, w := range e.Changed {
		a.out.line("Next: %s", w.Command("plan"))
	}
	return nil
}

// errNotNow says that an edit's plan was not approved, which leaves the edit standing.
var errNotNow = errors.New("not now")

// offer adds -y to a command that edits the HCL, and returns how to end it: by showing the plan and offering to apply it.
func (a *app) offer(flags *planFlags) func(*workspace.Edited, error) error {
	approval := a.approval(flags.variables().policy().skipping().command, "Apply this plan?")
	return func(e *workspace.Edited, err error) error {
		if err != nil {
			return err
		}
		if a.edited(e); len(e.Changed) == 0 {
			if a.note("The configuration says so already."); a.json {
				a.out.json(e)
			}
			return nil
		}
		w, chosen := e.Changed[0], approval()
		if ask := chosen.Ask; ask != nil {
			chosen.Ask = func(p *plan.Plan) error {
				if err := ask(p); err == nil || errors.Is(err, errInterrupted) {
					return err
				}
				return errNotNow
			}
		}
		if !a.json {
			a.out.line("")
		}
		r := flags.request()
		result, err := w.Apply(workspace.Request{Selection: engine.Selection{Skip: r.Skip}, Vars: r.Vars, VarFiles: r.VarFiles, Policies: r.Policies}, chosen)
		if errors.Is(err, errNotNow) {
			if a.note("No client's file has changed. To carry this out, run %s", w.Command("apply")); a.json {
				a.out.json(e)
			}
			return nil
		}
		return a.result("Applied", result, err)
	}
}

// oneServer returns a command that takes the name of a declared server.
func (a *app) oneServer(use, short, example string) (*cobra.Command, *planFlags) {
	command := &cobra.Command{Use: use + " NAME", Short: short, Example: example, Args: takes(1, 1)}
	return command, a.flags(command).scope("the `SCOPE` of the server, if several have its name")
}
