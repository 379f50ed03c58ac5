package host

import (
	"os/exec"
	"syscall"
)

// tether gives the child a process group, and has the kernel end it with us even if it never reaches the SDK.
func tether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
