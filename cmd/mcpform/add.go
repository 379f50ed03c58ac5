package main

import (
	"fmt"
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
	url := command.Flags().String("url", "", "reach the server at `URL`")
	transport := command.Flags().String("transport", "http", "with --url: http or sse")
	env := command.Flags().StringArrayP("env", "e", nil, "set a variable for the command, as `KEY=VALUE`")
	headers := command.Flags().StringArrayP("header", "H", nil, "send a header to the URL, as `'Name: value'`")
	install := a.install(flags)
	offer := a.offer(flags)
	for _, own := range []string{"url", "transport", "env", "header"} {
		command.MarkFlagsMutuallyExclusive("from", own)
	}
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		if command.Flags().Changed("from") {
			return offer(install(w, strings.Join(args, "")))
		} else if slices.ContainsFunc([]string{"via", "set", "secret-args", "catalog", "refresh"}, command.Flags().Changed) {
			return diag.New("--via, --set, --secret-args, --catalog and --refresh go with --from", "")
		}
		s := workspace.NewServer{Selection: flags.request().Selection, Name: args[0], Command: args[1:], URL: *url, SSE: *transport == "sse"}
		switch remote := *url != ""; {
		case remote == (len(s.Command) > 0) || !remote && command.ArgsLenAtDash() != 1:
			return diag.New("add takes a name, and then a command or a URL", "Write mcpform add NAME -- COMMAND..., or mcpform add NAME --url URL.")
		case *transport != "http" && !s.SSE:
			return diag.New(fmt.Sprintf("there is no transport %q", *transport), diag.Suggest(*transport, []string{"http", "sse"}))
		case remote && len(*env) > 0, !remote && (len(*headers) > 0 || s.SSE):
			return diag.New("--env goes with a command, and --header and --transport with a URL", "")
		}
		if s.Env, err = pairs(*env, "=", "--env takes KEY=VALUE"); err != nil {
			return err
		}
		if s.Headers, err = pairs(*headers, ":", "--header takes 'Name: value'"); err != nil {
			return err
		}
		return offer(w.Add(s))
	})
	return command
}

func pairs(items []string, separator, usage string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		key, value, ok := strings.Cut(item, separator)
		if _, repeated := values[key]; !ok || repeated {
			return nil, diag.New(usage+", each name once", "")
		}
		if values[key] = value; separator == ":" {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values, nil
}
