package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/traffic/replay"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay ID [NAME | -- COMMAND... | --url URL]",
		Short: "Send a recording's requests again, and compare the answers",
		Long: `Send the client's side of a recording to its own server, or to another, and compare the answers.
The calls have their effects again, so it shows them and asks first. If an answer differs, the exit code is 2.`,
		Example: `  mcpform traffic replay last
  mcpform traffic replay last -y --ignore timestamp --ignore '*serverInfo' -- npx -y my-server@2`,
		Args: takes(1, -1),
	}
	var r workspace.Replaying
	target, flags := a.target(command), command.Flags()
	flags.StringArrayVar(&r.Ignore, "ignore", nil, "leave `PATH` out of the comparison, as in result.content[*].text, or a key at any depth")
	flags.StringArrayVar(&r.Allowed, "allow-secret", nil, "let an imported recording send the secret `NAME`, as in secret:db or env:TOKEN")
	periodVar(command, &r.Timeout, "timeout", time.Minute, "give each answer this much `TIME`")
	a.flags(command)
	yes := autoApprove(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		if command.ArgsLenAtDash() == 0 {
			return diag.New("the recording's ID comes before --", "mcpform traffic list shows the recordings, and last is the newest.")
		}
		r.ID = args[0]
		if r.Target, err = target(args[1:], false); err != nil {
			return err
		}
		planned, err := w.PlanReplay(r)
		if err != nil {
			return err
		}
		defer planned.Close()
		a.errs.replayPlan(planned)
		if _ = a.errs.Flush(); !*yes {
			if err := a.confirmBefore("sent", "Send them?"); err != nil {
				return err
			}
		}
		ctx, stop := untilClientEnds()
		defer stop()
		report, err := planned.Run(ctx)
		if err != nil {
			return err
		}
		if a.json {
			a.out.json(struct {
				*workspace.Replay
				*replay.Report
			}{planned, report})
		} else {
			a.out.replayed(report)
		}
		if len(report.Differences) > 0 {
			return errDifferent
		}
		return nil
	})
	return command
}

func (a *app) standInCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve ID",
		Short: "Stand in for a server, with the answers of a recording",
		Long: `Be a server that answers from a recording, on standard input and output or with --listen.
A request gets the answer to the recorded one with the same method and params, and otherwise an error.`,
		Example: `  mcpform traffic serve last
  mcpform traffic serve last --listen 8080`,
		Args: takes(1, 1),
	}
	clients := a.clientSide(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		p, err := w.StandIn(args[0])
		if err == nil {
			err = clients.bind()
		}
		if err != nil {
			return err
		}
		ctx, stop := untilClientEnds()
		defer stop()
		return clients.serve(ctx, p)
	})
	return command
}

func (p *printer) replayPlan(r *workspace.Replay) {
	p.line("Recording %s goes to %s", r.Recording, bold.of(strings.TrimPrefix(r.Server+": "+r.Summary, ": ")))
	if r.Dir != "" {
		p.line("  in %s", r.Dir)
	}
	var rows [][]any
	for _, call := range r.Calls {
		rows = append(rows, []any{fmt.Sprint(call.Count, "×"), call.Method, bold.of(call.Tool)})
	}
	if p.table("  ", rows); len(r.Secrets) > 0 {
		p.line("The requests hold these secrets: %s", yellow.of(strings.Join(r.Secrets, ", ")))
	}
	if r.Incomplete != "" {
		p.line("The recording lacks its end: %s", r.Incomplete)
	}
}

func (p *printer) replayed(r *replay.Report) {
	const most = 20
	for _, d := range r.Differences {
		p.print("\n%s", bold.of(strings.TrimSpace(d.Method+" "+d.Subject)))
		if d.Sequence > 0 {
			p.print(" (message %s)", d.Sequence)
		}
		if p.line(""); d.Problem != "" {
			p.line("  %s", red.of(d.Problem))
		}
		for _, c := range d.Changes[:min(most, len(d.Changes))] {
			p.line("  %s", c.Path)
			recorded, replayed := c.Excerpts(200)
			if c.Recorded != nil {
				p.line("    %s", red.of("- "+recorded))
			}
			if c.Replayed != nil {
				p.line("    %s", green.of("+ "+replayed))
			}
		}
		if len(d.Changes) > most {
			p.line("  and %d more, which --json shows", len(d.Changes)-most)
		}
	}
	if p.line("\n%d of %s as recorded.", r.Same, count(r.Compared, "answer")); len(r.Differences) > 0 {
		p.line("- is the recording, + this replay. --ignore PATH leaves a place out.")
	}
}
