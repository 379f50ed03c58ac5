package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Messages from a job to its port.
const (
	jobEmpty       = 4
	jobMemoryLimit = 10
)

// Helper does nothing, since Windows needs no keeper.
func Helper() {}

// job holds a server's tree. The system kills it when the handle closes, as it does when the
// launcher dies, so there is never anything to sweep.
type job struct {
	server *exec.Cmd
	memory int64
	port   windows.Handle
	struck atomic.Bool
	empty  chan struct{}

	mutex  sync.Mutex
	handle windows.Handle
}

// launch starts the server suspended, so that it is in the job before it can have children.
func launch(spec Spec, program string, stdio [3]*os.File) (tree, error) {
	if spec.Sandbox != nil {
		return nil, noSandbox("Windows has no such sandbox")
	}
	server := &exec.Cmd{
		Path: program, Args: append([]string{program}, spec.Argv[1:]...), Dir: spec.Dir, Env: append([]string{}, spec.Env...),
		Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2],
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW},
	}
	if extension := strings.ToLower(filepath.Ext(program)); extension == ".cmd" || extension == ".bat" {
		line, err := batchLine(server.Args)
		if err != nil {
			return nil, err
		}
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, fmt.Errorf("cannot find cmd.exe: %w", err)
		}
		server.Path = filepath.Join(system, "cmd.exe")
		server.SysProcAttr.CmdLine = syscall.EscapeArg(server.Path) + " " + line
	}
	j := &job{server: server, memory: spec.Memory, empty: make(chan struct{})}
	if err := j.start(); err != nil {
		if server.Process != nil {
			_ = server.Process.Kill()
			_ = server.Wait()
		}
		j.close()
		return nil, fmt.Errorf("cannot run %s: %w", program, err)
	}
	go j.listen()
	return j, nil
}

// start makes the job, and runs the server in it.
func (j *job) start() (err error) {
	if j.handle, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	if j.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if j.memory > 0 {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		limits.JobMemoryLimit = uintptr(j.memory)
	}
	if err := setJob(j.handle, windows.JobObjectExtendedLimitInformation, &limits); err != nil {
		return err
	}
	if err := setJob(j.handle, windows.JobObjectAssociateCompletionPortInformation, &[2]windows.Handle{j.handle, j.port}); err != nil {
		return err
	}
	if err := j.server.Start(); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(j.server.Process.Pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(j.handle, process); err != nil {
		return err
	}
	// os/exec has closed the thread's handle, which ResumeThread would need.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// setJob sets one class of a job's information.
func setJob[T any](handle windows.Handle, class uint32, value *T) error {
	// The call takes an address as a number, so the value must not move.
	var pinner runtime.Pinner
	pinner.Pin(value)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(handle, class, uintptr(unsafe.Pointer(value)), uint32(unsafe.Sizeof(*value)))
	return err
}

// listen follows the job until it is empty. Windows only refuses memory past the limit, so the kill is done here.
func (j *job) listen() {
	defer close(j.empty)
	for {
		var message uint32
		var key, pid uintptr
		// A job puts a process id where the pointer would be, which the collector must not see as one.
		err := windows.GetQueuedCompletionStatus(j.port, &message, &key, (**windows.Overlapped)(unsafe.Pointer(&pid)), windows.INFINITE)
		if err != nil || message == jobEmpty {
			return
		}
		if message == jobMemoryLimit {
			j.struck.Store(true)
			j.kill()
		}
	}
}

// stop kills the tree after a while, since a program without a console cannot be asked to end.
func (j *job) stop() { time.AfterFunc(inputGrace+terminateGrace, j.kill) }

func (j *job) wait() error {
	err := j.server.Wait()
	j.kill()
	// Windows does not promise to deliver a job's messages.
	select {
	case <-j.empty:
	case <-time.After(terminateGrace):
	}
	j.close()
	switch {
	case j.struck.Load():
		return overLimit{limit: j.memory}
	case j.server.ProcessState == nil:
		return fmt.Errorf("was lost: %w", err)
	}
	return exited(j.server.ProcessState.ExitCode())
}

// kill kills every process in the job.
func (j *job) kill() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.handle != 0 {
		_ = windows.TerminateJobObject(j.handle, 1)
	}
}

// close gives up the job and its port.
func (j *job) close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	_ = windows.CloseHandle(j.handle)
	_ = windows.CloseHandle(j.port)
	j.handle = 0
}

func executable() (string, error) { return os.Executable() }

// detachments lists the ways to start a process apart, the best first. A client's job may forbid leaving it.
func detachments() []*syscall.SysProcAttr {
	const apart = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
	return []*syscall.SysProcAttr{{CreationFlags: apart | windows.CREATE_BREAKAWAY_FROM_JOB}, {CreationFlags: apart}}
}
