package test

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// descendants returns every living process below one.
func descendants(t tester, root int) []int {
	t.Helper()
	entries, err := os.ReadDir("/proc")
	must(t, err)
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// goneInTime requires that list comes up empty within the three seconds that the launcher promises.
func goneInTime(t tester, list func() []int) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		late, left := time.Now().After(deadline), list()
		if len(left) == 0 {
			return
		}
		if late {
			t.Fatalf("processes %v are alive after 3 s; the first runs %s", left, programOf(left[0]))
		}
	}
}

func TestLauncherLeavesNothingBehind(t *testing.T) {
	signals := map[string]os.Signal{"SIGKILL": syscall.SIGKILL, "SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "end of input": nil}
	for kind, flags := range map[string][]string{"polite": nil, "stubborn": {"-ignore-signals", "-ignore-eof"}} {
		for name, signal := range signals {
			t.Run(kind+" server and "+name, func(t *testing.T) {
				t.Parallel()
				c := launched(t, flags...)
				server, child := c.call("pid", "{}"), c.call("spawn", "{}")
				tree := descendants(t, c.cmd.Process.Pid)
				for _, text := range []string{server, child} {
					if pid, _ := strconv.Atoi(text); !slices.Contains(tree, pid) {
						t.Fatalf("process %s is not among the launcher's, %v", text, tree)
					}
				}
				// At the end of input the launcher waits some seconds for an answer, which once is enough to sit through.
				if signal != nil || kind == "stubborn" {
					c.send(c.callLine("hang", "{}"))
				}
				if signal == nil {
					c.leave()
				} else {
					must(t, c.cmd.Process.Signal(signal))
				}
				tree = append(tree, c.cmd.Process.Pid)
				goneInTime(t, func() []int {
					return slices.DeleteFunc(slices.Clone(tree), func(pid int) bool { return parentOf(pid) == 0 })
				})
			})
		}
	}
}
