//go:build linux || darwin

package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// kept is the launcher's side of a keeper.
type kept struct {
	keeper *exec.Cmd
	// control carries the orders. Its end, however that comes about, tells the keeper to stop.
	control *os.File
	status  *os.File
	reports *bufio.Reader
	orders  orders
	server  identity
}

// launch starts a keeper, and waits for it to start the server.
func launch(spec Spec, program string, stdio [3]*os.File) (_ tree, err error) {
	k := &kept{orders: orders{program: program, dir: spec.Dir, env: spec.Env, memory: spec.Memory, label: spec.Label}}
	// Runtimes find their installation from this, and in a sandbox they cannot search PATH for it.
	k.orders.argv = append([]string{program}, spec.Argv[1:]...)
	defer func() {
		if err != nil {
			closeAll(k.control, k.status)
			removeTemp(k.orders.temp)
		}
	}()
	if spec.State != "" {
		k.orders.records = filepath.Join(spec.State, "running")
	}
	var rules *os.File
	if spec.Sandbox != nil {
		if rules, err = confine(spec, &k.orders); err != nil {
			return nil, err
		}
		defer closeAll(rules)
	}
	if err := k.startKeeper(stdio, rules); err != nil {
		return nil, fmt.Errorf("cannot start the server's keeper: %w", err)
	}
	// A keeper that did not get its orders fails to report, which is handled below.
	_, _ = k.control.Write(k.orders.encode())
	var started report
	if err := started.read(k.reports); err != nil || started.kind != reportStarted {
		ended := k.keeper.Wait()
		if err != nil {
			return nil, fmt.Errorf("the server's keeper ended before it started the server: %w", errors.Join(ended, err))
		}
		return nil, startFailure(program, started)
	}
	k.server = identity{int(started.a), started.b}
	if k.orders.records != "" {
		go sweep(k.orders.records, spec.Log)
	}
	return k, nil
}

// startKeeper starts the keeper in a session of its own, out of reach of a kill of the launcher's group.
func (k *kept) startKeeper(stdio [3]*os.File, rules *os.File) error {
	self, err := executable()
	if err != nil {
		return err
	}
	var control, status *os.File
	defer func() { closeAll(control, status) }()
	if control, k.control, err = os.Pipe(); err != nil {
		return err
	}
	if k.status, status, err = os.Pipe(); err != nil {
		return err
	}
	k.reports = bufio.NewReader(k.status)
	k.keeper = &exec.Cmd{
		Path: self, Args: []string{os.Args[0], keeperArgument}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		ExtraFiles:  []*os.File{control, status, stdio[0], stdio[1], stdio[2], rules},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return k.keeper.Start()
}

func (k *kept) stop() { closeAll(k.control) }

func (k *kept) wait() error {
	var end report
	err := end.read(k.reports)
	_ = k.keeper.Wait()
	closeAll(k.control, k.status)
	status := syscall.WaitStatus(end.a)
	switch {
	case err != nil:
		left, _ := readRecord(k.orders.recordOf(k.server))
		killSurvivors(append(left.members, k.server))
		removeTemp(k.orders.temp)
		return errors.New("was killed, because its keeper process was")
	case end.kind == reportOverLimit:
		return overLimit{end.a, k.orders.memory}
	case status.Signaled():
		return fmt.Errorf("was killed by %s (%v)", unix.SignalName(status.Signal()), status.Signal())
	}
	return exited(status.ExitStatus())
}

// startFailure words the system's refusal to run a program that Find accepted.
func startFailure(program string, failure report) error {
	errno := syscall.Errno(failure.a)
	switch {
	case failure.kind == reportUnconfined:
		return noSandbox(fmt.Sprintf("the kernel refused the rules (%v)", errno))
	case errno == syscall.ENOEXEC:
		return fmt.Errorf("%s is not a program for this system: if it is a script, give it a first line such as #!/bin/sh", program)
	case errno == syscall.ENOENT:
		return fmt.Errorf("%s needs an interpreter or loader that this system lacks: install a build for this system", program)
	case errno == syscall.EACCES:
		return fmt.Errorf("cannot run %s (%w): check the permissions of the file, its interpreter and the working folder", program, errno)
	}
	return fmt.Errorf("cannot run %s: %w", program, errno)
}

func detachments() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }
