package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"
)

// stopwatchEnv makes this program act as the stopwatch: a fresh, small process
// that starts a tool and measures it.
//
// The harness cannot do that itself. On Linux a child's ru_maxrss starts at the
// peak of the address space that it had before exec, which is its parent's, and
// the harness holds whole clients' files. The stopwatch passes on only its own
// few megabytes, less than any of the tools needs.
const stopwatchEnv = "MCPFORM_BENCH_STOPWATCH"

// jobTimeout ends a tool that hangs.
const jobTimeout = 2 * time.Minute

// A job is what the stopwatch reads on standard input.
type job struct {
	Path  string
	Calls calls
	Dir   string
	Env   []string
	Input string // the standard input of each call
	Log   string // the file that takes the tool's output
}

// A sample is what the stopwatch writes on standard output.
type sample struct {
	Elapsed time.Duration // summed over the calls
	CPU     time.Duration // the same, with the children that were waited for
	Peak    int64         // resident bytes of the largest process; 0 if unknown
	Exit    int           // the first exit code that is not 0
}

// measure hands a job to a new stopwatch.
func measure(ctx context.Context, j *job) (sample, error) {
	self, err := os.Executable()
	if err != nil {
		return sample{}, err
	}
	request, err := json.Marshal(j)
	if err != nil {
		return sample{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), stopwatchEnv+"=1")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	// On an interrupt, let the tool end before its folders are removed.
	cmd.Cancel = nil
	reply, err := cmd.Output()
	if err != nil {
		return sample{}, fmt.Errorf("stopwatch: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var s sample
	err = json.Unmarshal(reply, &s)
	return s, err
}

// stopwatchMain serves one job, and returns the stopwatch's exit code.
func stopwatchMain() int {
	if err := serveJob(); err != nil {
		log.Print(err)
		return 1
	}
	return 0
}

func serveJob() (err error) {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	// A file, not a pipe: no reader competes with the tool for a core.
	output, err := os.Create(j.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, output.Close()) }()
	ctx, cancel := context.WithTimeout(context.Background(), jobTimeout)
	defer cancel()

	var s sample
	for _, args := range j.Calls {
		cmd := exec.CommandContext(ctx, j.Path, args...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.Dir, j.Env, output, output
		if j.Input != "" {
			cmd.Stdin = strings.NewReader(j.Input)
		}
		start := time.Now()
		err := cmd.Run()
		s.Elapsed += time.Since(start)
		if ctx.Err() != nil {
			return fmt.Errorf("no result after %v", jobTimeout)
		}
		if cmd.ProcessState == nil {
			return err
		}
		s.CPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		s.Peak = max(s.Peak, peakMemory(cmd.ProcessState))
		if s.Exit = cmd.ProcessState.ExitCode(); s.Exit != 0 {
			break
		}
	}
	return json.NewEncoder(os.Stdout).Encode(s)
}
