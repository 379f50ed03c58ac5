package host

import "os"

func kill(child *os.Process) { _ = child.Kill() }
