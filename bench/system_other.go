//go:build !linux && !darwin

package main

import "os"

// peakMemory returns 0: memory is not measured on this system.
func peakMemory(*os.ProcessState) int64 { return 0 }

// syncDisks does nothing: on this system only the client's file is synced.
func syncDisks() error { return nil }
