package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// executable names this program.
func executable() (string, error) { return os.Executable() }

// spawn starts the server from the keeper. A sandbox is part of its command already.
func spawn(o *orders) report { return forkExec(o) }

// members returns the server's group, and every descendant that an earlier look has seen. macOS
// has no subreapers, so a process that leaves the group and loses its parent between two looks is lost.
func (k *keeper) members() []entry {
	all, known := table(), slices.Clone(k.record.members)
	// A group's id is not reused while it has members, and the keeper ends soon after the server.
	for _, e := range all {
		if e.group == k.server.pid {
			known = append(known, e.identity)
		}
	}
	return family(all, known)
}

// emptyWithin waits for the last of the tree to go, and reports whether it has.
func (k *keeper) emptyWithin(patience time.Duration) bool {
	if len(k.members()) == 0 {
		return true
	}
	time.Sleep(patience)
	return false
}

// table returns every process.
func table() []entry {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]entry, len(rows))
	for i := range rows {
		all[i] = entryOf(&rows[i])
	}
	return all
}

// inspect returns the process that has an id now.
func inspect(pid int) (entry, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(row), true
}

// entryOf converts the kernel's row.
func entryOf(row *unix.KinfoProc) entry {
	const zombie = 5
	return entry{
		identity: identity{int(row.Proc.P_pid), row.Proc.P_starttime.Nano()},
		parent:   int(row.Eproc.Ppid), group: int(row.Eproc.Pgid), zombie: row.Proc.P_stat == zombie,
	}
}

// ps returns some columns of the processes. Without cgo, it is the supported way to ask.
func ps(columns string, members []entry) string {
	pids := make([]string, len(members))
	for i, member := range members {
		pids[i] = strconv.Itoa(member.pid)
	}
	// The keeper may collect ps before Output does, which gives an error but leaves the text whole.
	text, _ := exec.Command("/bin/ps", "-o", columns, "-p", strings.Join(pids, ",")).Output()
	return string(text)
}

// resident returns the bytes of memory that the processes hold.
func resident(members []entry) int64 {
	var kilobytes int64
	for field := range strings.FieldsSeq(ps("rss=", members)) {
		kilobytes += number(field)
	}
	return kilobytes << 10
}

// worked returns the CPU time of each process that is still there. ps writes it as 12:34.56, in minutes.
func worked(members []entry) map[int]time.Duration {
	times := map[int]time.Duration{}
	for line := range strings.Lines(ps("pid=,time=", members)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			if spent, err := time.ParseDuration(strings.Replace(fields[1], ":", "m", 1) + "s"); err == nil {
				times[int(number(fields[0]))] = spent
			}
		}
	}
	return times
}

// bootID names this boot.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
