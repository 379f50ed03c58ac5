package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "explain NAME",
		Short:   "Show where a server comes from, and whether clients load it",
		Long:    "Show every entry with this name, the winning one first: where it is declared, what it holds\n(with secrets masked), what it hides, and why a client will not load it.",
		Example: `  mcpform explain github`,
		Args:    takes(1, 1),
	}
	flags := a.flags(command).variables()
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		inventory, err := w.Explain(flags.request(), args[0])
		if err != nil {
			return err
		}
		p := a.out
		if a.diagnostics(inventory.Diagnostics); a.json {
			p.json(inventory)
			return nil
		}
		p.line("%s", bold.of(args[0]))
		for _, d := range inventory.Declared {
			off := map[bool]string{false: ", and switched off"}[d.Enabled]
			if d.Module != "" {
				p.line("From module %s.", d.Module)
			}
			if p.line("Declared at %s:%d, by provider %s, in %s scope%s.", d.File, d.Line, d.Provider, d.Scope, off); d.Description != "" {
				p.line("  %s", d.Description)
			}
		}
		for _, l := range inventory.Servers {
			p.line("\n%s (%s scope)", bold.of(l.Target), l.Scope)
			rows := [][]any{{"state", state(l)}, {"clients", strings.Join(w.Titles(l.Clients...), ", ")}, {"managed", managed(l)}}
			for _, note := range remarks(l) {
				rows = append(rows, []any{"note", note})
			}
			p.table("  ", rows)
			for line := range strings.SplitSeq(document.Pretty(l.Entry), "\n") {
				p.line("  %s", line)
			}
		}
		if len(inventory.Pending) > 0 {
			p.line("\n%s", yellow.of("An apply would change it:"))
			p.changes(inventory.Pending)
		}
		return nil
	})
	return command
}
