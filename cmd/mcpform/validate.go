package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "validate",
		Short:   "Report every mistake in the configuration",
		Long:    "Report every mistake in the configuration. It reads no client's file, and variables need no values.",
		Example: "  mcpform validate",
		Args:    takes(0, 0),
	}
	flags := a.flags(command).variables().policy()
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		desired, err := w.Validate(flags.request())
		if err != nil {
			return err
		}
		if a.diagnostics(desired.Warnings); a.json {
			a.out.json(map[string]any{"diagnostics": desired.Warnings.Sorted()})
		} else if w.InModule() {
			a.out.line("%s It declares %s.", green.of("The module is valid."), count(len(desired.Servers), "server"))
		} else {
			a.out.line("%s It declares %s.", green.of("The configuration is valid."), count(len(desired.Servers), "server"))
		}
		return nil
	})
	return command
}
