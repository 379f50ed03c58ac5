package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [NAME...]",
		Short: "Write HCL for servers that you have already",
		Long: `Write HCL for the clients' entries that no configuration manages, and take them over. No client's file changes.

Project entries go to mcpform.hcl, local ones to mcpform.local.hcl, and user ones to your global
configuration. With --from it takes the JSON that a server's README offers instead.`,
		Example: `  mcpform import
  mcpform import github --scope user --client cursor
  pbpaste | mcpform import --from -`,
	}
	flags := a.flags(command).selection()
	from := command.Flags().String("from", "", "take JSON from `FILE`, or with - from standard input")
	profile := command.Flags().String("profile", "", "take the profile `ID` of Docker's MCP gateway, even if no client starts it")
	exclusive(command, "from", "profile")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		r := workspace.Import{Selection: flags.request().Selection, Names: args, From: *from, Profile: *profile}
		if *from != "" {
			var in *os.File
			if in, r.From, err = a.input(*from); err != nil {
				return err
			}
			defer in.Close()
			if r.Data, err = io.ReadAll(io.LimitReader(in, config.MaxBytes+1)); err != nil {
				return fmt.Errorf("cannot read %s: %w", r.From, disk.Cause(err))
			} else if len(r.Data) > config.MaxBytes {
				return fmt.Errorf("%s is past the limit of %d MB", r.From, config.MaxBytes/1_000_000)
			}
		}
		return a.imported(w.Import(r))
	})
	return command
}
