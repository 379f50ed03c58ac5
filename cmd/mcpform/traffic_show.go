package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) trafficShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "show [ID]", Short: "Show a recording, by default the last: each request with its answer and time", Args: takes(0, 1),
		Example: `  mcpform traffic show last
  mcpform traffic show last --tool 'read_*' --full`,
	}
	a.flags(command)
	var q traffic.Query
	flags := command.Flags()
	flags.StringVar(&q.Method, "method", "", "show only `METHOD`, which may hold *")
	flags.StringVar(&q.Tool, "tool", "", "show only calls of `TOOL`, which may hold *")
	flags.StringVar((*string)(&q.Direction), "direction", "", "show only what began in `DIRECTION`: client_to_server or server_to_client")
	flags.Int64Var(&q.From, "from", 0, "begin at message number `N`")
	flags.IntVarP(&q.Limit, "limit", "n", 100, "show at most `N` requests and notifications")
	full := flags.Bool("full", false, "show each message whole")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		if err := checkDirection(q.Direction); err != nil {
			return err
		} else if q.Limit < 1 {
			return errors.New("--limit takes a number from 1 up")
		}
		r, err := w.Recording(append(args, traffic.Last)[0])
		if err != nil {
			return err
		}
		page, next, err := r.Page(q)
		if a.json {
			if err == nil {
				a.out.json(map[string]any{"recording": r, "exchanges": page, "next": map[bool]any{true: next}[next != 0]})
			}
			return err
		}
		a.out.recordingHeader(r)
		for _, e := range page {
			a.out.recordedExchange(e, *full)
		}
		if len(page) == 0 && err == nil {
			a.out.line("No messages to show.")
		} else if next != 0 {
			a.out.line("\nThere are more: go on with --from %s.", next)
		}
		return err
	})
	return command
}

func (p *printer) recordingHeader(r *traffic.Recording) {
	rows := [][]any{{"recording", bold.of(r.ID)}, {"state", recordingState(r)}, {"started", r.StartedAt.Local().Format(time.DateTime + " MST")}}
	for _, row := range [][2]string{{"server", r.Server.Name}, {"reached by", r.ReachedBy()}, {"stopped", r.Stopped}} {
		if row[1] != "" {
			rows = append(rows, []any{row[0], row[1]})
		}
	}
	p.table("", rows)
	p.line("")
}

func (p *printer) recordedExchange(e *traffic.Exchange, full bool) {
	m := e.Message
	title := cmp.Or(m.Envelope.Method, "(not JSON-RPC)")
	if m.Envelope.IsResponse() {
		title = "(an answer to no known request)"
	}
	from := map[traffic.Direction]string{traffic.ToServer: "client", traffic.ToClient: "server"}[m.Direction]
	if m.Connection > 1 {
		from += fmt.Sprint(" ", m.Connection)
	}
	outcome := plain.of("")
	if n := len(e.Answers); n > 0 && !e.Answers[n-1].Dropped {
		answer := e.Answers[n-1]
		took := fmt.Sprintf("%.1f ms", answer.Duration().Seconds()*1e3)
		if outcome = green.of("  ok in " + took); answer.Envelope.Failure() != nil || string(mcp.Field(answer.Envelope.Result, "isError")) == "true" {
			outcome = red.of("  failed in " + took)
		}
	} else if m.Envelope.IsRequest() {
		outcome = yellow.of("  no answer")
	}
	p.line("%s  %s  %s  %s%s", fmt.Sprint("#", m.Sequence), faint.of(m.Time.Local().Format("15:04:05.000")), from, bold.of(abridged(strings.TrimSpace(title+" "+m.Tool), 100)), outcome)
	p.recordedMessage(m, full)
	for _, answer := range e.Answers {
		p.recordedMessage(answer, full)
	}
}

// recordedMessage prints what a message carries, after an arrow that points to the server or back.
func (p *printer) recordedMessage(m *traffic.Message, full bool) {
	arrow := map[traffic.Direction]string{traffic.ToServer: "->", traffic.ToClient: "<-"}[m.Direction]
	show := func(label string, body []byte) {
		text := abridged(string(body), 160)
		if full {
			var b bytes.Buffer
			if text = string(body); json.Indent(&b, body, "       ", "  ") == nil {
				text = b.String()
			}
		}
		p.print("    %s %s", faint.of(arrow), yellow.of(label))
		for line := range strings.SplitSeq(text, "\n") {
			p.line("%s", line)
		}
	}
	body, label := m.Raw, ""
	switch e := m.Envelope; {
	case m.Dropped:
		label = "dropped "
	case m.Original != nil:
		show("original ", m.Original)
		label = "modified "
	case full:
	case e.Method != "":
		body = e.Params
	case e.Failure() != nil && m.Request != nil:
		body = e.Error
	case m.Request != nil:
		body = e.Result
	}
	if body != nil {
		show(label, body)
	}
}
