package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// planFlags are the flags that choose what is planned. Each command takes those that apply to it.
type planFlags struct {
	*app
	command *cobra.Command
	scopes  []string
	chosen  workspace.Request
}

func (a *app) flags(command *cobra.Command) *planFlags {
	command.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return &planFlags{app: a, command: command}
}

func (f *planFlags) variables() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Vars, "var", nil, "set a variable, as `NAME=VALUE`")
	f.command.Flags().StringArrayVar(&f.chosen.VarFiles, "var-file", nil, "set variables from `FILE`")
	return f
}

func (f *planFlags) policy() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Policies, "policy", nil, "enforce the policy in `FILE` too")
	return f
}

func (f *planFlags) selection() *planFlags {
	return f.scope("cover only this `SCOPE`: project, local or user").clients("cover only the files that `CLIENT` reads")
}

func (f *planFlags) scope(usage string) *planFlags {
	f.command.Flags().StringSliceVar(&f.scopes, "scope", nil, usage)
	_ = f.command.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{"project", "local", "user"}, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *planFlags) clients(usage string) *planFlags {
	f.command.Flags().StringSliceVar(&f.chosen.Clients, "client", nil, usage)
	_ = f.command.RegisterFlagCompletionFunc("client", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return client.Builtin().Names(), cobra.ShellCompDirectiveNoFileComp
	})
	return f
}

func (f *planFlags) skipping() *planFlags {
	f.command.Flags().StringSliceVar(&f.chosen.Skip, "skip-provider", nil, "leave the servers of `PROVIDER` as they are, as while Docker is down")
	return f
}

// noQuestion lets a command that never asks take -y, as scripts pass it to all.
func noQuestion(command *cobra.Command) {
	command.Flags().BoolP("auto-approve", "y", false, "")
	_ = command.Flags().MarkHidden("auto-approve")
}

func (f *planFlags) takeover() *planFlags {
	f.command.Flags().StringArrayVar(&f.chosen.Adopt, "adopt", nil, "take over entries that have a declared server's name; --adopt=`NAME` takes one")
	f.command.Flags().Lookup("adopt").NoOptDefVal = engine.AdoptAll
	return f
}

func (f *planFlags) request() workspace.Request {
	r := f.chosen
	for _, scope := range f.scopes {
		r.Scopes = append(r.Scopes, schema.Scope(scope))
	}
	r.VarFiles, r.Policies = slices.Clone(r.VarFiles), slices.Clone(r.Policies)
	for _, paths := range [][]string{r.VarFiles, r.Policies} {
		for i, path := range paths {
			paths[i] = f.path(path)
		}
	}
	return r
}

// approval adds -y to a command, and returns how its plan gets approved.
func (a *app) approval(command *cobra.Command, question string) func() workspace.Approval {
	yes := command.Flags().BoolP("auto-approve", "y", false, "do not ask")
	return func() workspace.Approval {
		// What nobody is shown, nobody has accepted.
		approval := workspace.Approval{ShowsUnseen: *yes || interactive(), Show: func(p *plan.Plan) {
			if a.diagnostics(p.Diagnostics); *yes || interactive() {
				a.console().unseen(p.Unseen)
			}
			if !a.json || !*yes {
				a.console().plan(p, "")
			}
		}}
		if !*yes {
			approval.Ask = func(p *plan.Plan) error {
				if p.Empty() {
					return a.confirm("Accept these entries?")
				}
				return a.confirm(question)
			}
		}
		return approval
	}
}

func interactive() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

func (a *app) confirm(question string) error {
	if !interactive() {
		return diag.New("this needs approval, and there is no terminal to ask on", "Nothing has been written. Pass --auto-approve (-y) to go ahead without asking.")
	}
	_ = a.out.Flush()
	a.errs.print("\n%s [y/N] ", question)
	_ = a.errs.Flush()
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("cancelled; nothing has been written")
	}
	return nil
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
