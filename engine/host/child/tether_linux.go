package child

import "syscall"

// Tether gives the child a process group, and has the kernel end it with us even if it never reaches the SDK.
func Tether() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
