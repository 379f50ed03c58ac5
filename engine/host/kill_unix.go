//go:build !windows

package host

import (
	"os"
	"syscall"
)

// kill ends the child's process group.
func kill(child *os.Process) {
	if child.Signal(syscall.Signal(0)) == nil { // Once it is gone, its id may be somebody else's.
		_ = syscall.Kill(-child.Pid, syscall.SIGKILL)
	}
}
