package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Fail if the committed files have drifted from the configuration",
		Long: `Exit with 0 if the committed files are in sync, with 2 if apply would change them, one holds
a credential in clear, a pin does not fit or a policy is violated, and with 1 on an error.

It judges only what is committed, so it is right on a fresh clone with no variables set.`,
		Example: `  mcpform check                    # in CI
  mcpform check --format github    # as annotations, in GitHub Actions
  mcpform check --recursive        # every configuration in this folder and below
  mcpform check --all              # this machine's user and local scopes too`,
		Args: takes(0, 0),
	}
	flags := a.flags(command).variables().policy().selection().skipping()
	all := command.Flags().Bool("all", false, "judge this machine's other scopes too")
	format := command.Flags().String("format", "text", "print the result as `FORMAT`: text, json, github, sarif or markdown")
	recursive, exclude := recursion(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := oneOf("format", *format, formats()); err != nil {
			return err
		} else if a.json && command.Flags().Changed("format") && *format != "json" {
			return diag.New("--json and --format "+*format+" disagree", "Give one of them.")
		}
		a.json = a.json || *format == "json"
		forCI := !a.json && *format != "text"
		var results []*workspace.Checked
		err := a.with(func(w *workspace.Workspace, _ []string) (err error) {
			switch {
			case *recursive:
				results, err = w.CheckBelow(flags.request(), *all, *exclude)
			case len(*exclude) > 0:
				err = errExcludeAlone
			case forCI:
				results = append(results, w.Detached().Check(flags.request(), *all))
			default:
				results = append(results, w.Check(flags.request(), *all))
			}
			return err
		})(command, args)
		switch {
		case forCI:
			a.report(*format, results, err)
		case *recursive:
			a.checkedBelow(results, err)
		case err != nil:
			return err
		case results[0].Err != nil:
			return results[0].Err
		default:
			a.checked(results[0])
		}
		return verdict(results, err)
	}
	return command
}

func formats() []string { return []string{"text", "json", "github", "sarif", "markdown"} }

var errExcludeAlone = errors.New("--exclude goes with --recursive")

// recursion adds the flags that choose the configurations of a monorepo.
func recursion(command *cobra.Command) (recursive *bool, exclude *[]string) {
	return command.Flags().BoolP("recursive", "r", false, "cover every configuration in this folder and below it"),
		command.Flags().StringArray("exclude", nil, "with --recursive: leave out the folders that match `PATTERN`, written as in .gitignore")
}

// verdict returns the worst outcome of checks that have been printed. An error is worse than a difference.
func verdict(results []*workspace.Checked, err error) error {
	switch {
	case err != nil || slices.ContainsFunc(results, func(c *workspace.Checked) bool { return c.Err != nil }):
		return errReported
	case slices.ContainsFunc(results, func(c *workspace.Checked) bool { return !c.OK() }):
		return errDifferent
	}
	return nil
}
