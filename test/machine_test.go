package test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpform/mcpform/internal/fixture"
)

// patience ends a test that hangs. It says nothing about speed.
const patience = 90 * time.Second

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Cleanup(func())
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T any](t tester, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func waitFor(t tester, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// machine is one user's scratch home, and the whole environment of the programs that run there.
type machine struct {
	t          tester
	root, home string
	env        map[string]string
}

func newMachine(t tester) *machine {
	t.Helper()
	// The path of testing's own folder is too long for a socket.
	root, err := os.MkdirTemp("", "mf")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	home, temp := filepath.Join(root, "home"), filepath.Join(root, "tmp")
	must(t, os.Mkdir(home, 0o755))
	must(t, os.Mkdir(temp, 0o755))
	return &machine{t, root, home, map[string]string{
		"PATH": os.Getenv("PATH"), "SYSTEMROOT": os.Getenv("SYSTEMROOT"), "HOME": home, "USERPROFILE": home,
		"XDG_STATE_HOME": filepath.Join(home, "state"), "MCPFORM_KEYRING": "off", "TMPDIR": temp, "TEMP": temp, "TMP": temp,
		"MCPFORM_PROVIDER_TIMEOUT": patience.String(), "MCPFORM_CATALOG": filepath.Join(home, "catalog.yaml"), "GIT_CONFIG_NOSYSTEM": "1",
		"GOCOVERDIR":      fixture.CoverDir(),
		"GIT_AUTHOR_NAME": "Dev", "GIT_AUTHOR_EMAIL": "dev@example.com", "GIT_COMMITTER_NAME": "Dev", "GIT_COMMITTER_EMAIL": "dev@example.com",
	}}
}

// state returns the path of one of mcpform's private files.
func (m *machine) state(name string) string {
	return filepath.Join(m.env["XDG_STATE_HOME"], "mcpform", name)
}

// project is a folder on a machine, in which programs are run.
type project struct {
	*machine
	dir string
}

// newProject makes an empty git repository.
func (m *machine) newProject(name string) *project {
	m.t.Helper()
	p := &project{m, filepath.Join(m.root, name)}
	must(m.t, os.MkdirAll(p.dir, 0o755))
	p.git("init", "-q", "-b", "main")
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

// process is a program that a test has started. Its output and code are set once it has ended.
type process struct {
	t              tester
	cmd            *exec.Cmd
	ended          chan struct{}
	stdout, stderr bytes.Buffer
}

// command prepares a program to run in the project, with the machine's environment alone.
func (p *project) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = p.dir, time.Second
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// start starts a program, which is killed at the end of the test if it is still there.
func (p *project) start(program string, args ...string) *process {
	p.t.Helper()
	r := &process{t: p.t, cmd: p.command(program, args...), ended: make(chan struct{})}
	r.cmd.Stdout, r.cmd.Stderr = &r.stdout, &r.stderr
	must(p.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // The exit code says enough.
		close(r.ended)
	}()
	p.t.Cleanup(r.kill)
	return r
}

func (r *process) running() bool {
	select {
	case <-r.ended:
		return false
	default:
		return true
	}
}

func (r *process) kill() {
	_ = r.cmd.Process.Kill()
	<-r.ended
}

// wait returns the exit code.
func (r *process) wait() int {
	<-r.ended
	return r.cmd.ProcessState.ExitCode()
}

// exits waits, requires an exit code, and returns the standard output.
func (r *process) exits(want int) string {
	r.t.Helper()
	if got := r.wait(); got != want {
		r.t.Fatalf("%s: exit code %d, want %d\n%s%s", r.cmd, got, want, &r.stdout, &r.stderr)
	}
	return r.stdout.String()
}

// fails requires exit code 1, and an error with each of the phrases.
func (r *process) fails(phrases ...string) {
	r.t.Helper()
	r.exits(1)
	contains(r.t, r.stderr.String(), phrases...)
}

func contains(t tester, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("no %q in:\n%s", phrase, text)
		}
	}
}

func lacks(t tester, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Fatalf("%q in:\n%s", phrase, text)
		}
	}
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	return p.start("git", args...).exits(0)
}

func (p *project) mcpform(args ...string) *process {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	return p.start(program, args...)
}

// apply applies the configuration, and requires that the next plan is empty.
func (p *project) apply(flags ...string) {
	p.t.Helper()
	p.mcpform(append([]string{"apply", "-y"}, flags...)...).exits(0)
	p.settled()
}

func (p *project) settled() {
	p.t.Helper()
	p.mcpform("plan", "--detailed-exitcode").exits(0)
}

// read returns a file's content, or "" if it is missing.
func read(t tester, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if !os.IsNotExist(err) {
		must(t, err)
	}
	return string(data)
}

func write(t tester, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// replace edits a file as a person would.
func replace(t tester, path, old, with string) {
	t.Helper()
	content := read(t, path)
	contains(t, content, old)
	write(t, path, strings.Replace(content, old, with, 1))
}

// readJSON returns a file's object, which is empty if the file is missing.
func readJSON(t tester, path string) map[string]any {
	t.Helper()
	object := map[string]any{}
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return object
	}
	must(t, err)
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatalf("%s does not parse: %v\n%.2000s", path, err, data)
	}
	return object
}

// editJSON rewrites a file after change has seen the object at a path of keys.
func editJSON(t tester, path string, keys []string, change func(map[string]any)) {
	t.Helper()
	root := readJSON(t, path)
	change(descend(root, keys))
	data, err := json.MarshalIndent(root, "", "  ")
	must(t, err)
	write(t, path, string(data)+"\n")
}

// descend returns the object at a path of keys, and makes those that are missing.
func descend(object map[string]any, keys []string) map[string]any {
	for _, key := range keys {
		if object[key] == nil {
			object[key] = map[string]any{}
		}
		object = object[key].(map[string]any)
	}
	return object
}

// files returns the mode and content of all that is in the home and the project, but for git's own.
func (p *project) files() map[string]string {
	p.t.Helper()
	files := map[string]string{}
	for _, root := range []string{p.home, p.dir} {
		must(p.t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && entry.Name() == ".git" {
				return filepath.SkipDir
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			if files[path] = fmt.Sprintln(info.Mode()); info.Mode().IsRegular() {
				files[path] += read(p.t, path)
			}
			return nil
		}))
	}
	return files
}
