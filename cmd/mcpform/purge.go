package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) purgeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "purge [KIND...]",
		Short: "List and remove what mcpform keeps on this machine",
		Long: `List what mcpform keeps on this machine, for all configurations, ask, and remove it for good. Run eject first.
Your HCL, installed providers, Docker's images and volumes, and what has been ejected all stay.

The kinds are entries (of checkouts that are gone), containers, gateways, backups, recordings, logs,
history, caches, processes, secrets (with logins), approvals and ledger. With no KIND it takes them all.`,
		Example: `  mcpform purge --list
  mcpform purge recordings logs
  mcpform purge`,
		ValidArgs: workspace.PurgeKinds(),
	}
	flags := a.flags(command).skipping()
	var r workspace.PurgeRequest
	list := command.Flags().Bool("list", false, "only list it")
	command.Flags().BoolVar(&r.BreakServers, "break-servers", false, "go on even if servers stop working")
	yes := command.Flags().BoolP("auto-approve", "y", false, "do not ask")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		if r.Kinds, r.Skip = args, flags.chosen.Skip; *list {
			p, err := w.PlanPurge(r)
			if err != nil || a.json {
				return a.printJSON(p, err)
			}
			a.diagnostics(p.Diagnostics)
			a.out.purge(p)
			return nil
		}
		var ask func() error
		if !*yes {
			ask = func() error { return a.confirm("Remove these for good?") }
		}
		warned := 0
		p, err := w.Purge(r, func(p *workspace.Purge) {
			a.diagnostics(p.Diagnostics)
			if warned = len(p.Diagnostics); !a.json || ask != nil || p.Breaks() && !r.BreakServers {
				a.console().purge(p)
			}
		}, ask)
		if err != nil {
			return err
		}
		return a.purged(p, warned)
	})
	return command
}

// purged prints how a purge ended, and the warnings that came after the first few.
func (a *app) purged(p *workspace.Purge, warned int) error {
	if a.json {
		a.out.json(p)
	} else if len(p.Kinds) > 0 {
		var kinds []string
		for _, k := range p.Kinds {
			kinds = append(kinds, k.Kind)
		}
		verdict := green.of("Purged:")
		if p.Diagnostics.Failed() {
			verdict = yellow.of("Purged in part:")
		}
		a.out.line("\n%s %s.", verdict, strings.Join(kinds, ", "))
	}
	return a.partly(p.Diagnostics[min(warned, len(p.Diagnostics)):])
}

// purge prints what a purge removes, and what still needs it.
func (p *printer) purge(list *workspace.Purge) {
	var total int64
	names := 0
	for _, k := range list.Kinds {
		total, names = total+k.Bytes, max(names, len(k.Kind))
	}
	for _, k := range list.Kinds {
		amount := ""
		if len(k.Paths) > 0 {
			amount = size(k.Bytes)
		}
		p.line("%s %s%s  %8s  %s", red.of("-"), bold.of(k.Kind), strings.Repeat(" ", names-len(k.Kind)), amount, k.About)
		for _, path := range k.Paths {
			p.line("      %s", faint.of(path))
		}
		for _, item := range k.Items {
			p.line("      %s", item)
		}
		if k.Kind == "secrets" && len(k.Items) > 0 {
			p.line("      %s", alarm.of("CAUTION: this may be their only copy. mcpform secret get prints one."))
		}
	}
	var rows [][]any
	for _, d := range list.Dependents {
		fate := plain.of("")
		if len(d.Needs) > 0 {
			fate = alarm.of("stops working without " + strings.Join(d.Needs, " and "))
		}
		rows = append(rows, []any{bold.of(d.Server), d.Target, d.Eject, fate})
	}
	if rows != nil {
		p.line("\n%s", yellow.of("These still need mcpform, until you eject them:"))
		p.table("  ", rows)
	}
	if len(list.Kinds) == 0 {
		p.line("%s", green.of("Nothing to remove."))
		return
	}
	p.line("\n%s %s to remove, %s.", bold.of("Plan:"), count(len(list.Kinds), "kind"), size(total))
}
