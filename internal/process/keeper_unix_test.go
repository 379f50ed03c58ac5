//go:build linux || darwin

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func init() {
	// A parent prints its id, has a stubborn child print its own, and then stays or goes.
	parts["parent"] = func(args []string) {
		fmt.Println(os.Getpid())
		argv := server("stubborn")
		child := exec.Command(argv[0], argv[1:]...)
		child.Stdout = os.Stdout
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: runtime.GOOS == "linux"}
		_ = child.Start()
		_, _ = io.Copy(io.Discard, os.Stdin)
		if len(args) > 0 {
			time.Sleep(time.Minute)
		}
	}
	parts["launcher"] = func(args []string) {
		p, _ := Start(Spec{Argv: server("parent", "stay"), State: args[0]})
		_, _ = io.Copy(os.Stdout, p.Stdout)
	}
	parts["polite"] = func([]string) {
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		fmt.Println("ready")
		fmt.Println(<-asked)
	}
}

// readTree returns the processes that a parent and its child announce.
func readTree(t *testing.T, from *bufio.Reader) (parent, child entry) {
	t.Helper()
	for _, e := range []*entry{&parent, &child} {
		line, _ := from.ReadString('\n')
		var ok bool
		if *e, ok = inspect(int(number(strings.TrimSpace(line)))); !ok {
			t.Fatalf("no process %q", line)
		}
	}
	return parent, child
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

// startLauncher runs a launcher in a group of its own, and waits for its whole tree to be on record.
func startLauncher(t *testing.T, state string) (launcher *exec.Cmd, parent, child entry) {
	t.Helper()
	argv := server("launcher", state)
	launcher = exec.Command(argv[0], argv[1:]...)
	launcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, _ := launcher.StdoutPipe()
	if err := launcher.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = launcher.Process.Kill()
		_ = launcher.Wait()
	})
	parent, child = readTree(t, bufio.NewReader(stdout))
	awaitRecord(t, state, parent)
	return launcher, parent, child
}

func awaitRecord(t *testing.T, state string, parent entry) {
	t.Helper()
	eventually(t, "the tree was recorded", func() bool {
		r, _ := readRecord(recordPath(filepath.Join(state, "running"), parent.identity))
		return len(r.members) == 2
	})
}

func TestStopAsksBeforeItKills(t *testing.T) {
	t.Parallel()
	p, stdout := start(t, Spec{Argv: server("polite")})
	_, _ = stdout.ReadString('\n')
	p.Stop()
	if rest, _ := io.ReadAll(stdout); string(rest) != "terminated\n" || p.Wait() != nil {
		t.Errorf("got %q, %v", rest, p.Wait())
	}
}

func TestLeftoversGoWithTheServer(t *testing.T) {
	t.Parallel()
	p, stdout := start(t, Spec{Argv: server("parent")})
	_, child := readTree(t, stdout)
	p.Stdin.Close()
	if _, err := io.ReadAll(stdout); err != nil || p.Wait() != nil || child.alive() {
		t.Errorf("read: %v, wait: %v, child alive: %v", err, p.Wait(), child.alive())
	}
}

func TestTreeDiesWithTheLaunchersGroup(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	launcher, parent, child := startLauncher(t, state)
	keeper, _ := inspect(parent.parent)
	_ = syscall.Kill(-launcher.Process.Pid, syscall.SIGKILL)
	eventually(t, "the tree ended", func() bool { return !parent.alive() && !child.alive() && !keeper.alive() })
	if left, _ := os.ReadDir(filepath.Join(state, "running")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestTreeDiesWithItsKeeper(t *testing.T) {
	t.Parallel()
	p, stdout := start(t, Spec{Argv: server("parent", "stay")})
	parent, child := readTree(t, stdout)
	_ = syscall.Kill(parent.parent, syscall.SIGKILL)
	wantError(t, p.Wait(), "keeper")
	if parent.alive() || child.alive() {
		t.Error("the tree is alive")
	}
}

func TestNextStartSweeps(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	launcher, parent, child := startLauncher(t, state)
	keeper, _ := inspect(parent.parent)
	sweep(filepath.Join(state, "running"), t.Errorf)
	_ = syscall.Kill(keeper.pid, syscall.SIGSTOP)
	_ = launcher.Process.Kill()
	_ = launcher.Wait()
	_ = syscall.Kill(keeper.pid, syscall.SIGKILL)
	eventually(t, "the keeper ended", func() bool { return !keeper.alive() })
	if !parent.alive() || !child.alive() {
		t.Fatal("there is nothing to sweep")
	}
	start(t, Spec{Argv: server("echo"), State: state})
	eventually(t, "the tree was swept", func() bool {
		return !parent.alive() && !child.alive() && !isFile(recordPath(filepath.Join(state, "running"), parent.identity))
	})
}

func TestSweepSparesStrangers(t *testing.T) {
	t.Parallel()
	_, stdout := start(t, Spec{Argv: server("parent")})
	stranger, _ := readTree(t, stdout)
	folder, precious, temp := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), tempPrefix+"a b")
	_ = os.Mkdir(temp, 0o700)
	for name, r := range map[string]record{
		"reused id":    {boot: bootID(), temp: precious, members: []identity{{stranger.pid, stranger.start - 1}}},
		"earlier boot": {boot: "earlier", temp: temp, members: []identity{stranger.identity}},
	} {
		if err := r.write(filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	sweep(folder, t.Errorf)
	if left, _ := os.ReadDir(folder); !stranger.alive() || len(left) > 0 || !isFolder(precious) || isFolder(temp) {
		t.Errorf("alive: %v, records: %v, other folder: %v, temp: %v", stranger.alive(), left, isFolder(precious), isFolder(temp))
	}
}

func TestSecretsStayOutOfArgumentsAndFiles(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	_, stdout := start(t, Spec{Argv: server("parent"), Env: []string{"KEY=hush-hush"}, State: state})
	parent, _ := readTree(t, stdout)
	awaitRecord(t, state, parent)
	text := head(recordPath(filepath.Join(state, "running"), parent.identity), 1<<20)
	if runtime.GOOS == "linux" {
		for _, pid := range []int{parent.pid, parent.parent} {
			text += head(fmt.Sprintf("/proc/%d/cmdline", pid), 1<<20)
		}
	}
	if strings.Contains(text, "hush") {
		t.Errorf("found it in %q", text)
	}
}

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesThatCannotRun(t *testing.T) {
	dir := t.TempDir()
	for want, text := range map[string]string{
		`"/absent/sh" was not found`: "#!/absent/sh\n",
		"install Node.js":            "#!/usr/bin/env node\n",
		"Windows line endings":       "#!/bin/sh\r\n",
		"not a program for this":     "echo\n",
	} {
		write(t, dir+"/tool", text, 0o700)
		_, err := Start(Spec{Argv: []string{"./tool"}, Dir: dir, Env: []string{"PATH=" + dir}})
		wantError(t, err, want)
	}
	write(t, dir+"/plain", "#!/bin/sh\n", 0o600)
	_, err := Find("plain", []string{"PATH=" + dir}, "")
	wantError(t, err, "chmod +x")
	_, err = Find(dir, nil, "")
	wantError(t, err, "is a folder")
	_, err = Find("tool", []string{"PATH=:"}, dir)
	wantError(t, err, "not found on PATH")

	want := write(t, dir+"/bin/plain", "#!/bin/sh\n", 0o700)
	if got, err := Find("plain", []string{"PATH=" + dir + ":bin"}, dir); got != want {
		t.Errorf("got %q, %v", got, err)
	}
}
