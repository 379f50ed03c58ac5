//go:build !linux && !windows

package child

import "syscall"

// Tether gives the child a process group. The SDK watches for our end.
func Tether() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
