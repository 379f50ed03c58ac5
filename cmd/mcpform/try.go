package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

// tryCommands returns the commands that connect to servers, or show what they wrote.
func (a *app) tryCommands() []*cobra.Command {
	return []*cobra.Command{a.statusCommand(), a.toolsCommand(), a.resourcesCommand(), a.promptsCommand(), a.callCommand(), a.readCommand(), a.logsCommand()}
}

// errInterrupted is the error of a command that a signal has stopped.
var errInterrupted = errors.New("interrupted")

// untilInterrupted returns a context that Ctrl-C ends, so that a command can stop its servers. A second one is not caught.
func untilInterrupted() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// defaultTimeout leaves room for npx to download a server.
const defaultTimeout = 30 * time.Second

// question is what a command asks of a server.
type question func(*workspace.Workspace, context.Context, workspace.Trial) (json.RawMessage, error)

// trial adds the flags of a command that uses one server. The function that it returns asks that server, and prints the answer.
func (a *app) trial(command *cobra.Command, timeout time.Duration, show func(*printer, json.RawMessage)) func(*workspace.Workspace, string, question) (json.RawMessage, error) {
	flags, trust := a.flags(command).selection(), a.trust(command)
	limit := periodFlag(command, "timeout", timeout, "give up after this `TIME`, the server's start included")
	return func(w *workspace.Workspace, name string, ask question) (json.RawMessage, error) {
		endpoints, err := w.Endpoints(flags.request(), []string{name}, trust)
		if err != nil {
			return nil, err
		}
		ctx, stop := untilInterrupted()
		defer stop()
		result, err := ask(w, ctx, workspace.Trial{Endpoints: endpoints, Timeout: *limit})
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, errInterrupted
		case err != nil:
			return nil, err
		case a.json:
			a.out.json(result)
		default:
			show(a.out, result)
		}
		return result, nil
	}
}
