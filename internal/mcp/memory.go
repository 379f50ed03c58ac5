package mcp

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/idle"
)

// largeFrame is the size from which a frame leaves a mark on the resident memory of an idle process.
const largeFrame = 256 << 10

var release struct {
	sync.Mutex
	timers []*time.Timer
}

// ReleaseAfter notes that a frame of this size has passed. Once large ones stop coming their memory goes back to the
// system, which the runtime would take minutes to do in a process that allocates nothing more.
func ReleaseAfter(size int) {
	if size < largeFrame {
		return
	}
	release.Lock()
	defer release.Unlock()
	// The second round is for a frame that was still on its way during the first.
	for i, delay := range [...]time.Duration{300 * time.Millisecond, 3 * time.Second} {
		if i == len(release.timers) {
			release.timers = append(release.timers, time.AfterFunc(delay, func() { debug.FreeOSMemory(); idle.Trim() }))
		} else {
			release.timers[i].Reset(delay)
		}
	}
}
