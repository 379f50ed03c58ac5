package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) addCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add (NAME -- COMMAND... | NAME --url URL | [NAME] --from ID)",
		Short: "Declare a server, and offer to apply",
		Long: `Add a block to the HCL, show the plan, and offer to apply it. ${NAME} in a value is a reference.

A local server goes to mcpform.local.hcl, and a user one to your global configuration.

With --from it is an entry of a catalog, at an exact version. Its inputs are asked for, or taken from --set,
and secret ones go to the store.`,
		Example: `  mcpform add files -- npx -y @modelcontextprotocol/server-filesystem .
  mcpform add tracker --url https://mcp.example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'
  mcpform add notes --scope user --env LOG_LEVEL=info -- notes-mcp
  mcpform add --from io.github.example/weather --set UNITS=metric`,
		Args: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("from") {
				return takes(0, 1)(command, args)
			}
			return takes(1, -1)(command, args)
		},
	}
	flags := a.flags(command).scope("the server's `SCOPE`: project (the default), local or user").clients("give it only to `CLIENT`")
	at := remote(command)
	env := command.Flags().StringArrayP("env", "e", nil, "set a variable for the command, as `KEY=VALUE`")
	install := a.install(flags)
	offer := a.offer(flags)
	exclusive(command, "from", "url", "transport", "env", "header")
	command.SuggestFor = []string{"install"}
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		if command.Flags().Changed("from") {
			return offer(install(w, strings.Join(args, "")))
		} else if slices.ContainsFunc([]string{"via", "set", "secret-args", "catalog", "refresh"}, command.Flags().Changed) {
			return diag.New("--via, --set, --secret-args, --catalog and --refresh go with --from", "")
		}
		s := workspace.NewServer{Selection: flags.request().Selection, Name: args[0], Command: args[1:], URL: at.url}
		switch hasURL := at.url != ""; {
		case hasURL == (len(s.Command) > 0) || !hasURL && command.ArgsLenAtDash() != 1:
			return diag.New("add takes a name, and then a command or a URL", "Write mcpform add NAME -- COMMAND..., or mcpform add NAME --url URL.")
		case hasURL && len(*env) > 0:
			return errors.New("--env goes with a command")
		}
		if s.Env, err = pairs(*env, "=", "--env takes KEY=VALUE"); err != nil {
			return err
		}
		if s.SSE, s.Headers, err = at.read(); err != nil {
			return err
		}
		return offer(w.Add(s))
	})
	return command
}
