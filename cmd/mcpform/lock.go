package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

// teamCommands returns the commands that pin, verify and fetch.
func (a *app) teamCommands() []*cobra.Command {
	return []*cobra.Command{
		a.lockCommand(),
		a.verifyCommand(),
		a.outdatedCommand(),
		a.getCommand(),
	}
}

func (a *app) lockCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lock [NAME...]",
		Short: "Pin packages, images, modules and providers in mcpform.lock",
		Long: `Pin what servers fetch when they start: the packages of npx and uvx, and images. Pin modules and outside
providers too. What is pinned stays so until --upgrade. No client's file changes before the next apply.`,
		Example: `  mcpform lock
  mcpform lock files --upgrade
  mcpform lock --tools`,
	}
	flags := a.flags(command).variables().scope("pin only the servers of this `SCOPE`")
	var r workspace.Locking
	command.Flags().BoolVar(&r.Upgrade, "upgrade", false, "take the newest that the HCL allows")
	command.Flags().BoolVar(&r.Tools, "tools", false, "start the servers, and pin their tools and instructions too")
	a.starting(command, &r.Starting)
	command.SuggestFor = []string{"pin", "upgrade", "update"}
	command.RunE = a.with(func(w *workspace.Workspace, names []string) error {
		ctx, stop := untilInterrupted()
		defer stop()
		r.Request, r.Names = flags.request(), names
		locked, err := w.Lock(ctx, r)
		if err != nil {
			return err
		} else if a.json {
			a.out.json(locked)
			return a.partly(locked.Diagnostics)
		}
		a.out.verdicts(locked.Tools)
		var rows [][]any
		for _, p := range locked.Pins {
			mark, change := yellow.of("~"), brief(p.Before)+" -> "+brief(p.After)
			if p.Before == "" {
				mark, change = green.of("+"), brief(p.After)
			} else if p.After == "" {
				mark, change = red.of("-"), "no longer needed"
			}
			rows = append(rows, []any{mark, bold.of(p.Name), p.Kind, p.Subject, change})
		}
		if a.out.table("", rows); len(locked.Files) == 0 {
			a.out.line("%s", green.of("No pin has changed."))
		} else {
			a.out.line("Wrote %s. Next: %s", some(locked.Files), w.Command("apply"))
		}
		return a.partly(locked.Diagnostics)
	})
	return command
}

// brief shortens a digest.
func brief(version string) string {
	if strings.HasPrefix(version, "sha256:") {
		return version[:min(len(version), len("sha256:")+12)]
	} else if len(version) == 40 && strings.Trim(version, "0123456789abcdef") == "" { // a commit
		return version[:12]
	}
	return version
}
