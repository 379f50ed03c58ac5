//go:build linux || darwin

package process

import (
	"slices"
	"syscall"
)

// identity names a process for the length of a boot: ids are reused, but not with the same start time.
type identity struct {
	pid   int
	start int64
}

// entry is a row of the system's table of processes.
type entry struct {
	identity
	parent, group int
	zombie        bool
}

// alive reports whether this very process is still running.
func (id identity) alive() bool {
	now, ok := inspect(id.pid)
	return ok && now.identity == id && !now.zombie
}

// family returns the living processes that are known, descend from one that is, or share a group
// with one. A server leads its own session, and no stranger can join a group of that.
func family(table []entry, known []identity) []entry {
	var found []entry
	pids, groups := map[int]bool{}, map[int]bool{}
	for grew := true; grew; {
		grew = false
		for _, e := range table {
			if !pids[e.pid] && (pids[e.parent] || groups[e.group] || slices.Contains(known, e.identity)) {
				pids[e.pid], groups[e.group], grew = true, e.group > 1, true
				found = append(found, e)
			}
		}
	}
	return slices.DeleteFunc(found, func(e entry) bool { return e.zombie })
}

// signalAll signals each process once, through its group, which also catches one that was just forked.
func signalAll(members []entry, signal syscall.Signal) {
	sent := map[int]bool{syscall.Getpgrp(): true}
	for _, member := range members {
		if member.group > 1 && !sent[member.group] {
			sent[member.group] = true
			_ = syscall.Kill(-member.group, signal)
		}
	}
}
