package main

import (
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
)

// diagnostics prints errors and warnings to standard error, after the results so far.
func (a *app) diagnostics(diags diag.List) {
	if len(diags) == 0 {
		return
	}
	_ = a.out.Flush()
	p := a.errs
	for _, d := range diags.Sorted() {
		label, color := "Error:", red
		if d.Severity == diag.Warning {
			label, color = "Warning:", yellow
		}
		p.line("%s %s", color.of(label), bold.of(d.Summary))
		if d.Line > 0 || d.File != "" && !strings.Contains(d.Summary, d.File) {
			p.line("  %s", d.Position)
		}
		if d.Excerpt != "" {
			number, excerpt := strconv.Itoa(d.Line), strings.ReplaceAll(d.Excerpt, "\t", " ")
			before, marked := width(excerpt[:d.Underline[0]]), width(excerpt[d.Underline[0]:max(d.Underline[0], d.Underline[1])])
			p.line("  %s %s", faint.of(number+" |"), excerpt)
			p.line("  %s %s%s", faint.of(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", before), color.of(strings.Repeat("^", max(1, marked))))
		}
		for line := range strings.Lines(strings.TrimSpace(d.Detail)) {
			p.line("%s", strings.TrimSuffix(line, "\n"))
		}
		p.line("")
	}
	_ = p.Flush()
}

// note prints a line that is no result.
func (a *app) note(format string, args ...any) { a.prompt(format+"\n", args...) }

// progress is note for work that goes on side by side.
func (a *app) progress(line string) {
	a.telling.Lock()
	defer a.telling.Unlock()
	a.note("%s", faint.of(line))
}
