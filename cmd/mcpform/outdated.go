package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) outdatedCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "outdated [NAME...]",
		Short: "List newer versions of what is pinned, and versions that were withdrawn",
		Long: `Ask the registries about the pinned packages and images. WANTED is what lock --upgrade would take, and LATEST
what an edit of the HCL could. It exits with 2 if a pinned version is deprecated, yanked, removed or changed.`,
		Example: "  mcpform outdated",
	}
	flags := a.flags(command).variables().scope("cover only this `SCOPE`: project, local or user")
	command.RunE = a.with(func(w *workspace.Workspace, names []string) error {
		ctx, stop := untilInterrupted()
		defer stop()
		outlook, err := w.Outdated(ctx, flags.request(), names)
		if err != nil {
			return err
		}
		if a.json {
			a.out.json(outlook)
		} else {
			a.out.outlook(outlook)
		}
		if err := a.partly(outlook.Diagnostics); err != nil || !slices.ContainsFunc(outlook.Outdated, func(o workspace.Outdated) bool { return o.Withdrawn != "" }) {
			return err
		}
		return errDifferent
	})
	return command
}

func (p *printer) outlook(o *workspace.Outlook) {
	rows := [][]any{headings("SERVER", "SUBJECT", "PINNED", "WANTED", "LATEST", "")}
	for _, one := range o.Outdated {
		note := strings.TrimSuffix(one.Withdrawn+": "+one.Reason, ": ")
		rows = append(rows, []any{bold.of(one.Server), one.Subject, brief(one.Pinned), cmp.Or(brief(one.Wanted), "-"), cmp.Or(one.Latest, "-"), red.of(note)})
	}
	switch {
	case len(o.Outdated) > 0:
		p.table("", rows)
	case o.Checked > 0:
		p.line("%s Asked about %s.", green.of("Nothing is outdated."), count(o.Checked, "pin"))
	case len(o.Unpinned)+len(o.Diagnostics) == 0:
		p.line("No server here fetches a package or an image.")
	}
	if len(o.Unpinned) > 0 {
		p.line("%s %s. Run mcpform lock.", yellow.of("Not pinned:"), some(o.Unpinned))
	}
}
