package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) secretCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "secret",
		Short: "Set, list, get and remove the values of secret()",
		Long:  "Keep the values of secret(\"NAME\") in an encrypted store on this machine. A name belongs to the repository;\nwith --global it is one that every project falls back on.",
		Example: `  mcpform secret set github
  mcpform secret list`,
	}
	return parent(command, a.secretSetCommand(), a.secretListCommand(), a.secretGetCommand(), a.secretRemoveCommand())
}

func (a *app) secretSetCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "set NAME", Short: "Store a secret, from a prompt or from standard input", Args: takes(1, 1),
		Example: "  mcpform secret set github\n  gh auth token | mcpform secret set github --global\n  mcpform secret set github --link bw://github/password",
	}
	a.flags(command)
	kind := command.Flags().String("type", "", "its `TYPE`: api_key, token, password or certificate; by default a guess")
	link := command.Flags().String("link", "", "store no value, and have the name stand for `REF`, such as bw://ITEM/FIELD")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		if err := w.CheckSecretName(args[0]); err != nil {
			return err
		}
		w, err := a.secretOwner(w, args[0])
		if err != nil {
			return err
		}
		var value string
		if !command.Flags().Changed("link") {
			if value, err = a.readSecret(args[0]); err != nil {
				return err
			}
		}
		s, err := w.SetSecret(args[0], *kind, value, *link)
		if err != nil || a.json {
			return a.printJSON(s, err)
		}
		a.out.line("%s %s, %s.", map[bool]string{false: "Stored", true: "Linked"}[s.Link != ""], bold.of(s.Name), map[string]string{"global": "for every project", "repository": "for this repository"}[s.Source])
		for _, name := range s.Services {
			a.out.line("Run mcpform restart %s to pick it up.", name)
		}
		if len(s.Clients) > 0 {
			a.out.line("Restart %s in %s to pick it up.", some(s.Servers), strings.Join(w.Titles(s.Clients...), ", "))
		} else if len(s.Services) == 0 {
			a.out.line("No client's entry uses it here yet, so nothing needs a restart.")
		}
		return nil
	})
	return command
}

// secretOwner returns where to set a secret. Whoever names a global one from a project often means to replace that.
func (a *app) secretOwner(w *workspace.Workspace, name string) (*workspace.Workspace, error) {
	servers, fallsBack := w.GlobalUsers(name)
	if !fallsBack {
		return w, nil
	}
	if len(servers) == 0 || !interactive() {
		a.note("%s the global secret %s stays as it is for %s. To replace that one, pass --global.", yellow.of("Warning:"), name, cmp.Or(some(servers), "other projects"))
		return w, nil
	}
	err := a.confirm(fmt.Sprintf("%s is a global secret, for %s. Replace that one? If not, this repository gets its own.", name, some(servers)))
	if errors.Is(err, errInterrupted) {
		return nil, err
	}
	return w.OrGlobal(err == nil), nil
}

func (a *app) secretListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List secrets, and the servers that use them", Example: "  mcpform secret list", Args: takes(0, 0)}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		secrets, err := w.Secrets()
		if err != nil || a.json {
			return a.printJSON(map[string]any{"secrets": secrets}, err)
		}
		rows := [][]any{headings("NAME", "TYPE", "SOURCE", "USED BY")}
		for _, s := range secrets {
			source := s.Source
			if s.Link != "" {
				source += ", linked to " + s.Link
			}
			rows = append(rows, []any{bold.of(s.Name), s.Type, map[bool]tint{true: red}[s.Source == "missing"].of(source), some(s.Servers)})
		}
		if len(secrets) == 0 {
			rows = [][]any{{"There are no secrets here yet."}}
		}
		a.out.table("", rows)
		return nil
	})
	return command
}

func (a *app) secretGetCommand() *cobra.Command {
	command := &cobra.Command{Use: "get NAME", Short: "Print a secret's value", Example: "  mcpform secret get github", Args: takes(1, 1)}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		value, err := w.GetSecret(args[0])
		if err != nil || a.json {
			return a.printJSON(map[string]any{"name": args[0], "value": value}, err)
		}
		if term.IsTerminal(int(os.Stdout.Fd())) {
			value = escape(value, "\n\t")
		}
		_, err = a.out.WriteString(value + "\n")
		return err
	})
	return command
}

func (a *app) secretRemoveCommand() *cobra.Command {
	command := &cobra.Command{Use: "rm NAME", Aliases: []string{"remove"}, Short: "Remove a secret", Example: "  mcpform secret rm github", Args: takes(1, 1)}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		s, err := w.RemoveSecret(args[0])
		if err != nil || a.json {
			return a.printJSON(s, err)
		}
		if a.out.line("Removed %s.", bold.of(s.Name)); len(s.Servers) > 0 {
			a.out.line("It is still used by %s.", some(s.Servers))
		}
		return nil
	})
	return command
}
