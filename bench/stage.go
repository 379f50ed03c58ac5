package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/launcher"
)

// A stage is one tool at work on a case that has a running server.
type stage struct {
	*program
	box     *sandbox
	fixture string // the server's program
	stops   []func()

	round     func() error // takes more samples; nil if setting up has measured all
	times     []time.Duration
	direct    []time.Duration // the same work without the tool
	version   []time.Duration // of mcpform version
	instead   []time.Duration // of another way to do the same with the tool
	residents []resident
	peak      int64
	err       error // the first failure, which ends the stage
}

// runServerCase is runCase for a case that has a running server.
func runServerCase(ctx context.Context, c *benchCase, programs []*program, runs int, scratch, server string) (map[string]result, error) {
	var stages []*stage
	defer func() {
		for _, s := range stages {
			s.stopAfter(0)
		}
	}()
	for _, p := range programs {
		if !c.includes(p.name) {
			continue
		}
		box, err := newSandbox(scratch, &tool{}, workload{})
		if err != nil {
			return nil, err
		}
		stages = append(stages, &stage{program: p, box: box, fixture: server})
	}
	if len(stages) > 0 {
		log.Print("measuring ", c.name)
	}
	for _, s := range stages {
		s.err = c.setUp(ctx, s)
	}
	// The tools take turns, as in runCase. Round 0 is the warm-up.
	for round := range runs + 1 {
		for i := range stages {
			s := stages[(round+i)%len(stages)]
			if s.err == nil && s.round != nil && ctx.Err() == nil {
				s.err = s.round()
			}
			if round == 0 {
				s.times, s.direct, s.version, s.instead = nil, nil, nil, nil
			}
		}
	}
	row := make(map[string]result, len(stages))
	for _, s := range stages {
		row[s.name] = s.result()
	}
	return row, ctx.Err()
}

// stopAfter ends all that the stage has started, but for the first few.
func (s *stage) stopAfter(kept int) {
	for _, stop := range slices.Backward(s.stops[kept:]) {
		stop()
	}
	s.stops = s.stops[:kept]
}

func (s *stage) result() result {
	if s.err != nil {
		return result{err: s.err}
	}
	direct := median(s.direct)
	return result{median: median(s.times) - direct, direct: direct, version: median(s.version), instead: median(s.instead), residents: s.residents, peak: s.peak}
}

// listen starts the fixture on loopback, and returns its URL. It is a process of
// its own, so that a direct call has to leave the harness as a bridged one does.
func (s *stage) listen(ctx context.Context) (string, error) {
	// One page of tools, so that a peer which reads only the first does the same work.
	cmd := exec.CommandContext(ctx, s.fixture, "-http", s.box.path("url"), "-page-size", "100")
	if err := cmd.Start(); err != nil {
		return "", err
	}
	s.stops = append(s.stops, func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for start := time.Now(); time.Since(start) < jobTimeout && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if url, err := os.ReadFile(s.box.path("url")); err == nil {
			return string(url), nil
		}
	}
	return "", errors.New("the fixture did not start to listen")
}

// declare has mcpform apply a configuration.
func (s *stage) declare(ctx context.Context, hcl string) error {
	if err := s.box.write("project/mcpform.hcl", []byte(hcl)); err != nil {
		return err
	}
	_, err := s.box.run(ctx, s.path, call("apply -y"), 0)
	return err
}

// launcherEntry applies a project's server named x, and returns the entry that Claude Code gets.
func (s *stage) launcherEntry(ctx context.Context, hcl string) (entry, error) {
	if err := s.declare(ctx, hcl); err != nil {
		return entry{}, err
	}
	data, err := os.ReadFile(s.box.path("project/.mcp.json"))
	if err != nil {
		return entry{}, err
	}
	var file struct {
		Servers map[string]entry `json:"mcpServers"`
	}
	err = json.Unmarshal(data, &file)
	e := file.Servers["x"]
	if err != nil || !launcher.Is(append([]string{e.Command}, e.Args...)) {
		return entry{}, fmt.Errorf("apply wrote no launcher entry: %s", data)
	}
	e.Command = s.path // not whichever mcpform is on PATH
	return e, nil
}
