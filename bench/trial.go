package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"slices"
	"time"
)

// A result is one tool's outcome in one case. If err is set there are no figures.
type result struct {
	median time.Duration
	peak   int64 // bytes, the highest of all runs; 0 if unknown
	err    error

	direct    time.Duration // the time without the tool, which has been taken off the median
	version   time.Duration // the time of mcpform version in the same rounds
	instead   time.Duration // of another way to do the same with the tool
	residents []resident    // the launcher first
}

// A trial is one tool at work on one case.
type trial struct {
	*program
	benchCase *benchCase
	existing  []byte // the client's file before an apply
	box       *sandbox
	samples   []sample
	err       error // the first failure, which ends the trial
}

// runCase times the programs that take part in a case, and returns their
// results by name. A tool's failure is in its result, not in the error.
func runCase(ctx context.Context, c *benchCase, programs []*program, runs int, scratch string) (map[string]result, error) {
	existing := c.workload.existing()
	var trials []*trial
	for _, p := range programs {
		if !c.includes(p.name) {
			continue
		}
		box, err := newSandbox(scratch, p.tool, c.workload)
		if err != nil {
			return nil, err
		}
		trials = append(trials, &trial{program: p, benchCase: c, existing: existing, box: box})
	}
	if len(trials) > 0 {
		log.Print("timing ", c.name)
	}

	for _, t := range trials {
		t.err = t.warmUp(ctx)
	}
	// The tools take turns, and each round starts with another, so that a busy
	// spell on the machine falls on all of them.
	for round := range runs {
		for i := range trials {
			if t := trials[(round+i)%len(trials)]; t.err == nil {
				t.err = t.record(ctx)
			}
		}
	}

	row := make(map[string]result, len(trials))
	for _, t := range trials {
		if t.err == nil && c.action == check {
			t.err = t.confirmDrift(ctx)
		}
		row[t.name] = t.result()
		if err := errors.Join(ctx.Err(), os.RemoveAll(t.box.root)); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// warmUp applies once, untimed. That fills the caches, and gives a check something to check.
func (t *trial) warmUp(ctx context.Context) error {
	_, err := t.once(ctx, apply)
	return err
}

// record adds one timed run.
func (t *trial) record(ctx context.Context) error {
	s, err := t.once(ctx, t.benchCase.action)
	t.samples = append(t.samples, s)
	return err
}

// once prepares, runs and verifies an action. Only the run is timed.
func (t *trial) once(ctx context.Context, a action) (sample, error) {
	if err := ctx.Err(); err != nil {
		return sample{}, err
	}
	w := t.benchCase.workload
	args := t.check
	if a == apply {
		args = t.apply(w)
		if err := t.reset(); err != nil {
			return sample{}, err
		}
	}
	// A tool that syncs its own file must not pay for pages that another left dirty.
	if err := syncDisks(); err != nil {
		return sample{}, err
	}
	s, err := t.box.run(ctx, t.path, args, 0)
	if err != nil {
		return sample{}, err
	}
	return s, t.verify()
}

// verify confirms that each of the workload's clients has the servers.
func (t *trial) verify() error {
	w := t.benchCase.workload
	for _, name := range w.clients {
		if err := clients[name].verify(t.box, w); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if w.clients != nil {
		return nil
	}
	data, err := os.ReadFile(t.box.path(w.clientFile()))
	if err != nil {
		return err
	}
	if err := w.verify(data); err != nil {
		return fmt.Errorf("%s: %w", path.Base(w.clientFile()), err)
	}
	return nil
}

// reset returns the sandbox to how it was before the first apply.
func (t *trial) reset() error {
	if err := t.box.clean(); err != nil || t.existing == nil {
		return err
	}
	name := t.benchCase.workload.clientFile()
	if err := t.box.write(name, t.existing); err != nil {
		return err
	}
	return t.box.syncFile(name)
}

// confirmDrift takes the servers away and expects the check to notice, since a
// check that looked at nothing would be fast too.
func (t *trial) confirmDrift(ctx context.Context) error {
	if err := t.box.write(t.benchCase.workload.clientFile(), []byte(`{"mcpServers": {}}`)); err != nil {
		return err
	}
	if _, err := t.box.run(ctx, t.path, t.check, t.driftExit); err != nil {
		return fmt.Errorf("with the servers removed: %w", err)
	}
	return nil
}

func (t *trial) result() result {
	if t.err != nil {
		return result{err: t.err}
	}
	var r result
	times := make([]time.Duration, len(t.samples))
	for i, s := range t.samples {
		times[i] = s.Elapsed
		r.peak = max(r.peak, s.Peak)
	}
	r.median = median(times)
	return r
}

// median sorts the times. It returns 0 if there are none.
func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
