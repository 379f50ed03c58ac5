package main

import (
	"runtime"
	"runtime/debug"

	"github.com/mcpform/mcpform/engine/disk"
)

// largeConfiguration is the size of HCL, in bytes, from which huge pages save more time than asking for them takes.
const largeConfiguration = 32 << 10

// deferCollection lets the heap reach 32 MB before it is first collected, which spares a run that is
// over in milliseconds several collections. After that the collector is as usual.
func deferCollection(large bool) {
	usualCollection = debug.SetGCPercent(800)
	// With 1,000 servers, page faults are a quarter of the work. The advice stays with the addresses once the slice is collected.
	if large && runtime.GOOS == "linux" && disk.AdviseHuge(make([]byte, 28<<20)) {
		runtime.GC()
	}
	runtime.AddCleanup(new([64]byte), func(int) { collectAsUsual() }, 0)
}

var usualCollection int

// collectAsUsual undoes deferCollection, for a command that stays.
func collectAsUsual() { debug.SetGCPercent(usualCollection) }
