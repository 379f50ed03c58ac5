//go:build linux || darwin

package process

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mcpform/mcpform/internal/idle"
)

// keeperArgument makes this program a keeper.
const keeperArgument = "__keeper"

const (
	// leftoverGrace is how long descendants have to end once the server itself has.
	leftoverGrace = 300 * time.Millisecond
	// killPatience bounds the wait for what cannot be killed, such as another user's process.
	killPatience = 2 * time.Second
	// firstLook is the first pause between looks at the tree. Pauses double up to restingLook, or
	// to memoryLook under a limit.
	firstLook   = 50 * time.Millisecond
	memoryLook  = 200 * time.Millisecond
	restingLook = 5 * time.Second
)

// A keeper is on the way to every server's start and needs no other package, so it does not wait
// for them to initialise. Here it is also sure to hold the main thread, which must stay outside the sandbox.
func init() { Helper() }

// Helper runs the keeper and exits, if this process was started as one. Otherwise it does nothing.
func Helper() {
	if len(os.Args) == 2 && os.Args[1] == keeperArgument {
		// os.Exit would run hooks, such as the race detector's pause, that assume a finished start-up.
		syscall.Exit(keep())
	}
}

// keeper is the parent of one server.
type keeper struct {
	orders
	record record
	server identity
	// ended is closed when the server has exited with status, and childless when no child is left.
	ended, childless chan struct{}
	status           syscall.WaitStatus
}

// keep runs a server for as long as the launcher wants it, and returns the keeper's exit code.
func keep() int {
	for fd := controlFD; fd <= rulesFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	control, status := bufio.NewReader(os.NewFile(controlFD, "control")), os.NewFile(statusFD, "status")
	k := &keeper{ended: make(chan struct{}), childless: make(chan struct{})}
	if k.read(control) != nil {
		return 2
	}
	defer removeTemp(k.temp)
	started := spawn(&k.orders)
	if started.kind != reportStarted {
		started.write(status)
		return 1
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	server, _ := inspect(int(started.a))
	k.server = identity{int(started.a), server.start}
	report{reportStarted, started.a, server.start}.write(status)
	for fd := stdinFD; fd <= stderrFD; fd++ {
		_ = syscall.Close(fd)
	}

	self, _ := inspect(os.Getpid())
	k.record = record{boot: bootID(), temp: k.temp, keeper: self.identity}
	k.remember([]identity{k.server})
	idle.TrimSoon()
	go k.reap()
	go func() {
		_, _ = io.Copy(io.Discard, control)
		stop <- syscall.SIGHUP
	}()
	end := k.watch(stop)
	if k.records != "" {
		_ = os.Remove(k.recordOf(k.server))
	}
	end.write(status)
	return 0
}

// forkExec starts the server as the leader of a new session and process group.
func forkExec(o *orders) report {
	pid, err := syscall.ForkExec(o.program, o.argv, &syscall.ProcAttr{
		Dir: o.dir, Env: lastValues(o.env), Files: []uintptr{stdinFD, stdoutFD, stderrFD},
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return failure(reportFailed, err)
	}
	return report{kind: reportStarted, a: int64(pid)}
}

// failure reports a system call's error.
func failure(kind int, err error) report {
	errno, _ := errors.AsType[syscall.Errno](err)
	return report{kind: kind, a: int64(errno)}
}

// reap collects the server, and on Linux the orphans among its descendants.
func (k *keeper) reap() {
	defer close(k.childless)
	for seen := false; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == k.server.pid && !seen {
			k.status, seen = status, true
			close(k.ended)
		}
	}
}

// watch waits for a reason to end the tree, ends it, and says what the reason was.
func (k *keeper) watch(stop <-chan os.Signal) report {
	longest := restingLook
	if k.memory > 0 {
		longest = memoryLook
	}
	for pause := firstLook; ; pause = min(2*pause, longest) {
		select {
		case <-k.ended:
			k.terminate(leftoverGrace)
		case <-stop:
			// On macOS this is the last chance to see children that have left the group.
			k.look()
			if closedWithin(k.ended, inputGrace) {
				k.terminate(leftoverGrace)
			} else {
				k.terminate(terminateGrace)
			}
		case <-time.After(pause):
			if members := k.look(); k.memory > 0 {
				if used := resident(members); used > k.memory {
					k.kill()
					return report{kind: reportOverLimit, a: used}
				}
			}
			continue
		}
		if !closedWithin(k.ended, leftoverGrace) {
			return report{kind: reportEnded, a: int64(syscall.SIGKILL)}
		}
		return report{kind: reportEnded, a: int64(k.status)}
	}
}

// look returns the tree's processes, and keeps the record of them up to date.
func (k *keeper) look() []entry {
	members := k.members()
	identities := make([]identity, len(members))
	for i, member := range members {
		identities[i] = member.identity
	}
	k.remember(identities)
	return members
}

// remember notes the tree's processes for the sweep. A record that cannot be written costs only
// the sweep, which is no reason to refuse a server.
func (k *keeper) remember(members []identity) {
	if len(members) == 0 || slices.Equal(members, k.record.members) {
		return
	}
	k.record.members = members
	if k.records != "" {
		_ = k.record.write(k.recordOf(k.server))
	}
}

// terminate asks the tree to end, and kills what is left of it after grace.
func (k *keeper) terminate(grace time.Duration) {
	signalAll(k.look(), syscall.SIGTERM)
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		if k.emptyWithin(20 * time.Millisecond) {
			return
		}
	}
	k.kill()
}

// kill kills the tree, again and again, since a process may fork just before it dies.
func (k *keeper) kill() {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); {
		signalAll(k.members(), syscall.SIGKILL)
		if k.emptyWithin(10 * time.Millisecond) {
			return
		}
	}
}

// closedWithin waits for a channel to be closed, and reports whether it was.
func closedWithin(channel <-chan struct{}, patience time.Duration) bool {
	select {
	case <-channel:
		return true
	case <-time.After(patience):
		return false
	}
}

// lastValues keeps the last value of each variable, as os/exec does; C's getenv would take the first.
func lastValues(env []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
