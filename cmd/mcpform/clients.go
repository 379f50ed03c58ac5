package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) clientsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "clients",
		Short:   "Show which clients are here, their files, and whether they trust this folder",
		Long:    "Show each client that mcpform knows: whether it is found here, whether the configuration lists it,\nwhether it trusts this folder, and its files. mcpform never grants trust.",
		Example: "  mcpform clients",
		Args:    takes(0, 0),
	}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		clients, err := w.Clients()
		if err != nil {
			return err
		}
		if a.json {
			a.out.json(map[string]any{"clients": clients})
			return nil
		}
		answer := map[bool]tinted{true: green.of("yes"), false: faint.of("no")}
		rows := [][]any{headings("CLIENT", "FOUND", "LISTED", "TRUSTS FOLDER", "FILES")}
		for _, c := range clients {
			var files []string
			for _, f := range c.Files {
				if !slices.Contains(files, f.Path) {
					files = append(files, f.Path)
				}
			}
			rows = append(rows, []any{bold.of(c.Name), answer[c.Found], answer[c.Listed], strings.Replace(string(c.Trust), string(client.TrustNotAsked), "-", 1), strings.Join(files, ", ")})
		}
		a.out.table("", rows)
		return nil
	})
	return command
}
