package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/internal/fixture"
)

//go:embed sweep.txt
var sweepScript string

// excused says why a command or a route is not timed.
var excused = map[string]string{
	"login":         "waits for a person in a browser",
	"traffic watch": "runs until it is interrupted",
}

// A step is a line of sweep.txt, which describes their form.
type step struct {
	do, input, want, note string
	timed                 bool
	exit                  int
	samples               [2][]sample // at the usual size, and at ten times that
	err                   error
}

func parseStep(line string) *step {
	s := &step{}
	line, untimed := strings.CutPrefix(line, "- ")
	line, s.note, _ = strings.Cut(line, " # ")
	line, s.want, _ = strings.Cut(line, " => ")
	line, s.input, _ = strings.Cut(line, " < ")
	line, differs := strings.CutPrefix(line, "! ")
	if differs {
		s.exit = 2
	}
	s.do, s.input, s.timed = line, strings.ReplaceAll(s.input, `\n`, "\n"), !untimed
	return s
}

func (s *step) isRoute() bool { return strings.Contains(s.do, " /api/") }

func paragraphs(script string) (all [][]*step) {
	for text := range strings.SplitSeq(script, "\n\n") {
		var steps []*step
		for line := range strings.Lines(text) {
			if line[0] != '#' {
				steps = append(steps, parseStep(strings.TrimSpace(line)))
			}
		}
		if steps != nil {
			all = append(all, steps)
		}
	}
	return all
}

// sweep times every command and route at two sizes.
func sweep(ctx context.Context, opts *options, scratch string) error {
	path, err := findMcpform(ctx, opts.mcpform, scratch)
	if err != nil {
		return err
	} else if path, err = filepath.Abs(path); err != nil {
		return err
	}
	server, err := fixture.Build(scratch)
	if err != nil {
		return err
	}
	script := paragraphs(sweepScript)
	lacking, err := uncovered(ctx, path, slices.Concat(script...))
	if err != nil {
		return err
	}
	script = append(script[:1], slices.DeleteFunc(script[1:], func(steps []*step) bool {
		return steps[0].do == "image" && os.Getenv(engineEnv) == "" || !slices.ContainsFunc(steps, func(s *step) bool { return opts.cases.MatchString(s.do) })
	})...)
	var worlds [2]*world
	for i, scale := range []int{1, 10} {
		log.Printf("setting up, at %d× the usual size", scale)
		worlds[i] = &world{stage: stage{program: &program{path: path}, fixture: server}, scale: scale}
		defer worlds[i].stopAfter(0)
		if err := worlds[i].build(ctx, scratch); err != nil {
			return err
		}
	}
	for round := range opts.runs {
		log.Print("round ", round+1)
		for _, steps := range script {
			for size, w := range worlds {
				for _, s := range steps {
					got, err := w.take(ctx, s)
					if s.samples[size] = append(s.samples[size], got); err != nil && s.err == nil {
						s.err = fmt.Errorf("%s, at %d×: %w", s.do, w.scale, err)
					}
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return printSweep(slices.Concat(script...), lacking, opts.runs)
}

// uncovered returns the commands and the routes of a binary that no step times, and that have no excuse.
func uncovered(ctx context.Context, path string, steps []*step) ([]string, error) {
	names, err := commandsUnder(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	output, err := exec.CommandContext(ctx, path, "ui", "--openapi").Output()
	var api struct {
		Paths map[string]map[string]struct{}
	}
	if err := errors.Join(err, json.Unmarshal(output, &api)); err != nil {
		return nil, err
	}
	for route, methods := range api.Paths {
		for method := range methods {
			names = append(names, strings.ToUpper(method)+" "+route)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		form := regexp.MustCompile("^" + placeholder.ReplaceAllString(name, `\{\w+\}`) + `($|[ ?])`)
		return excused[name] != "" || slices.ContainsFunc(steps, func(s *step) bool { return s.timed && form.MatchString(s.do) })
	}), nil
}

// commandsUnder asks the help for the commands below one. One that has none is returned itself.
func commandsUnder(ctx context.Context, path string, words []string) (names []string, err error) {
	help, err := exec.CommandContext(ctx, path, append(slices.Clone(words), "--help")...).Output()
	if !strings.Contains(string(help), " [command]\n") || slices.Equal(words, []string{"completion"}) {
		return []string{strings.Join(words, " ")}, err
	}
	offered, err := exec.CommandContext(ctx, path, slices.Concat([]string{"__complete"}, words, []string{""})...).Output()
	for line := range strings.Lines(string(offered)) {
		if word, _, described := strings.Cut(line, "\t"); described && err == nil {
			var below []string
			below, err = commandsUnder(ctx, path, append(slices.Clone(words), word))
			names = append(names, below...)
		}
	}
	return names, err
}

// figures returns the median times at a size, and the highest memory.
func (s *step) figures(size int) (elapsed, cpu time.Duration, peak int64) {
	var times, cpus []time.Duration
	for _, got := range s.samples[size] {
		times, cpus, peak = append(times, got.Elapsed), append(cpus, got.CPU), max(peak, got.Peak)
	}
	return median(times), median(cpus), peak
}

// printSweep prints a table of commands and one of routes, each with its floor first, and returns the failures.
func printSweep(steps []*step, lacking []string, runs int) error {
	var errs []error
	for _, kind := range []string{"command", "route"} {
		header := []string{kind, "usual", "over the floor", "ten times", "growth", "CPU", "peak memory"}
		fmt.Printf("%s\n%s\n", tableRow(header), tableRow(slices.Repeat([]string{"---"}, len(header))))
		var floor time.Duration
		for _, s := range steps {
			if s.isRoute() != (kind == "route") {
				continue
			}
			usual, usualCPU, usualPeak := s.figures(0)
			large, largeCPU, largePeak := s.figures(1)
			if floor == 0 && s.timed {
				floor = usual
			}
			name := strings.TrimSpace("`" + s.do + "` " + s.note)
			if errs = append(errs, s.err); s.err != nil {
				fmt.Println(tableRow([]string{name, "**failed**"}))
			} else if s.timed {
				fmt.Println(tableRow([]string{
					name, formatTime(usual), fmt.Sprintf("%.1f×", float64(usual)/float64(floor)), formatTime(large), fmt.Sprintf("%.1f×", float64(large)/float64(usual)),
					formatTime(usualCPU) + ", " + formatTime(largeCPU), formatSize(usualPeak) + ", " + formatSize(largePeak),
				}))
			}
		}
		fmt.Println()
	}
	fmt.Println("Usual is " + usualSize + ".")
	fmt.Println("CPU and memory are at both sizes; those of a route are the console's own, on Linux only. A job is timed to its end, and a stream to its first event.")
	fmt.Printf("Timed runs: %d. Machine: %s/%s, %d cores.\n", runs, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if len(lacking) > 0 {
		errs = append(errs, fmt.Errorf("sweep.txt has no step for %s", strings.Join(lacking, ", ")))
	}
	return errors.Join(errs...)
}
