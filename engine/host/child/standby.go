package child

import (
	"os"
	"sync"
)

// StandbyArgument makes this program a Standby.
const StandbyArgument = "__standby"

// Standby is a copy of this program that initialises itself, and then waits to serve the built-in providers.
// It reads the rest of its environment from In, as a JSON list, and ends if that closes first.
type Standby struct {
	*os.Process
	In, Out *os.File
}

// ahead is locked while the standby starts.
var ahead struct {
	sync.Mutex
	standby *Standby
}

// StartAhead starts a Standby in the background. If that fails there is none, and the usual start says why.
func StartAhead() {
	ahead.Lock()
	go func() {
		defer ahead.Unlock()
		ahead.standby = start()
	}()
}

func start() *Standby {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	// Files that are left open on failure are closed when they are collected.
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer stdout.Close()
	stderr, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil
	}
	defer stderr.Close()
	files := []*os.File{stdin, stdout, stderr}
	process, err := os.StartProcess(self, []string{self, StandbyArgument}, &os.ProcAttr{Env: Environment(), Files: files, Sys: Tether()})
	if err != nil {
		return nil
	}
	return &Standby{process, in, out}
}

// Take hands over the standby, once. It returns nil if there is none.
func Take() *Standby {
	ahead.Lock()
	defer ahead.Unlock()
	standby := ahead.standby
	ahead.standby = nil
	return standby
}

// Dismiss ends the standby if nobody has taken it.
func Dismiss() {
	if standby := Take(); standby != nil {
		_ = standby.Kill()
		_, _ = standby.Wait()
	}
}
