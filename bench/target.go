package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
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

// addsLess limits the time that mcpform adds to a share of the least that some peers add.
type addsLess struct {
	share float64
	than  []string
}

func (a addsLess) goal() string {
	return fmt.Sprintf("≤ %g× the least of %s", a.share, strings.Join(a.than, ", "))
}

func (a addsLess) judge(own result, caseName string, all results) string {
	var added []time.Duration
	var without string
	for _, name := range a.than {
		if peer, ok := all.lookup(caseName, name); ok {
			added = append(added, peer.median)
		} else {
			without += ", without " + name
		}
	}
	// Noise can leave a difference at or below zero, and then there is no ratio.
	if added == nil || slices.Min(added) <= 0 {
		return notMeasured
	}
	r := ratio(own, result{median: slices.Min(added)})
	return verdict(r <= a.share, fmt.Sprintf("%.2f×%s", r, without))
}

// startsWithin limits the time that the launcher adds to a multiple of that of mcpform version.
type startsWithin struct {
	times float64
}

func (s startsWithin) goal() string { return fmt.Sprintf("≤ %g× `mcpform version`", s.times) }

func (s startsWithin) judge(own result, _ string, _ results) string {
	r := ratio(own, result{median: own.version})
	return verdict(r <= s.times, fmt.Sprintf("%.2f× %s", r, formatTime(own.version)))
}

// restsUnder limits the resident memory of the launcher's own process.
type restsUnder struct {
	bytes int64
}

func (r restsUnder) goal() string { return "launcher < " + formatSize(r.bytes) }

func (r restsUnder) judge(own result, _ string, _ results) string {
	if own.residents == nil {
		return notMeasured
	}
	held := own.residents[0].bytes
	return verdict(held < r.bytes, formatSize(held))
}

// holdsLess limits mcpform's memory to a share of the least that a peer in the case holds.
type holdsLess struct {
	share float64
}

func (h holdsLess) goal() string { return fmt.Sprintf("memory ≤ %g× the least of theirs", h.share) }

func (h holdsLess) judge(own result, caseName string, all results) string {
	var share float64
	for name, peer := range all[caseName] {
		if name != mcpform && peer.peak > 0 {
			share = max(share, float64(own.peak)/float64(peer.peak))
		}
	}
	if share == 0 {
		return notMeasured
	}
	return verdict(share <= h.share, fmt.Sprintf("%.2f×", share))
}

// staysFlat limits the highest memory to a multiple of the first.
type staysFlat struct {
	times float64
}

func (f staysFlat) goal() string { return fmt.Sprintf("≤ %g× the first", f.times) }

func (f staysFlat) judge(own result, _ string, _ results) string {
	if own.residents == nil {
		return notMeasured
	}
	r := float64(own.residents[1].bytes) / float64(own.residents[0].bytes)
	return verdict(r <= f.times, fmt.Sprintf("%.2f×", r))
}
