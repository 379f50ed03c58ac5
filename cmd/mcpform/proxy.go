package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) proxyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "proxy (NAME | -- COMMAND... | --url URL)",
		Short: "Stand between a client and a server, to record and to intercept",
		Long:  "Pass the traffic between a client and a server on as it is, and record it. The client's side is standard input and output, or with --listen streamable HTTP at /mcp and SSE at /sse.",
		Example: `  mcpform proxy files
  mcpform proxy files --listen 8080
  mcpform proxy -- npx -y @modelcontextprotocol/server-memory`,
	}
	target, clients := a.target(command), a.clientSide(command)
	var r workspace.Proxying
	rule := interception(command)
	noRecord := command.Flags().Bool("no-record", false, "make no recording")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		if r.Target, err = target(args, true); err != nil {
			return err
		}
		if r.Intercept, err = rule(); err != nil {
			return err
		}
		if err := clients.bind(); err != nil {
			return err
		}
		r.Record = !*noRecord
		collectAsUsual()
		ctx, stop := untilClientEnds()
		defer stop()
		p, err := w.OpenProxy(ctx, r)
		if err != nil {
			return err
		}
		defer p.Close()
		return clients.serve(ctx, p)
	})
	return command
}

// target adds the flags that name a server by its name, its command or its URL, and returns how to read them with some arguments.
func (a *app) target(command *cobra.Command) func(args []string, required bool) (workspace.Target, error) {
	flags, trust := (&planFlags{app: a, command: command}).variables().scope("the `SCOPE` of the server, if several have its name"), a.trust(command)
	at := remote(command)
	return func(args []string, required bool) (t workspace.Target, err error) {
		t = workspace.Target{Request: flags.request(), URL: at.url, Trust: trust}
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			t.Command = command.Flags().Args()[dash:]
			args = args[:max(0, len(args)-len(t.Command))]
		}
		if given := len(args) + min(1, len(t.Command)) + min(1, len(t.URL)); given > 1 || given == 0 && required {
			return t, diag.New(command.CommandPath()+" takes one server", "Give its NAME, its command after --, or --url URL.")
		}
		t.Name = append(args[:len(args):len(args)], "")[0]
		t.SSE, t.Headers, err = at.read()
		return t, err
	}
}

// untilClientEnds is untilInterrupted for a command that a client starts. With SIGPIPE caught, a
// client that is gone is an error from a write, and the server is still stopped in order.
func untilClientEnds() (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
