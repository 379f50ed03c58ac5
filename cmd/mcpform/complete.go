package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/workspace"
)

// complete tells a command and those below it what to offer to a shell. It goes by the word that stands for
// a value in the help, such as NAME or SCOPE, so a new command completes by using the same words.
func (a *app) complete(command *cobra.Command) {
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		var word string
		word, f.Usage = pflag.UnquoteUsage(f) // A shell shows the help too.
		if word == "NAME" && f.Name != "adopt" && f.Name != "server" {
			word = ""
		}
		_ = command.RegisterFlagCompletionFunc(f.Name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) { return a.offered(word) })
	})
	if !command.HasSubCommands() && command.ValidArgs == nil {
		command.ValidArgsFunction = func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			choices, directive := a.offered(argumentWord(command, len(args)))
			return slices.DeleteFunc(choices, func(choice string) bool { return slices.Contains(args, choice) }), directive
		}
	}
	for _, sub := range command.Commands() {
		a.complete(sub)
	}
}

// argumentWord says what a command takes after so many arguments.
func argumentWord(command *cobra.Command, given int) string {
	plainArguments, _, _ := strings.Cut(command.Use, " -")
	words := regexp.MustCompile(`[A-Z]+(\.\.\.)?`).FindAllString(plainArguments, -1)
	if len(words) == 0 || given >= len(words) && !strings.HasSuffix(words[len(words)-1], "...") {
		return ""
	}
	word, name, group := strings.TrimSuffix(words[min(given, len(words)-1)], "..."), command.Name(), command.Parent().Name()
	switch {
	case name == "add":
		return ""
	case group == "secret":
		return "SECRET"
	case word == "ID" && (group == "backup" || name == "restore"):
		return "BACKUP"
	case word == "ID" && group == "traffic" && !slices.Contains([]string{"held", "forward", "modify", "drop"}, name):
		return "RECORDING"
	}
	return word
}

// offered returns the values that a word of the help stands for. It starts nothing and writes nothing.
func (a *app) offered(word string) (choices []string, directive cobra.ShellCompDirective) {
	switch word {
	case "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	case "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "CATALOG":
		return []string{"official", "docker"}, cobra.ShellCompDirectiveDefault
	case "SCOPE":
		choices = []string{"project", "local", "user"}
	case "PROVIDER":
		choices = []string{"docker", "gateway", "http", "stdio"}
	case "FORMAT":
		choices = formats()
	case "TRANSPORT":
		choices = transports()
	case "DIRECTION":
		choices = directions()
	default:
		_ = a.with(func(w *workspace.Workspace, _ []string) error { choices = present(w, word); return nil })(nil, nil)
	}
	// A repository chooses its servers' names, and not every shell quotes what it is offered.
	odd := regexp.MustCompile(`^-|[^\pL\pN_.@/-]`)
	return slices.DeleteFunc(choices, odd.MatchString), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// present returns what there is of a kind on this machine.
func present(w *workspace.Workspace, word string) (names []string) {
	switch word {
	case "NAME", "PROXY":
		return w.ServerNames()
	case "CLIENT":
		return w.ClientNames()
	case "SECRET":
		return w.SecretNames()
	case "BACKUP":
		return w.BackupIDs()
	case "RECORDING":
		recordings, _ := w.Recordings()
		for _, r := range recordings {
			names = append(names, r.ID)
		}
		return append(names, traffic.Last)
	}
	return nil
}
