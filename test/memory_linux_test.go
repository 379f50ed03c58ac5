package test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// restsSmall waits until the launcher alone is under 30 MB resident, and with its keeper under 30 MB proportional.
func restsSmall(t *testing.T, when string, c *peer) {
	t.Helper()
	const limit = 30e6
	launcher := c.cmd.Process.Pid
	ours := []int{launcher}
	for _, pid := range descendants(t, launcher) {
		if programOf(pid) == programOf(launcher) {
			ours = append(ours, pid)
		}
	}
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		resident, proportional := memoryOf(t, launcher, "Rss:"), 0.0
		for _, pid := range ours {
			proportional += memoryOf(t, pid, "Pss:")
		}
		figures := fmt.Sprintf("%s and %.1f s: RSS %.1f MB, Pss of %d processes %.1f MB", when, time.Since(start).Seconds(), resident/1e6, len(ours), proportional/1e6)
		if resident < limit && proportional < limit {
			t.Log(figures)
			return
		}
		if time.Since(start) > patience/3 {
			t.Fatalf("too large %s", figures)
		}
	}
}

// memoryOf returns one of a process's totals, in bytes.
func memoryOf(t *testing.T, pid int, label string) float64 {
	t.Helper()
	_, rest, found := strings.Cut(read(t, fmt.Sprintf("/proc/%d/smaps_rollup", pid)), "\n"+label)
	if !found {
		t.Fatalf("process %d has no %s", pid, label)
	}
	size, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	must(t, err)
	return size * 1024
}

func programOf(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return path
}
