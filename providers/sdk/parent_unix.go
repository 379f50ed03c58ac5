//go:build !windows

package sdk

import (
	"os"
	"syscall"
	"time"
)

// awaitExit returns once the process has ended. It is usually our parent, whose
// end shows as a change of parent, but a wrapper script may stand in between.
func awaitExit(pid int) {
	for parent := os.Getppid(); os.Getppid() == parent && syscall.Kill(pid, 0) == nil; {
		time.Sleep(100 * time.Millisecond)
	}
}
