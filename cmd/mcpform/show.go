package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func lookUp(w *workspace.Workspace, catalogs workspace.Catalogs, id string) (*workspace.Offered, error) {
	ctx, stop := untilInterrupted()
	defer stop()
	return w.Show(ctx, catalogs, id)
}

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show ID[@VERSION]",
		Short: "Show an entry of a catalog: what would run, and its inputs",
		Example: `  mcpform show io.github.example/weather
  mcpform show fetch --catalog docker`,
		Args: takes(1, 1),
	}
	a.flags(command)
	catalogs := catalogFlags(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		e, err := lookUp(w, *catalogs, args[0])
		if err != nil {
			return err
		}
		if a.diagnostics(e.Diagnostics); a.json {
			return a.printJSON(e, nil)
		}
		var rows [][]any
		for _, field := range [][2]string{{"title", e.Title}, {"version", e.Version}, {"about", e.Description}, {"website", e.Website}, {"catalog", e.Catalog}} {
			if field[1] != "" {
				rows = append(rows, []any{faint.of(field[0]), shorten(field[1], 1000)})
			}
		}
		a.out.line("%s", bold.of(e.ID))
		if a.out.table("  ", rows); len(e.Ways) == 0 {
			a.out.line("\nIt has no package and no remote.")
		}
		for _, way := range e.Ways {
			if a.out.line("\n%s  %s", bold.of("--via "+way.Name), way.Subject); way.Obstacle != "" {
				a.out.line("  %s %s.", red.of("Cannot be added:"), way.Obstacle)
				continue
			}
			if rows = nil; way.Runs != way.Subject {
				a.out.line("  %s %s", faint.of("as"), way.Runs)
			}
			for _, in := range way.Inputs {
				rows = append(rows, []any{cyan.of(in.Key), map[bool]string{true: "required", false: "optional"}[in.Required], shorten(in.About(), 300)})
			}
			a.out.table("  ", rows)
			for _, note := range way.Notes {
				a.out.line("  %s", yellow.of(note))
			}
		}
		return nil
	})
	return command
}
