package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/login"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "login (NAME | --url URL)",
		Short: "Log in to a server with OAuth",
		Long:  "Log in to a server in the browser, and keep its tokens in the secret store. Whatever reaches that URL through mcpform\nthen uses them. A client that reaches the server by itself has a login of its own.",
		Example: `  mcpform login tracker
  mcpform login --url https://mcp.example.com/mcp --no-open`,
	}
	a.flags(command)
	target, wait := a.target(command), periodFlag(command, "timeout", 5*time.Minute, "give the login this much `TIME`")
	noOpen := noOpenFlag(command)
	command.RunE = a.withTarget(target, func(ctx context.Context, w *workspace.Workspace, t workspace.Target) error {
		ctx, cancel := context.WithTimeoutCause(ctx, *wait, diag.New(fmt.Sprintf("no login within %v", *wait), "Try again, or raise --timeout."))
		defer cancel()
		info, err := w.Login(ctx, t, func(address string) {
			if a.note("Log in at this address:\n\n  %s\n", address); !*noOpen {
				a.browse(address)
			}
		})
		if err != nil || a.json {
			return a.printJSON(info, err)
		}
		if a.out.line("Logged in to %s.", bold.of(cmp.Or(t.Name, info.Shown))); len(info.Scopes) > 0 {
			a.out.line("Scopes: %s", strings.Join(info.Scopes, " "))
		}
		return nil
	})
	return command
}

func (a *app) logoutCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "logout (NAME | --url URL)", Short: "Remove a server's login, and have it revoked", Example: "  mcpform logout tracker",
	}
	a.flags(command)
	target := a.target(command)
	command.RunE = a.withTarget(target, func(ctx context.Context, w *workspace.Workspace, t workspace.Target) error {
		switch ended, err := w.Logout(ctx, t); {
		case err != nil || a.json:
			return a.printJSON(ended, err)
		case !ended.Found:
			a.out.line("There is no login for that URL. mcpform secret list shows those that you have.")
		case ended.Revoked:
			a.out.line("Logged out, and the login is revoked.")
		default:
			a.out.line("Logged out here, but the login is not revoked (%s). End it in your account's settings.", cmp.Or(ended.Problem, "the server does not offer that"))
		}
		return nil
	})
	return command
}

// withTarget is with, for work on the one server that the command line names. An interrupt ends its context.
func (a *app) withTarget(target func([]string, bool) (workspace.Target, error), f func(context.Context, *workspace.Workspace, workspace.Target) error) func(*cobra.Command, []string) error {
	return a.with(func(w *workspace.Workspace, args []string) error {
		t, err := target(args, true)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupted()
		defer stop()
		return f(ctx, w, t)
	})
}

func noOpenFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("no-open", false, "print the link, and open no browser")
}

func (a *app) browse(link string) {
	if err := login.Browse(link); err != nil {
		a.note("Open it yourself, since no browser started: %v", err)
	}
}
