package main

import (
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/internal/traffic/control"
	"github.com/mcpform/mcpform/internal/traffic/screen"
)

func (a *app) trafficWatchCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "watch [PROXY...]", Short: "Watch live traffic, and hold, forward, edit and drop messages",
		Long: `Follow the running proxies as they come and go: all, or those with the given ids or servers. On a terminal
it is a screen, where ? lists the keys. Otherwise it prints a line for each message, until it is interrupted.`,
		Example: "  mcpform traffic watch\n  mcpform traffic watch files --json",
	}
	a.flags(command)
	filter := command.Flags().String("filter", "", "show only what has all these `WORDS`")
	command.RunE = a.steering(func(c control.Client, args []string) error {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		c.Only, c.Skipped = args, nil
		if a.json || !interactive() || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
			a.watchLines(c.Watch(ctx), *filter)
			return nil
		}
		proxies, err := screen.Run(ctx, c, screen.Options{Color: a.out.color, Clean: clean, Filter: *filter})
		for _, p := range proxies {
			if p.Rule != nil {
				a.out.line("%s is still %s. To end that: mcpform traffic passthrough %s", p.Server, p.Mode(), p.ID)
			}
		}
		return err
	})
	return command
}

func (a *app) watchLines(updates <-chan control.Update, filter string) {
	modes := map[string]string{}
	for u := range updates {
		p := u.Proxy
		if u.Ended {
			delete(modes, p.ID)
			a.note("%s %s: ended", p.ID, p.Server)
		} else if modes[p.ID] != p.Mode() {
			modes[p.ID] = p.Mode()
			a.note("%s %s: %s", p.ID, p.Server, p.Mode())
		}
		if u.Missed > 0 {
			a.note("%s %s: too slow for %s", p.ID, p.Server, count(u.Missed, "message"))
		}
		for _, m := range u.Messages {
			switch {
			case !screen.Matches(filter, &m):
			case a.json:
				line, _ := json.Marshal(m)
				a.out.line("%s", string(line))
			default:
				title := m.Title()
				if m.Answers != "" {
					title += " (" + m.Answers + ", " + m.Took() + ")"
				}
				a.out.line("%s %s %s %s %s %s %s %s", m.Time.Local().Format("15:04:05.000"), m.ID, m.Server, screen.Arrow(m.Direction), m.State, m.Kind, title, m.Summary)
			}
		}
		if a.out.Flush() != nil {
			return
		}
	}
}
