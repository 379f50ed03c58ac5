package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List every server in effect here, managed or not",
		Long:    "List every server in effect here, with the scope that wins, what it hides, and why a client will not load it.\nIt needs no configuration, and starts no server.",
		Example: `  mcpform list
  mcpform list --json`,
		Args: takes(0, 0),
	}
	flags := a.flags(command).variables().scope("list only the servers of this `SCOPE`: project, local or user").
		clients("list what `CLIENT` reads, whether or not the configuration lists it")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		inventory, err := w.List(flags.request())
		if err != nil {
			return err
		}
		if a.diagnostics(inventory.Diagnostics); a.json {
			a.out.json(inventory)
			return nil
		}
		a.out.listings(inventory.Servers)
		if n := len(inventory.Pending); n > 0 {
			a.out.line("\n%s mcpform plan shows %s.", yellow.of("This machine needs an apply:"), count(n, "change"))
		}
		return nil
	})
	return command
}

func (p *printer) listings(servers []*engine.Listing) {
	if len(servers) == 0 {
		p.line("No servers are in effect here.")
		return
	}
	rows := [][]any{headings("NAME", "SCOPE", "CLIENTS", "MANAGED", "STATE", "SERVER")}
	// A server that is the same in several clients' files takes one row, and each remark is made once.
	type row struct{ name, scope, managed, state, summary string }
	place, said := map[row]int{}, map[string]bool{}
	var notes [][]any
	for _, l := range servers {
		key, clients := row{l.Name, string(l.Scope), managed(l), string(l.State), l.Summary}, strings.Join(l.Clients, ",")
		if i := place[key]; i > 0 {
			rows[i][2] = fmt.Sprint(rows[i][2], ",", clients)
		} else {
			place[key], rows = len(rows), append(rows, []any{bold.of(l.Name), l.Scope, clients, key.managed, state(l), l.Summary})
		}
		for _, note := range remarks(l) {
			if id := fmt.Sprint(key.name, key.scope, note); !said[id] {
				said[id], notes = true, append(notes, []any{fmt.Sprintf("%s (%s):", l.Name, l.Scope), note})
			}
		}
	}
	if p.table("", rows); notes != nil {
		p.line("")
		p.table("", notes)
	}
}

func managed(l *engine.Listing) string {
	switch {
	case l.Managed:
		return "yes"
	case l.Owner != "":
		return "by " + l.Owner
	}
	return "no"
}

func state(l *engine.Listing) tinted {
	color, known := map[client.State]tint{client.Enabled: green, client.Invalid: red, engine.Hidden: faint}[l.State]
	if !known {
		color = yellow
	}
	return color.of(strings.ReplaceAll(string(l.State), "-", " "))
}

func remarks(l *engine.Listing) []string {
	var notes []string
	if l.Reason != "" {
		notes = append(notes, state(l).text+": "+l.Reason)
	}
	for _, shadow := range l.Hides {
		notes = append(notes, fmt.Sprintf("hides the one in %s scope, in %s", shadow.Scope, shadow.Target))
	}
	return append(notes, l.Warnings...)
}
