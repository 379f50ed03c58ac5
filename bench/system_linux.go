package main

import (
	"os"
	"syscall"
)

// peakMemory returns the largest resident size, in bytes, of a process or of a child that it waited for.
func peakMemory(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return int64(usage.Maxrss) * 1024 //nolint:unconvert // Maxrss is an int32 on 32-bit systems.
	}
	return 0
}

// syncDisks writes out all dirty pages.
func syncDisks() error {
	syscall.Sync()
	return nil
}
