package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) readCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "read NAME URI",
		Short:   "Print a server's resource",
		Long:    "Print a server's resource. Binary content is only described; --json has it in base64.",
		Example: `  mcpform read docs file:///guide.md`,
		Args:    takes(2, 2),
	}
	try := a.trial(command, defaultTimeout, (*printer).contents)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		_, err := try(w, args[0], func(w *workspace.Workspace, ctx context.Context, t workspace.Trial) (json.RawMessage, error) {
			return w.Read(ctx, t, args[1])
		})
		return err
	})
	return command
}
