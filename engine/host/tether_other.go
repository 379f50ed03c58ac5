//go:build !linux && !windows

package host

import (
	"os/exec"
	"syscall"
)

// tether gives the child a process group. The SDK watches for our end.
func tether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
