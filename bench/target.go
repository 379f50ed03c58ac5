package main

import (
	"cmp"
	"fmt"
	"strings"
)

// results holds the outcomes by case, then by tool.
type results map[string]map[string]result

// lookup returns a tool's figures in a case, if it ran and did not fail.
func (rs results) lookup(caseName, toolName string) (result, bool) {
	r, ok := rs[caseName][toolName]
	return r, ok && r.err == nil
}

// ratio returns how many times as long a took as b.
func ratio(a, b result) float64 { return float64(a.median) / float64(b.median) }

// A target is something that mcpform must reach in a case.
type target interface {
	// goal says what must be reached.
	goal() string
	// judge gives the verdict on mcpform's own result, with the figure behind it.
	judge(own result, caseName string, all results) string
}

const notMeasured = "not measured"

func verdict(met bool, figure string) string {
	if met {
		return "met (" + figure + ")"
	}
	return "**not met** (" + figure + ")"
}

// faster asks for a multiple of the speed of the fastest of some peers.
type faster struct {
	times float64
	than  []string
	in    string // the case that gives the peers' times, if not the same one
}

func (f faster) goal() string {
	goal := fmt.Sprintf("≥ %g× %s", f.times, f.than[0])
	if len(f.than) > 1 {
		goal = fmt.Sprintf("≥ %g× the fastest of %s", f.times, strings.Join(f.than, ", "))
	}
	if f.in != "" {
		goal += fmt.Sprintf(" in %q", f.in)
	}
	return goal
}

func (f faster) judge(own result, caseName string, all results) string {
	var least float64
	var absent []string
	for _, name := range f.than {
		peer, ok := all.lookup(cmp.Or(f.in, caseName), name)
		if !ok {
			absent = append(absent, name)
		} else if r := ratio(peer, own); least == 0 || r < least {
			least = r
		}
	}
	if len(absent) == len(f.than) {
		return notMeasured
	}
	figure := fmt.Sprintf("%.2f×", least)
	if len(absent) > 0 {
		figure += ", without " + strings.Join(absent, ", ")
	}
	return verdict(least >= f.times, figure)
}

// scales limits mcpform's time to a multiple of its time in a smaller case.
type scales struct {
	times float64
	from  string
}

func (s scales) goal() string { return fmt.Sprintf("≤ %g× the time of %q", s.times, s.from) }

func (s scales) judge(own result, _ string, all results) string {
	base, ok := all.lookup(s.from, mcpform)
	if !ok {
		return notMeasured
	}
	r := ratio(own, base)
	return verdict(r <= s.times, fmt.Sprintf("%.2f×", r))
}

// fits limits mcpform's peak memory.
type fits struct {
	bytes int64
}

func (f fits) goal() string { return "≤ " + formatSize(f.bytes) }

func (f fits) judge(own result, _ string, _ results) string {
	if own.peak == 0 {
		return notMeasured
	}
	return verdict(own.peak <= f.bytes, formatSize(own.peak))
}
