package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) getCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get",
		Short: "Fetch the modules that mcpform.lock pins",
		Long: `Fetch exactly the commits that are pinned for git modules, with your git, into a cache outside the
repository. It changes no pin and no client's file.`,
		Example: `  mcpform get            # after a clone, and in CI
  mcpform get --vendor   # for runners without access`,
		Args: takes(0, 0),
	}
	a.flags(command)
	vendor := command.Flags().Bool("vendor", false, "keep them in mcpform.modules, to be committed")
	recursive, exclude := recursion(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		ctx, stop := untilInterrupted()
		defer stop()
		get := w.Get
		if *recursive {
			get = func(ctx context.Context, vendor bool) (*workspace.Got, error) {
				return w.GetBelow(ctx, vendor, *exclude)
			}
		} else if len(*exclude) > 0 {
			return errExcludeAlone
		}
		got, err := get(ctx, *vendor)
		if err != nil {
			return err
		}
		if a.diagnostics(got.Diagnostics); a.json {
			a.out.json(got)
			return nil
		}
		var rows [][]any
		for _, m := range got.Modules {
			if *recursive {
				m.Name = m.Configuration + ": " + m.Name
			}
			rows = append(rows, []any{bold.of(m.Name), brief(m.Commit), map[bool]string{true: "written to ", false: "already in "}[m.Written] + m.Folder})
		}
		a.out.table("", rows)
		for _, folder := range got.Removed {
			a.out.line("Removed %s, which no module needs.", folder)
		}
		if len(got.Modules) == 0 {
			a.out.line("%s", green.of("No module comes from git."))
		}
		return nil
	})
	return command
}
