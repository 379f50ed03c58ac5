package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) fmtCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fmt",
		Short: "Put the configuration's files in canonical layout",
		Long:  "Put the configuration's files in canonical layout, and name those that changed. Encoding and line ends stay.",
		Example: `  mcpform fmt
  mcpform fmt --check   # in CI`,
		Args: takes(0, 0),
	}
	a.flags(command)
	check := command.Flags().Bool("check", false, "write nothing, and exit with 2 if a file would change")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		names, err := w.Format(*check)
		if !a.json {
			for _, name := range names {
				a.out.line("%s", name)
			}
		} else if err == nil {
			a.out.json(map[string]any{"files": append([]string{}, names...)})
		}
		if err == nil && *check && len(names) > 0 {
			return errDifferent
		}
		return err
	})
	return command
}
