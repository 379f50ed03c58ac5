package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

// errDifferent ends a command that found differences, and has said so, with exit code 2.
var errDifferent = errors.New("there are differences")

// errReported ends a command that has printed its errors, with exit code 1.
var errReported = errors.New("there are errors")

// app holds what all commands share.
type app struct {
	out, errs *printer
	start     string
	global    bool
	json      bool
	// started says that the command line was understood, so that a failure needs no pointer to --help.
	started   bool
	workspace *workspace.Workspace
	// telling keeps lines of progress apart.
	telling sync.Mutex
}

func run(args []string) int {
	a := &app{}
	a.out, a.errs = newPrinters()
	var root *cobra.Command
	if len(args) > 1 && args[0] == "run" && strings.HasPrefix(args[1], "--format=") {
		// Every server's start waits for this, and needs no other command.
		root, args = a.runCommand(), args[1:]
		root.SilenceErrors, root.SilenceUsage = true, true
	} else {
		first := append(args, "")[0]
		root = a.root(first)
		if args = terraformSpelling(root, args); strings.HasPrefix(first, cobra.ShellCompRequestCmd) {
			a.complete(root)
		}
	}
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if a.workspace != nil {
		a.workspace.Close()
	}
	code := 0
	switch {
	case errors.Is(err, errDifferent):
		code = 2
	case errors.Is(err, errReported):
		code = 1
	case err != nil:
		if code = 1; !a.started {
			err = a.misused(command, args, err)
		}
		a.fail(err)
	}
	if err := a.out.Flush(); err != nil {
		a.errs.line("Error: cannot write the output: %v", err)
		code = 1
	}
	_ = a.errs.Flush()
	return code
}

// fail prints an error. With --json it is the result too, in the same form for every command.
func (a *app) fail(err error) {
	var diags diag.List
	diags.Add(err)
	if diags = diags.Sorted(); a.json {
		failed := plan.New()
		failed.Diagnostics = diags
		a.out.json(failed)
	}
	a.diagnostics(diags)
}

// root returns the commands. If wanted is the name of one, those that come after it are left out, since each takes time to make.
func (a *app) root(wanted string) *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpform",
		Short: "MCP servers as code",
		Long: `mcpform keeps MCP servers as code. Declare them once in mcpform.hcl: plan shows how
the clients' files differ, apply closes the difference with a backup, and check guards CI.

Exit codes: 0 done or in sync, 1 error, 2 differences.`,
		Example: `  mcpform init      # write mcpform.hcl from what your clients have
  mcpform plan      # what would change
  mcpform apply     # change it
  mcpform restore   # take it back`,
		Version: version, SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("mcpform {{.Version}}\n")
	flags := root.PersistentFlags()
	flags.StringVarP(&a.start, "chdir", "C", "", "start in `DIR`, not in the current folder")
	flags.BoolVarP(&a.global, "global", "g", false, "take your own configuration, not the project's")
	noColor := flags.Bool("no-color", false, "print without colour, as NO_COLOR does")
	// A command that asks has a -y of its own. The others take it too, since scripts pass it to all.
	flags.BoolP("auto-approve", "y", false, "")
	_ = flags.MarkHidden("auto-approve")
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		a.out.color, a.errs.color = a.out.color && !*noColor, a.errs.color && !*noColor
		return checkHelpTopic(command, args)
	}
	parent(root)
	cobra.EnableCommandSorting = false
	type commands = []*cobra.Command
	ungrouped := commands{a.schemaCommand(), a.versionCommand()}
	for _, group := range []struct {
		title    string
		commands func() commands
	}{
		{"Main commands:", func() commands { return commands{a.planCommand(), a.applyCommand(), a.checkCommand()} }},
		{"Look:", func() commands {
			return commands{a.listCommand(), a.explainCommand(), a.clientsCommand(), a.providersCommand(), a.uiCommand()}
		}},
		{"Try servers:", a.tryCommands},
		{"Traffic:", func() commands { return commands{a.proxyCommand(), a.trafficCommand()} }},
		{"Services:", a.serviceCommands},
		{"Pin and verify:", a.teamCommands},
		{"Catalogs:", func() commands { return commands{a.searchCommand(), a.showCommand()} }},
		{"Write the configuration:", func() commands {
			return commands{
				a.initCommand(), a.importCommand(), a.addCommand(), a.removeCommand(), a.enableCommand(true), a.enableCommand(false), a.forgetCommand(),
				a.validateCommand(), a.fmtCommand(),
			}
		}},
		{"Secrets, logins and the launcher:", func() commands {
			return commands{a.secretCommand(), a.loginCommand(), a.logoutCommand(), a.allowCommand(), a.doctorCommand(), a.runCommand()}
		}},
		{"Take back:", func() commands {
			return commands{a.restoreCommand(), a.backupCommand(), a.destroyCommand(), a.ejectCommand(), a.purgeCommand()}
		}},
	} {
		if slices.ContainsFunc(slices.Concat(ungrouped, root.Commands()), func(c *cobra.Command) bool { return c.Name() == wanted }) {
			break
		}
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands() {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(ungrouped...)
	if !slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == wanted }) {
		root.AddGroup(&cobra.Group{ID: "other", Title: "Other:"})
		root.SetHelpCommandGroupID("other")
		root.InitDefaultCompletionCmd()
		completion, _, _ := root.Find([]string{"completion"})
		parent(completion).Short = "Print a completion script for bash, zsh, fish or powershell"
		completion.Example = "  source <(mcpform completion bash)"
		for _, command := range append(ungrouped, completion) {
			command.GroupID = "other"
		}
	}
	return root
}

// with opens the workspace for a command.
func (a *app) with(f func(w *workspace.Workspace, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) (err error) {
		a.workspace, err = workspace.Open(workspace.Options{
			Start: a.start, Global: a.global, Version: version, Providers: []string{providersArgument},
			Waiting:  func() { a.note("Waiting for another mcpform to finish.") },
			Progress: a.progress, Interruptible: untilInterrupted,
		})
		if err != nil {
			return err
		}
		a.started = true
		deferCollection(a.workspace.Size() >= largeConfiguration)
		return f(a.workspace, args)
	}
}

// path makes a path on the command line absolute. As with git, -C applies to it.
func (a *app) path(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.start, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// input opens a file that the command line names, or for - standard input. name is how to speak of it.
func (a *app) input(path string) (file *os.File, name string, err error) {
	if path == "-" {
		return os.Stdin, "standard input", nil
	}
	if file, err = os.Open(a.path(path)); err != nil {
		return nil, "", fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	return file, path, nil
}
