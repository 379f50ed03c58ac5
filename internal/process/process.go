// Package process runs a server so that nothing of it is left behind, in a sandbox and under a
// memory limit if asked. On Linux and macOS a keeper, this same program started again, is the
// server's parent and outlives the launcher. On Windows a job object does that work.
//
// Errors are single lines that include their advice, since they end up in clients' logs.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// The stages of stopping. Together they stay well under three seconds.
const (
	inputGrace     = 500 * time.Millisecond
	terminateGrace = 1500 * time.Millisecond
)

// Spec says what to run, and within which bounds.
type Spec struct {
	Argv []string
	// Env is the whole environment. It holds secrets, so it goes into no arguments and no file.
	Env []string
	// Dir is the working folder; empty means this process's.
	Dir string
	// Sandbox is nil for none.
	Sandbox *Sandbox
	// Memory is the limit in bytes over the whole tree; 0 for none.
	Memory int64
	// Stderr receives the server's standard error, which is drained even if this is nil, fails or stalls.
	Stderr io.Writer
	// Log may be nil. It is called from other goroutines.
	Log func(format string, args ...any)
	// State is a private folder, which servers may share, for the sweep's records and the
	// sandboxes' caches. Without one there is no sweep, and a cache lasts for one run.
	State string
	// Label lets Measure find the server. It may be empty, and has to be fit for a file's name.
	Label string
}

// Sandbox lists the absolute paths that a server may reach, besides what its runtime needs.
type Sandbox struct {
	ReadWrite, ReadOnly []string
	// Declared names the variables that the user set for the server, which the sandbox's own do not replace.
	Declared []string
}

// Process is a running server and all of its descendants.
type Process struct {
	Stdin io.WriteCloser
	// Stdout can still be read to its end after Wait or Stop has returned.
	Stdout io.Reader

	stop   func()
	gone   chan struct{}
	copied chan struct{}
	err    error
}

// tree is a system's hold on a started server.
type tree interface {
	// wait returns once every process is gone, with the reason why the server ended.
	wait() error
	// stop begins to end the processes, whose input has been closed.
	stop()
}

// Start starts a server.
func Start(spec Spec) (*Process, error) {
	if err := spec.complete(); err != nil {
		return nil, err
	}
	program, err := Find(spec.Argv[0], spec.Env, spec.Dir)
	if err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	defer func() { closeAll(theirs[:]...) }()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			closeAll(ours[:]...)
			return nil, fmt.Errorf("cannot make a pipe: %w", err)
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	running, err := launch(spec, program, theirs)
	if err != nil {
		closeAll(ours[:]...)
		return nil, err
	}

	stdout, stderr := &output{file: ours[1]}, &output{file: ours[2]}
	p := &Process{Stdin: ours[0], Stdout: stdout, gone: make(chan struct{}), copied: make(chan struct{})}
	p.stop = sync.OnceFunc(func() {
		closeAll(ours[0])
		running.stop()
	})
	go func() {
		defer close(p.copied)
		drain(spec.Stderr, stderr)
	}()
	go func() {
		defer close(p.gone)
		p.err = running.wait()
		if _, ok := errors.AsType[overLimit](p.err); ok {
			spec.Log("the server %v", p.err)
		}
		closeAll(ours[0])
		stdout.finish()
		stderr.finish()
	}()
	return p, nil
}

// Wait returns once the server and its descendants are gone and their standard error has been
// copied. The error is nil for exit code 0, and otherwise completes the sentence "the server …".
func (p *Process) Wait() error {
	<-p.gone
	<-p.copied
	return p.err
}

// Stop closes the server's input, then asks it to end, then kills it. It returns when the whole
// tree is gone, and may be called any number of times.
func (p *Process) Stop() {
	p.stop()
	<-p.gone
	// The caller is about to close the log, which would lose the end of standard error.
	select {
	case <-p.copied:
	case <-time.After(lastWords):
	}
}

// complete checks the spec and fills in what it leaves out.
func (s *Spec) complete() (err error) {
	if len(s.Argv) == 0 {
		return errors.New("there is no command to run")
	}
	if strings.ContainsRune(strings.Join(s.Argv, ""), 0) {
		return errors.New("an argument holds a NUL character, which no program can be given")
	}
	for _, entry := range s.Env {
		if strings.ContainsRune(entry, 0) {
			name, _, _ := strings.Cut(entry, "=")
			return fmt.Errorf("the variable %q holds a NUL character, which no program can be given", name)
		}
	}
	if s.Log == nil {
		s.Log = func(string, ...any) {}
	}
	if s.Stderr == nil {
		s.Stderr = io.Discard
	}
	if s.State != "" {
		if s.State, err = filepath.Abs(s.State); err != nil {
			return fmt.Errorf("cannot find the state folder: %w", err)
		}
	}
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return fmt.Errorf("cannot find the working folder: %w", err)
	}
	if !isFolder(s.Dir) {
		return fmt.Errorf("the working folder %s does not exist: create it, or correct cwd", s.Dir)
	}
	return nil
}

// overLimit is the end of a tree that used too much memory. Used is 0 where the system refused
// the memory instead of handing it out.
type overLimit struct{ used, limit int64 }

func (o overLimit) Error() string {
	const mb = 1 << 20
	limit := fmt.Sprintf("%d MB", o.limit/mb)
	if o.limit < mb {
		limit = fmt.Sprintf("%d bytes", o.limit)
	}
	if o.used == 0 {
		return "was killed: it asked for more memory than its limit of " + limit
	}
	return fmt.Sprintf("was killed: it used %d MB of memory, over its limit of %s", (o.used+mb-1)/mb, limit)
}

// exited words an exit code.
func exited(code int) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("exited with code %d", code)
}

// noSandbox refuses a sandbox that this system cannot enforce.
func noSandbox(why string) error {
	return fmt.Errorf("allowed_paths and read_only_paths cannot be enforced here, since %s: run the server in Docker instead", why)
}

// closeAll closes files, any of which may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
