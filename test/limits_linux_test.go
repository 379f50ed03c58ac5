package test

import (
	"fmt"
	"go/constant"
	gotoken "go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A limit is the case of a row of docs/limits.md, from which it gets its figure.
type limit struct {
	what string
	// heavy ones run only with -long.
	heavy bool
	// memory is the most that one run of mcpform may hold, in MB, and cpu the seconds that it may use. Zero is the usual cap.
	memory, cpu int
	try         func(e *edge, n int)
}

const (
	usualMemory, usualCPU = 150, 20
	// A refusal gets half the CPU time.
	refusalShare = 2
)

func TestFaultLimit(t *testing.T) {
	stated := statedLimits(t)
	var tried []string
	for _, l := range slices.Concat(configurationLimits, fileLimits, secretLimits, catalogLimits, serverLimits, proxyLimits, recordingLimits, consoleLimits) {
		tried = append(tried, l.what)
		if figure, found := stated[l.what]; found && (*long || !l.heavy) {
			t.Run(l.what, func(t *testing.T) {
				if !l.heavy {
					t.Parallel()
				}
				e := &edge{project: newMachine(t).newProject("shop"), figure: figure, memory: max(l.memory, usualMemory), cpu: max(l.cpu, usualCPU)}
				e.env["DOCKER_HOST"] = "unix://" + filepath.Join(e.root, "no-engine")
				l.try(e, figure.value)
			})
		}
	}
	same(t, "the rows of docs/limits.md, and the cases", slices.Sorted(maps.Keys(stated)), slices.Sorted(slices.Values(tried)))
}

// A figure is a limit as the docs state it.
type figure struct {
	value int
	text  string
	// named matches a message that names it.
	named *regexp.Regexp
}

func statedLimits(t tester) map[string]figure {
	units := map[string]int{"": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 1 << 10, "MiB": 1 << 20}
	stated := map[string]figure{}
	for _, row := range regexp.MustCompile(`(?m)^\| (.+?) \| (.*?) ?\|`).FindAllStringSubmatch(read(t, "../docs/limits.md"), -1)[2:] {
		if strings.HasPrefix(row[1], "**") {
			continue
		}
		parts := regexp.MustCompile(`^([\d,]+)(?: (\wi?B))?`).FindStringSubmatch(row[2])
		if _, twice := stated[row[1]]; parts == nil || twice {
			t.Fatalf("the row %q has no figure, or is there twice", row[1])
		}
		name := strings.TrimSpace(strings.ReplaceAll(parts[1], ",", ",?") + " " + strings.ReplaceAll(parts[2], "i", "i?"))
		stated[row[1]] = figure{number(t, parts[1]) * units[parts[2]], row[2], regexp.MustCompile(`\b` + name + `\b`)}
	}
	return stated
}

func number(t tester, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	must(t, err)
	return n
}

// constants is the case of a buffer whose edge depends on timing, or lies in a screen. Each place is a file and a name in it.
func constants(places ...string) func(*edge, int) {
	return func(e *edge, n int) {
		for _, place := range places {
			file, name, _ := strings.Cut(place, " ")
			found := regexp.MustCompile(`\b` + name + `(?: +=|,) ([\d_]+(?: ?<< ?\d+)?)`).FindStringSubmatch(read(e.t, "../"+file))
			if found == nil {
				e.t.Fatalf("%s has no %s", file, name)
			}
			value, err := types.Eval(gotoken.NewFileSet(), nil, gotoken.NoPos, found[1])
			must(e.t, err)
			got, _ := constant.Int64Val(value.Value)
			same(e.t, place, n, int(got))
		}
	}
}

// An edge is a project in which mcpform runs under caps.
type edge struct {
	*project
	figure      figure
	memory, cpu int
	// input is the standard input of the next run.
	input io.Reader
}

// capped watches a run of mcpform, and kills it at a cap. The result waits for its end, and judges it.
// The peak is read from /proc, since a child's rusage starts at its parent's peak.
func (e *edge) capped(r *process) (judge func(share int)) {
	peak, done := 0, make(chan struct{})
	go func() {
		defer close(done)
		for pid := r.cmd.Process.Pid; r.running(); time.Sleep(2 * time.Millisecond) {
			memory, cpu := usageOf(pid)
			if peak = max(peak, memory); peak > e.memory || cpu > e.cpu {
				r.kill()
			}
		}
	}()
	return func(share int) {
		e.t.Helper()
		<-done
		cpu := (r.cmd.ProcessState.UserTime() + r.cmd.ProcessState.SystemTime()).Seconds()
		figures := fmt.Sprintf("%.40s: %d MB, %.1f s of CPU", strings.Join(r.cmd.Args[1:], " "), peak, cpu)
		if peak > e.memory || cpu > float64(e.cpu/share) {
			e.t.Fatalf("%s; the caps are %d MB and %d s", figures, e.memory, e.cpu/share)
		} else if peak > usualMemory/2 || cpu > 1 {
			e.t.Logf("%s", figures)
		}
	}
}

// usageOf returns the peak of a process's memory in MB, and its seconds of CPU. Both are 0 once it has ended.
func usageOf(pid int) (memory, cpu int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &memory)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		cpu = (user + system) / 100
	}
	return memory * 1024 / 1e6, cpu
}

