package process

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// executable names this program in a way that still works after an upgrade has replaced its file.
func executable() (string, error) {
	const self = "/proc/self/exe"
	_, err := os.Stat(self)
	return self, err
}

// spawn starts the server from the keeper, which adopts every orphan among its descendants.
func spawn(o *orders) report {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return failure(reportFailed, err)
	}
	if o.temp == "" {
		return forkExec(o)
	}
	// Landlock binds a thread and what it forks. This one stays locked, so it ends with its goroutine.
	result := make(chan report)
	go func() {
		runtime.LockOSThread()
		if err := restrictThread(rulesFD); err != nil {
			result <- failure(reportUnconfined, err)
		} else {
			result <- forkExec(o)
		}
	}()
	return <-result
}

// members returns the keeper's descendants, which no process can stop being.
func (*keeper) members() []entry {
	children := listedChildren
	if self := os.Getpid(); !isFile(fmt.Sprintf("/proc/%d/task/%d/children", self, self)) {
		byParent := map[int][]entry{}
		for _, e := range table() {
			byParent[e.parent] = append(byParent[e.parent], e)
		}
		children = func(pid int) []entry { return byParent[pid] }
	}
	found := children(os.Getpid())
	for i := 0; i < len(found); i++ {
		found = append(found, children(found[i].pid)...)
	}
	return found
}

// listedChildren asks for a process's children, which is far cheaper than reading the whole table.
// Not every kernel is built with these lists.
func listedChildren(pid int) []entry {
	var found []entry
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		for child := range strings.FieldsSeq(proc("%d/task/%s/children", pid, thread.Name())) {
			if e, ok := inspect(int(number(child))); ok && e.parent == pid {
				found = append(found, e)
			}
		}
	}
	return found
}

// emptyWithin waits for the last of the tree to go, and reports whether it has.
func (k *keeper) emptyWithin(patience time.Duration) bool {
	return closedWithin(k.childless, patience)
}

// table returns every process.
func table() []entry {
	var all []entry
	files, _ := os.ReadDir("/proc")
	for _, file := range files {
		if e, ok := inspect(int(number(file.Name()))); ok {
			all = append(all, e)
		}
	}
	return all
}

// inspect returns the process that has an id now.
func inspect(pid int) (entry, bool) {
	stat := proc("%d/stat", pid)
	// The name comes before the fields, in brackets, and may hold anything.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	const state, parent, group, threads, start = 0, 1, 2, 17, 19
	if len(fields) <= start {
		return entry{}, false
	}
	return entry{
		identity: identity{pid, number(fields[start])},
		parent:   int(number(fields[parent])), group: int(number(fields[group])),
		zombie: fields[state] == "Z" && number(fields[threads]) <= 1,
	}, true
}

// resident returns the bytes of memory that the processes hold.
func resident(members []entry) int64 {
	var pages int64
	for _, member := range members {
		if fields := strings.Fields(proc("%d/statm", member.pid)); len(fields) > 1 {
			pages += number(fields[1])
		}
	}
	return pages * int64(os.Getpagesize())
}

// bootID names this boot. Containers share it but number their processes apart, which start times tell.
func bootID() string {
	return strings.TrimSpace(proc("sys/kernel/random/boot_id"))
}

// proc returns a file under /proc, or nothing if its process has gone.
func proc(format string, args ...any) string {
	text, _ := os.ReadFile("/proc/" + fmt.Sprintf(format, args...))
	return string(text)
}

// worked returns the CPU time of each process that is still there, with that of the children it has collected.
func worked(members []entry) map[int]time.Duration {
	const first, last, tick = 11, 14, 10 * time.Millisecond
	times := map[int]time.Duration{}
	for _, member := range members {
		stat := proc("%d/stat", member.pid)
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > last {
			for _, ticks := range fields[first : last+1] {
				times[member.pid] += time.Duration(number(ticks)) * tick
			}
		}
	}
	return times
}
