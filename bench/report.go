package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A report is all that one run of the benchmark found.
type report struct {
	runs     int
	programs []*program
	missing  []string
	cases    []*benchCase
	results  results
}

// markdown renders the table for clients' files, and the one for running servers.
func (r *report) markdown() string {
	lines := slices.Concat(
		r.table(false, "Each cell: median time, peak resident memory of the largest process, and a peer's time over mcpform's."),
		r.table(true, "Each cell: median time, or what a tool adds to the median time without it, and a peer's figure over mcpform's.",
			fmt.Sprintf("A run is %d calls or %d starts. The secret's key is in a file, not in a keyring.", callsPerRound, startsPerRound),
			fmt.Sprintf("Memory is resident size after %v of rest, taken once, on Linux only. Pages that two processes share count in both.", restTime),
			"A proxy's memory is the highest resident size after a run, summed over its processes without the server. mcpform's proxy records."))
	lines = append(lines, fmt.Sprintf("Timed runs: %d. Machine: %s/%s, %d cores.", r.runs, runtime.GOOS, runtime.GOARCH, runtime.NumCPU()))
	if len(r.missing) > 0 {
		lines = append(lines, "Not installed, so left out: "+strings.Join(r.missing, ", ")+".")
	}
	return strings.Join(lines, "\n") + "\n"
}

// table renders a row for each case with a running server, or for each without, and a column for each tool in them.
func (r *report) table(serves bool, legend ...string) []string {
	rows := slices.DeleteFunc(slices.Clone(r.cases), func(c *benchCase) bool { return c.serves() != serves })
	if len(rows) == 0 {
		return nil
	}
	columns := slices.DeleteFunc(slices.Clone(r.programs), func(p *program) bool {
		return !slices.ContainsFunc(rows, func(c *benchCase) bool { return c.includes(p.name) })
	})
	header := []string{"case"}
	for _, p := range columns {
		header = append(header, strings.TrimSpace(p.name+" "+p.version))
	}
	header = append(header, "target")

	lines := []string{tableRow(header), tableRow(slices.Repeat([]string{"---"}, len(header)))}
	for _, c := range rows {
		cells := []string{c.name}
		for _, p := range columns {
			cells = append(cells, r.figures(c, p.name))
		}
		lines = append(lines, tableRow(append(cells, r.verdicts(c))))
	}
	return slices.Concat(lines, []string{""}, legend, []string{""})
}

func tableRow(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func formatSize(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/megabyte) }

func formatTime(d time.Duration) string {
	if d.Abs() < time.Millisecond {
		return fmt.Sprintf("%.3f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// figures returns a tool's cell in a row.
func (r *report) figures(c *benchCase, toolName string) string {
	got, ran := r.results[c.name][toolName]
	if !ran {
		return ""
	}
	if got.err != nil {
		return "**failed**"
	}
	if got.median == 0 && got.direct == 0 {
		var sizes []string
		for _, process := range got.residents {
			sizes = append(sizes, process.name+" "+formatSize(process.bytes))
		}
		return strings.Join(sizes, ", ")
	}
	cell := formatTime(got.median)
	if got.direct > 0 {
		cell += " on top of " + formatTime(got.direct)
	}
	if got.peak > 0 {
		cell += ", " + formatSize(got.peak)
	}
	if own, ok := r.results.lookup(c.name, mcpform); ok && toolName != mcpform && own.median > 0 {
		cell += fmt.Sprintf(", **%.1f×**", ratio(got, own))
	}
	return cell
}

// verdicts returns the last cell of a row.
func (r *report) verdicts(c *benchCase) string {
	own, ran := r.results[c.name][mcpform]
	parts := make([]string, len(c.targets))
	for i, t := range c.targets {
		outcome := notMeasured
		if own.err != nil {
			outcome = verdict(false, "mcpform failed")
		} else if ran {
			outcome = t.judge(own, c.name, r.results)
		}
		parts[i] = t.goal() + ": " + outcome
	}
	return strings.Join(parts, "; ")
}

// failures returns the reason behind each cell that says "failed", or nil.
func (r *report) failures() error {
	var errs []error
	for _, c := range r.cases {
		for _, p := range r.programs {
			if err := r.results[c.name][p.name].err; err != nil {
				errs = append(errs, fmt.Errorf("%s failed in %q: %w", p.name, c.name, err))
			}
		}
	}
	return errors.Join(errs...)
}
