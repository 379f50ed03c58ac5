package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [NAME...]",
		Short: "Connect to each server, and say whether it works",
		Long: `Start or connect to each server in effect here, as its entry says, list its tools and stop it again.
A server is active, disabled, invalid, needs-login or error; the last three make the exit code 2.`,
		Example: `  mcpform status
  mcpform status files --timeout 2m
  mcpform status --watch`,
	}
	flags, trust := a.flags(command).selection(), a.trust(command)
	timeout := periodFlag(command, "timeout", defaultTimeout, "give each server this much `TIME`")
	watch := command.Flags().BoolP("watch", "w", false, "check again and again, until Ctrl-C")
	interval := periodFlag(command, "interval", 10*time.Second, "with --watch: wait this much `TIME` between checks")
	command.RunE = a.with(func(w *workspace.Workspace, names []string) error {
		var trusted []engine.Launch
		endpoints, err := w.Endpoints(flags.request(), names, func(unseen []engine.Launch) error { trusted = unseen; return trust(unseen) })
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupted()
		defer stop()
		verdict := errInterrupted
		for {
			if err != nil {
				a.fail(err) // A watch outlasts a file that is being edited.
				verdict = errDifferent
			} else if report := a.checkHealth(ctx, w, endpoints, *timeout); report != nil {
				if verdict = a.showHealth(report, *watch); !a.json {
					a.out.unapplied(w.Unapplied(report))
				}
			}
			if !*watch || a.out.Flush() != nil {
				return verdict
			}
			select {
			case <-ctx.Done():
				return verdict
			case <-time.After(*interval):
				endpoints, err = w.Endpoints(flags.request(), names, trustOnly(trusted))
			}
		}
	})
	return command
}

// trustOnly keeps the trust that a watch began with from covering what a later pull brings.
func trustOnly(trusted []engine.Launch) func([]engine.Launch) error {
	return func(unseen []engine.Launch) error {
		for _, l := range unseen {
			if !slices.ContainsFunc(trusted, func(t engine.Launch) bool { return reflect.DeepEqual(t, l) }) {
				return diag.New("a project server has changed since the watch began", "Review it with mcpform allow; the watch then goes on.")
			}
		}
		return nil
	}
}

// checkHealth returns nil if it is interrupted. It names the servers that keep the user waiting.
func (a *app) checkHealth(ctx context.Context, w *workspace.Workspace, endpoints []*workspace.Endpoint, timeout time.Duration) *workspace.HealthReport {
	over, result := make([]atomic.Bool, len(endpoints)), make(chan *workspace.HealthReport)
	go func() {
		report, _ := w.Status(ctx, endpoints, timeout, func(i int) { over[i].Store(true) })
		result <- report
	}()
	select {
	case report := <-result:
		return report
	case <-time.After(3 * time.Second):
	}
	var slow []string
	for i, e := range endpoints {
		if !over[i].Load() {
			slow = append(slow, e.Name)
		}
	}
	if len(slow) > 0 && !a.json && ctx.Err() == nil {
		a.note("Waiting up to %s for %s.", timeout, some(slow))
	}
	return <-result
}

// showHealth prints a report, and returns errDifferent if a server is unwell.
func (a *app) showHealth(report *workspace.HealthReport, watching bool) error {
	if a.json {
		a.out.json(report)
	} else {
		if watching {
			if a.out.color {
				a.out.print("\x1b[H\x1b[2J") // Clear the screen.
			}
			a.out.line("\n%s", faint.of("Checked at "+time.Now().Format(time.TimeOnly)+". Ctrl-C stops."))
		}
		a.out.health(report.Servers)
	}
	if slices.ContainsFunc(report.Servers, (*workspace.Health).Unwell) {
		return errDifferent
	}
	return nil
}

// unapplied tells whoever has mended a server in the HCL that its old entry was tried.
func (p *printer) unapplied(names map[string][]string) {
	for _, command := range slices.Sorted(maps.Keys(names)) {
		p.line("\n%s %s. To try what the HCL says, run %s", yellow.of("Not applied yet:"), some(names[command]), command)
	}
}

func (p *printer) health(servers []*workspace.Health) {
	if len(servers) == 0 {
		p.line("No servers are in effect here.")
		return
	}
	titles := []string{"NAME", "SCOPE", "CLIENTS", "STATE", "START", "PROTOCOL", "TOOLS", "TOKENS"}
	if slices.ContainsFunc(servers, func(h *workspace.Health) bool { return h.Container != nil }) {
		titles = append(titles, "CPU", "MEMORY")
	}
	rows := [][]any{headings(titles...)}
	colors := map[workspace.HealthState]tint{workspace.HealthActive: green, workspace.HealthDisabled: faint, workspace.HealthNeedsLogin: yellow}
	var active, tools, tokens int
	for _, h := range servers {
		row := []any{bold.of(h.Name), h.Scope, strings.Join(h.Clients, ","), cmp.Or(colors[h.State], red).of(string(h.State))}
		if h.State == workspace.HealthActive {
			row = append(row, fmt.Sprintf("%d ms", h.StartupMS), h.Protocol, h.Tools, fmt.Sprintf("~%d", h.Tokens))
			active, tools, tokens = active+1, tools+h.Tools, tokens+h.Tokens
			if c := h.Container; c != nil {
				row = append(row, fmt.Sprintf("%.1f%%", c.CPUPercent), size(int64(c.MemoryBytes)))
			}
		}
		rows = append(rows, append(row, "")) // A row's last cell has no say in its column's width.
	}
	p.table("", rows)
	for _, h := range servers {
		if p.gateway(h.Name, h.Gateway); h.State == workspace.HealthActive {
			continue
		}
		first, rest, _ := strings.Cut(h.Reason, "\n")
		p.line("\n%s (%s): %s", bold.of(h.Name), h.Scope, first)
		p.prose("  ", rest)
		p.prose("  ", h.Advice)
		p.prose("  | ", strings.Join(h.Log, "\n"))
	}
	if active > 0 {
		p.line("\n%d of %s active, with %s and about %s of context.", active, count(len(servers), "server"), count(tools, "tool"), count(tokens, "token"))
		p.line("%s", faint.of(fmt.Sprintf("A token is taken as %d bytes of instructions and of tools' names, descriptions and input schemas.", workspace.BytesPerToken)))
	}
}
