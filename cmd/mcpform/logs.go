package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs NAME",
		Short: "Show the end of a server's log",
		Long: `Show what a server has written to standard error, with secrets masked. mcpform keeps a log when it
starts the server: as the launcher, or for status and the like. It has none of a server that a client starts itself.
Of a service it shows the container's log.`,
		Example: `  mcpform logs files
  mcpform logs files -f -n 0`,
		Args: takes(1, 1),
	}
	flags := a.flags(command).selection()
	follow := command.Flags().BoolP("follow", "f", false, "go on with each new line, until Ctrl-C")
	n := command.Flags().IntP("lines", "n", 100, "show the last `N` lines")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		if *n < 0 {
			return errors.New("--lines takes a number from 0 up")
		}
		endpoints, err := w.Endpoints(flags.request(), args, nil)
		if err != nil {
			return err
		}
		written := slices.IndexFunc(endpoints, (*workspace.Endpoint).HasLog)
		if written < 0 {
			a.note("%s has no log yet. It gets one when mcpform starts it, as mcpform status %s does.", args[0], args[0])
		}
		ctx, stop := untilInterrupted()
		defer stop()
		return endpoints[max(0, written)].Log(ctx, *n, *follow, func(line string) {
			if a.logLine(line); *follow && a.out.Flush() != nil {
				stop()
			}
		})
	})
	return command
}

// logLine prints a line of a log. As JSON each is an object of its own, so that a log can be followed.
func (a *app) logLine(line string) {
	if a.json {
		a.out.standard(map[string]string{"line": line})
	} else {
		a.out.prose("", line+"\n")
	}
}
