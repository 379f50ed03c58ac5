package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine lacks for its servers to work",
		Long: `Look for missing commands, unset variables and secrets, folders that a client does not trust, and credentials
that lie in clear in the clients' files, each with its remedy. It starts no server, and exits with 2 if it finds any.`,
		Example: "  mcpform doctor",
		Args:    takes(0, 0),
	}
	flags := a.flags(command).variables().selection()
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		findings, servers, err := w.Doctor(flags.request())
		switch {
		case err != nil:
			return err
		case a.json:
			a.out.json(map[string]any{"findings": findings})
		case len(findings) == 0:
			a.out.line("%s Looked at %s.", green.of("This machine is ready."), count(servers, "server"))
		default:
			for _, f := range findings {
				a.out.line("%s %s%s", red.of("x"), bold.of(strings.TrimPrefix(f.Server+": ", ": ")), f.Problem)
				for line := range strings.Lines(f.Remedy) {
					a.out.line("  %s", strings.TrimSuffix(line, "\n"))
				}
			}
			a.out.line("\n%s to mend.", count(len(findings), "thing"))
		}
		if len(findings) > 0 {
			return errDifferent
		}
		return nil
	})
	return command
}
