package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpform/mcpform/engine/diag"
)

// parent makes a command one that only leads to others: it shows its help, and refuses a word that names none.
func parent(command *cobra.Command, subs ...*cobra.Command) *cobra.Command {
	command.AddCommand(subs...)
	command.Args = noSubcommand
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	// So that --json can stand before a subcommand's name, as the global flags can.
	command.Flags().Bool("json", false, "")
	_ = command.Flags().MarkHidden("json")
	return command
}

// noSubcommand refuses the words that are left over after a parent's name.
func noSubcommand(command *cobra.Command, words []string) error {
	if len(words) == 0 {
		return nil
	}
	var names []string
	meant := words[0]
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
		if slices.Contains(sub.SuggestFor, words[0]) {
			meant = sub.Name()
		}
	}
	return diag.New(fmt.Sprintf("%s has no command %q", command.CommandPath(), words[0]), likely(meant, names))
}

// likely guesses which name was meant. It is "" if none is near, since --help lists them better.
func likely(word string, names []string) string {
	if advice := diag.Suggest(word, names); strings.HasSuffix(advice, "?") {
		return advice
	}
	return ""
}

// checkHelpTopic makes `help WORD` fail as WORD alone would.
func checkHelpTopic(command *cobra.Command, args []string) error {
	if command.Name() != "help" {
		return nil
	}
	if topic, rest, _ := command.Root().Find(args); topic.HasSubCommands() {
		return noSubcommand(topic, rest)
	}
	return nil
}

// misused adds advice to the error of a command line that was not understood. Parsing stops at the
// first mistake, so the flags that say how to print it are looked for here.
func (a *app) misused(command *cobra.Command, args []string, err error) error {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	a.json = a.json || slices.Contains(args, "--json") && command.Flags().Lookup("json") != nil
	a.errs.color = a.errs.color && !slices.Contains(args, "--no-color")

	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		// The flag may well be right for the command that was meant.
		if words := command.Flags().Args(); command.HasSubCommands() && len(words) > 0 {
			err = noSubcommand(command, words)
		} else {
			err = noFlag(command, unknown)
		}
	}
	var diags diag.List
	diags.Add(err)
	if command.Name() == "help" {
		command = command.Root()
	}
	diags[0].Detail = strings.TrimSpace(fmt.Sprintf("%s\nSee %s --help.", diags[0].Detail, command.CommandPath()))
	return diags
}

func noFlag(command *cobra.Command, unknown *pflag.NotExistError) error {
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%s has no flag -%s", command.CommandPath(), unknown.GetSpecifiedName())
	}
	var names []string
	command.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	})
	name := unknown.GetSpecifiedName()
	if name == "yes" || name == "force" {
		name = "auto-approve"
	}
	return diag.New(fmt.Sprintf("%s has no flag --%s", command.CommandPath(), unknown.GetSpecifiedName()), strings.Replace(likely(name, names), `"`, `"--`, 1))
}

// takes checks the number of a command's arguments, and answers a wrong one with its usage. A negative most is no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("the usage is %s", command.UseLine())
		}
		return nil
	}
}

// exclusive has a command refuse a flag beside any of the others.
func exclusive(command *cobra.Command, name string, others ...string) {
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		given := command.Flags().Changed
		if i := slices.IndexFunc(others, given); i >= 0 && given(name) {
			return fmt.Errorf("--%s and --%s do not go together", name, others[i])
		}
		return nil
	}
}

// oneOf refuses a flag's value that is none of the choices.
func oneOf(what, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return diag.New(fmt.Sprintf("there is no %s %q", what, value), diag.Suggest(value, choices))
}

// terraformSpelling gives a second dash to long flags that have one, as in -auto-approve.
func terraformSpelling(root *cobra.Command, args []string) []string {
	var known func(c *cobra.Command, name string) bool
	known = func(c *cobra.Command, name string) bool {
		return c.Flags().Lookup(name) != nil || c.PersistentFlags().Lookup(name) != nil ||
			slices.ContainsFunc(c.Commands(), func(sub *cobra.Command) bool { return known(sub, name) })
	}
	args = append([]string{}, args...)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); len(name) > 2 && name[0] == '-' && name[1] != '-' && (name == "-help" || name == "-version" || known(root, name[1:])) {
			args[i] = "-" + arg
		}
	}
	return args
}
