package main

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/toolpin"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [NAME...]",
		Short: "Fail if a server's tools or instructions differ from their pins",
		Long: `Start or connect to each server whose tools mcpform lock --tools has pinned, as it is declared, and show word by word
what has changed. The exit code is 2 if a server differs or cannot be reached. It needs no apply.`,
		Example: `  mcpform verify
  mcpform verify files --json
  mcpform verify --trust --scope project   # in CI`,
	}
	flags := a.flags(command).variables().policy().scope("verify only the servers of this `SCOPE`")
	var how workspace.Starting
	a.starting(command, &how)
	command.RunE = a.with(func(w *workspace.Workspace, names []string) error {
		ctx, stop := untilInterrupted()
		defer stop()
		report, err := w.Verify(ctx, flags.request(), names, how)
		if err != nil && ctx.Err() != nil {
			return errInterrupted
		} else if err != nil {
			return err
		}
		tally := map[workspace.VerdictState]int{}
		for _, v := range report.Servers {
			tally[v.State]++
		}
		changed, failed := tally[workspace.VerdictChanged], tally[workspace.VerdictError]
		if a.json {
			data, _ := json.Marshal(report) // It holds only text and numbers.
			a.out.json(json.RawMessage(document.Reveal(string(data))))
		} else {
			if a.out.verdicts(report.Servers); changed > 0 {
				a.out.line("%s %s changed. To accept that, run %s --tools --upgrade NAME.", red.of("Failed:"), count(changed, "server"), w.Command("lock"))
			}
			if failed > 0 {
				a.out.line("%s %s could not be verified.", red.of("Failed:"), count(failed, "server"))
			}
		}
		if changed+failed > 0 {
			return errDifferent
		}
		return nil
	})
	return command
}

// starting adds the flags of a command that starts servers as they are declared.
func (a *app) starting(command *cobra.Command, how *workspace.Starting) {
	how.Trust = a.trustOr(command, "Review them, and pass --trust to start them this once.")
	// On a fresh runner, every server is downloaded first.
	periodVar(command, &how.Timeout, "timeout", 2*time.Minute, "give each server that is started this much `TIME`")
}

func (p *printer) verdicts(verdicts []*workspace.Verdict) {
	for _, v := range verdicts {
		switch p.print("%s (%s): ", bold.of(v.Name), v.Scope); v.State {
		case workspace.VerdictUnchanged:
			p.line("%s, %s", green.of("unchanged"), count(v.Tools, "tool"))
		case workspace.VerdictSkipped:
			p.line("%s", faint.of("skipped, since "+v.Reason))
		case workspace.VerdictError:
			first, rest, _ := strings.Cut(v.Reason, "\n")
			p.line("%s %s", red.of("error:"), first)
			p.prose("  ", rest)
			p.prose("  ", v.Advice)
		case workspace.VerdictChanged:
			p.line("%s", yellow.of("changed"))
			for _, c := range v.Changes {
				p.toolChange(c)
			}
			p.line("")
		}
	}
}

func (p *printer) toolChange(c toolpin.Change) {
	if c.Tool == nil {
		p.line("  %s instructions", yellow.of("~"))
		p.words("      ", c.Fields[0].Words)
		return
	}
	mark := map[toolpin.Kind]tinted{toolpin.Added: green.of("+"), toolpin.Removed: red.of("-"), toolpin.Changed: yellow.of("~")}[c.Kind]
	p.line("  %s tool %s", mark, bold.of(visible(*c.Tool)))
	for _, f := range c.Fields {
		p.line("      %s", faint.of(visible(f.Path)+":"))
		p.words("        ", f.Words)
	}
}

// words prints the lines that have a change, with [-what went-] and {+what came+}.
func (p *printer) words(indent string, runs []toolpin.Run) {
	lines := [][]tinted{nil}
	for _, run := range runs {
		for piece := range strings.Lines(run.Text) {
			part := plain.of(visible(strings.TrimSuffix(piece, "\n")))
			switch run.Kind {
			case toolpin.Removed:
				part = red.of("[-" + visible(piece) + "-]")
			case toolpin.Added:
				part = green.of("{+" + visible(piece) + "+}")
			}
			if lines[len(lines)-1] = append(lines[len(lines)-1], part); strings.HasSuffix(piece, "\n") {
				lines = append(lines, nil)
			}
		}
	}
	for _, line := range lines {
		if slices.ContainsFunc(line, func(part tinted) bool { return part.tint != plain }) {
			p.print("%s", indent)
			for _, part := range line {
				p.print("%s", part)
			}
			p.line("")
		}
	}
}

// visible escapes what a reader would miss, and a server's own text that would pass for the end of a change.
func visible(text string) string {
	return document.Escape(strings.NewReplacer("\n", `\n`, "\t", `\t`, "\r", `\r`, "+}", `+\u007d`, "-]", `-\u005d`).Replace(text), document.Invisible)
}
