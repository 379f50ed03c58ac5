package host

import (
	"os"
	"os/exec"
)

// tether has nothing to do: the SDK watches for our end.
func tether(*exec.Cmd) {}

func kill(child *os.Process) { _ = child.Kill() }
