package test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writeStep is a system call that is about to change a file of the home or the project.
type writeStep struct {
	call string
	// path is relative to the machine's root, and the same in every run.
	path string
}

func (s writeStep) String() string { return s.call + " " + s.path }

// writingCalls names the calls that change files. argument is the one that holds the path, or with 0 the descriptor.
var writingCalls = map[uint32]struct {
	name     string
	argument int
}{
	unix.SYS_OPENAT: {"open", 1}, unix.SYS_WRITE: {"write", 0}, unix.SYS_FSYNC: {"fsync", 0}, unix.SYS_FTRUNCATE: {"truncate", 0},
	unix.SYS_FCHMOD: {"chmod", 0}, unix.SYS_RENAMEAT: {"rename", 3}, unix.SYS_LINKAT: {"link", 3}, unix.SYS_MKDIRAT: {"mkdir", 1},
	unix.SYS_UNLINKAT: {"remove", 1}, unix.SYS_UTIMENSAT: {"touch", 1},
}

// notification and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	notification struct {
		id                 uint64
		thread, _, call, _ uint32
		_                  uint64
		args               [6]uint64
	}
	verdict struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// holdWrites makes the writing calls of this thread, and of what it starts, wait for a verdict on the descriptor.
func holdWrites() (int, error) {
	const load, equal, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	const thirdArgument = 32
	allow := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW}
	// Go wakes its own threads by writing 8 bytes, which must never wait.
	filter := []unix.SockFilter{{Code: load}, {Code: equal, K: unix.SYS_WRITE, Jf: 3}, {Code: load, K: thirdArgument}, {Code: equal, K: 8, Jf: 1}, allow}
	filter = append(filter, unix.SockFilter{Code: load}, unix.SockFilter{Code: equal, K: unix.SYS_OPENAT, Jf: 3}, unix.SockFilter{Code: load, K: thirdArgument},
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET, K: unix.O_ACCMODE | unix.O_CREAT, Jt: 1}, allow, unix.SockFilter{Code: load})
	for call := range writingCalls {
		filter = append(filter, unix.SockFilter{Code: equal, K: call, Jf: 1}, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// path returns the file that a held call is about.
func (n *notification) path() string {
	argument := writingCalls[n.call].argument
	opened, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[max(0, argument-1)])))
	if argument == 0 {
		return opened
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.thread))
	if err != nil {
		return ""
	}
	defer memory.Close()
	text := make([]byte, 1024)
	_, _ = memory.ReadAt(text, int64(n.args[argument])) // The path may end near the end of the memory.
	text, _, _ = bytes.Cut(text, []byte{0})
	if filepath.IsAbs(string(text)) {
		return string(text)
	}
	return filepath.Join(opened, string(text))
}

var varying = regexp.MustCompile(`\d{8}-\d{6}(-\d+)?|\d+$`)

// stepped runs the real mcpform to its end, and asks decide before each step that writes. The step fails with
// the error that it returns, or with 0 goes ahead. It uses seccomp, which sees all threads in one order.
func (p *project) stepped(t *testing.T, decide func(*process, writeStep) syscall.Errno, args ...string) *process {
	t.Helper()
	program, err := binary()
	must(t, err)
	var listener int
	held, started := make(chan error), make(chan *process, 1)
	go func() {
		defer close(started)
		runtime.LockOSThread() // It stays locked, so the thread and its filter end with the goroutine.
		var err error
		listener, err = holdWrites()
		if held <- err; err == nil {
			started <- p.start(program, args...)
		}
	}()
	if err := <-held; err != nil {
		unavailable(t, "needs seccomp's notifications, as in Linux 5.19: "+err.Error())
	}
	defer func() { _ = unix.Close(listener) }()
	var run *process
	await := func() {
		if run = <-started; run == nil {
			t.FailNow()
		}
	}
	for run == nil || run.running() {
		if run == nil && (len(started) > 0 || t.Failed()) {
			await()
		}
		var n notification
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, 5); ready[0].Revents&unix.POLLHUP != 0 {
			break
		} else if ready[0].Revents == 0 || !ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			continue
		}
		v := verdict{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if path, ours := strings.CutPrefix(n.path(), p.root+"/"); ours && !strings.HasPrefix(path, "tmp/") {
			if run == nil {
				await()
			}
			if errno := decide(run, writeStep{writingCalls[n.call].name, varying.ReplaceAllString(path, "N")}); errno != 0 {
				v.errno, v.flags = -int32(errno), 0
			}
		}
		ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&v)) // It fails if the caller has been killed.
	}
	if run == nil {
		await()
	}
	run.wait()
	return run
}

func ioctl(fd int, request uintptr, value unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(value))
	return errno == 0
}
