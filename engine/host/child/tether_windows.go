package child

import "syscall"

// Tether has nothing to do: the SDK watches for our end.
func Tether() *syscall.SysProcAttr { return nil }
