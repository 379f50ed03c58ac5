package main

import (
	"os"
	"syscall"
)

// peakMemory returns the largest resident size of a process, in bytes.
func peakMemory(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return usage.Maxrss
	}
	return 0
}

// syncDisks writes out all dirty pages.
func syncDisks() error { return syscall.Sync() }