// serving puts a process under the caps until the test ends.
func (e *edge) serving(r *process) {
	judge := e.capped(r)
	e.t.Cleanup(func() { r.kill(); judge(1) })
}

// run runs mcpform to its end. A busy machine may take long over a heavy case, so it has more than the usual patience.
func (e *edge) run(share int, args ...string) *process {
	e.t.Helper()
	program, err := binary()
	must(e.t, err)
	r := &process{t: e.t, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	r.cmd.Dir, r.cmd.Env, r.cmd.WaitDelay = e.dir, e.command(program).Env, time.Second
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr, e.input = e.input, &r.stdout, &r.stderr, nil
	must(e.t, r.cmd.Start())
	defer time.AfterFunc(10*patience, r.kill).Stop()
	go func() {
		_ = r.cmd.Wait() // The exit code says enough.
		close(r.ended)
	}()
	e.capped(r)(share)
	return r
}

func (e *edge) works(args ...string) string {
	e.t.Helper()
	r := e.run(1, args...)
	if r.wait() != 0 {
		e.t.Fatalf("%.200s: exit code %d\n%.1000s%.1000s", r.cmd, r.wait(), &r.stdout, &r.stderr)
	}
	return r.stdout.String()
}

// refuses requires an error that names the limit, and that every file is as it was.
func (e *edge) refuses(args ...string) {
	e.t.Helper()
	before := e.stamps()
	r := e.run(refusalShare, args...)
	if r.wait() != 1 {
		e.t.Fatalf("%.200s: exit code %d, want 1\n%.1000s%.1000s", r.cmd, r.wait(), &r.stdout, &r.stderr)
	}
	e.names(r.stderr.String() + r.stdout.String())
	same(e.t, "the files after a refusal", before, e.stamps())
}

func (e *edge) names(message string) {
	e.t.Helper()
	if !e.figure.named.MatchString(message) || len(message) > 5000 {
		e.t.Fatalf("this is long, or does not name the limit of %s: %.2000s", e.figure.text, message)
	}
}

// both runs a command on what prepare makes: at the limit, and one past it.
func (e *edge) both(n int, prepare func(n int), args ...string) {
	e.t.Helper()
	prepare(n)
	e.works(args...)
	prepare(n + 1)
	e.refuses(args...)
}

// stamps returns the size and time of each file that holds something, but for logs and caches.
func (e *edge) stamps() map[string]string {
	stamps := map[string]string{}
	must(e.t, filepath.WalkDir(e.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() && slices.Contains([]string{".git", ".cache", "logs", "tmp"}, entry.Name()) {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			stamps[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	}))
	return stamps
}

func (e *edge) write(name, content string) { write(e.t, e.path(name), content) }

func (e *edge) configure(format string, args ...any) {
	e.write("mcpform.hcl", fmt.Sprintf(format, args...))
}

// padded returns a text of a size, with x in place of the one … that it has.
func padded(text string, size int) string {
	return strings.Replace(text, "…", strings.Repeat("x", size-len(text)+len("…")), 1)
}

// numbered repeats a text, with a number from 1 up in place of each #.
func numbered(text string, count int) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i+1)))
	}
	return b.String()
}

func nested(open, middle, shut string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(shut, depth)
}

// endless is an input that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }
