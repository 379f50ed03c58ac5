package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// A report is all that one run of the benchmark found.
type report struct {
	runs     int
	programs []*program
	missing  []string
	cases    []*benchCase
	results  results
}

// markdown renders a table with a row for each case and a column for each tool.
func (r *report) markdown() string {
	header := []string{"case"}
	for _, p := range r.programs {
		header = append(header, strings.TrimSpace(p.name+" "+p.version))
	}
	header = append(header, "target")

	lines := []string{tableRow(header), tableRow(slices.Repeat([]string{"---"}, len(header)))}
	for _, c := range r.cases {
		cells := []string{c.name}
		for _, p := range r.programs {
			cells = append(cells, r.figures(c, p.name))
		}
		lines = append(lines, tableRow(append(cells, r.verdicts(c))))
	}
	lines = append(lines, "",
		"Each cell: median time, peak resident memory of the largest process, and a peer's time over mcpform's.",
		fmt.Sprintf("Timed runs: %d. Machine: %s/%s, %d cores.", r.runs, runtime.GOOS, runtime.GOARCH, runtime.NumCPU()))
	if len(r.missing) > 0 {
		lines = append(lines, "Not installed, so left out: "+strings.Join(r.missing, ", ")+".")
	}
	return strings.Join(lines, "\n") + "\n"
}

func tableRow(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func formatSize(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/megabyte) }

// figures returns a tool's cell in a row.
func (r *report) figures(c *benchCase, toolName string) string {
	got, ran := r.results[c.name][toolName]
	if !ran {
		return ""
	}
	if got.err != nil {
		return "**failed**"
	}
	cell := fmt.Sprintf("%.1f ms", got.median.Seconds()*1000)
	if got.peak > 0 {
		cell += ", " + formatSize(got.peak)
	}
	if own, ok := r.results.lookup(c.name, mcpform); ok && toolName != mcpform {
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
