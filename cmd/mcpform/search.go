package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

// catalogFlags adds the flags that choose catalogs.
func catalogFlags(command *cobra.Command) *workspace.Catalogs {
	var chosen workspace.Catalogs
	command.Flags().StringArrayVar(&chosen.Names, "catalog", nil, "look in `CATALOG`: official, docker, a URL or a file")
	command.Flags().BoolVar(&chosen.Refresh, "refresh", false, "fetch the catalog afresh, and never use the cached copy")
	return &chosen
}

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "search [WORD...]",
		Short: "Find servers in catalogs",
		Long: `List the servers that have all the words in their name, title, description or tags. By default it looks in the
official MCP Registry and in Docker's catalog. What it fetches is cached, and works offline.`,
		Example: `  mcpform search postgres
  mcpform search issue tracker --catalog https://mcp.example.com`,
	}
	a.flags(command)
	catalogs := catalogFlags(command)
	limit := command.Flags().IntP("limit", "n", 50, "list at most `N`; 0 lists all")
	command.RunE = a.with(func(w *workspace.Workspace, words []string) error {
		ctx, stop := untilInterrupted()
		defer stop()
		found, err := w.Search(ctx, *catalogs, strings.Join(words, " "), *limit)
		if err != nil {
			return err
		}
		if a.diagnostics(found.Diagnostics); a.json {
			return a.printJSON(found, nil)
		}
		rows := [][]any{headings("ID", "VERSION", "CATALOG", "DESCRIPTION")}
		for _, e := range found.Entries {
			about := plain.of(shorten(e.Description, 80))
			if e.Status != "" {
				about = yellow.of(shorten("("+e.Status+") "+e.Description, 80))
			}
			rows = append(rows, []any{bold.of(shorten(e.ID, 200)), shorten(e.Version, 30), e.Catalog, about})
		}
		if found.Total == 0 {
			rows = [][]any{{"No server matches."}}
		}
		if a.out.table("", rows); found.Total > len(found.Entries) {
			a.note("These are %d of %d. Add a word, or pass --limit 0.", len(found.Entries), found.Total)
		}
		return nil
	})
	return command
}
