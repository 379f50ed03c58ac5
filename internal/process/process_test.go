package process

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// serverArgument makes the test binary play the part named by the next argument.
const serverArgument = "__server"

// parts holds the parts that only some systems have.
var parts = map[string]func(args []string){}

func TestMain(m *testing.M) {
	Helper()
	if len(os.Args) > 2 && os.Args[1] == serverArgument {
		args := os.Args[2:]
		// As an interpreter, the binary is given the script's path first.
		if filepath.IsAbs(args[0]) {
			args = args[1:]
		}
		play(args[0], args[1:])
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

func play(part string, args []string) {
	switch part {
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "show":
		dir, _ := os.Getwd()
		fmt.Printf("%q %q %q\n", args, os.Getenv("VALUE"), os.Getenv("UNPASSED"))
		fmt.Println(dir)
	case "fail":
		fmt.Fprint(os.Stderr, "last words")
		syscall.Exit(3)
	case "flood":
		_, _ = os.Stderr.Write(make([]byte, 8<<20))
		fmt.Println("done")
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	case "hog":
		held := bytes.Repeat([]byte{1}, 80<<20)
		time.Sleep(time.Minute)
		fmt.Println(held[len(held)-1])
	case "hogs":
		for range 3 {
			argv := server("hog")
			_ = exec.Command(argv[0], argv[1:]...).Start()
		}
		time.Sleep(time.Minute)
	default:
		parts[part](args)
	}
}

func server(args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, serverArgument}, args...)
}

func start(t *testing.T, spec Spec) (*Process, *bufio.Reader) {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p, bufio.NewReader(p.Stdout)
}

// outputOf runs a server to its end, which must be a good one.
func outputOf(t *testing.T, spec Spec) string {
	t.Helper()
	var stderr bytes.Buffer
	if spec.Stderr == nil {
		spec.Stderr = &stderr
	}
	p, stdout := start(t, spec)
	text, _ := io.ReadAll(stdout)
	if err := p.Wait(); err != nil {
		t.Fatalf("the server %v: %s", err, &stderr)
	}
	return string(text)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func TestStopClosesInputFirst(t *testing.T) {
	p, stdout := start(t, Spec{Argv: server("echo")})
	fmt.Fprintln(p.Stdin, "one")
	if line, _ := stdout.ReadString('\n'); line != "one\n" {
		t.Fatalf("got %q", line)
	}
	fmt.Fprintln(p.Stdin, "two")
	p.Stop()
	p.Stop()
	time.Sleep(lastWords + 50*time.Millisecond)
	if rest, err := io.ReadAll(stdout); string(rest) != "two\n" || err != nil || p.Wait() != nil {
		t.Errorf("got %q, %v, %v", rest, err, p.Wait())
	}
}

func TestServerGetsItsSpec(t *testing.T) {
	t.Setenv("UNPASSED", "leak")
	dir := t.TempDir()
	text := outputOf(t, Spec{Argv: server("show", "", "a b\n"), Env: []string{"VALUE=old", "VALUE=é=\n"}, Dir: dir})
	first, second, _ := strings.Cut(strings.TrimSpace(text), "\n")
	want, _ := os.Stat(dir)
	got, _ := os.Stat(second)
	if first != `["" "a b\n"] "é=\n" ""` || !os.SameFile(got, want) {
		t.Errorf("got %s", text)
	}
}

func TestExitCodeAndLastWords(t *testing.T) {
	var stderr bytes.Buffer
	p, _ := start(t, Spec{Argv: server("fail"), Stderr: &stderr})
	wantError(t, p.Wait(), "exited with code 3")
	if stderr.String() != "last words" {
		t.Errorf("got %q", &stderr)
	}
}

func TestFloodNeverBlocks(t *testing.T) {
	t.Parallel()
	var whole bytes.Buffer
	reader, stalled := io.Pipe()
	defer reader.Close()
	for _, stderr := range []io.Writer{&whole, stalled, (*os.File)(nil)} {
		if text := outputOf(t, Spec{Argv: server("flood"), Stderr: stderr}); text != "done\n" {
			t.Errorf("got %q", text)
		}
	}
	if whole.Len() != 8<<20 {
		t.Errorf("copied %d bytes", whole.Len())
	}
}

func TestStopKillsWhatWillNotEnd(t *testing.T) {
	t.Parallel()
	p, stdout := start(t, Spec{Argv: server("stubborn")})
	_, _ = stdout.ReadString('\n')
	p.Stop()
	if _, err := stdout.ReadByte(); err != io.EOF || p.Wait() == nil {
		t.Errorf("got %v, %v", err, p.Wait())
	}
}

func TestMemoryCountsTheWholeTree(t *testing.T) {
	var log string
	p, _ := start(t, Spec{Argv: server("hogs"), Memory: 200 << 20, Log: func(format string, args ...any) { log = fmt.Sprintf(format, args...) }})
	wantError(t, p.Wait(), "its limit of 200 MB")
	if !strings.HasPrefix(log, "the server was killed: it ") {
		t.Errorf("logged %q", log)
	}
}

func TestBadSpecs(t *testing.T) {
	for want, spec := range map[string]Spec{
		"no command":          {},
		"argument holds":      {Argv: server("\x00")},
		`"KEY" holds a NUL`:   {Argv: server("echo"), Env: []string{"KEY=a\x00b"}},
		"the working folder":  {Argv: server("echo"), Dir: t.TempDir() + "/absent"},
		"install Node.js":     {Argv: []string{"npx"}, Env: []string{"PATH=" + t.TempDir()}},
		"install uv":          {Argv: []string{"uvx"}, Env: []string{"PATH=" + t.TempDir()}},
		"install Python":      {Argv: []string{"python3.12"}, Env: []string{"PATH=" + t.TempDir()}},
		"its arguments":       {Argv: []string{"tool --flag"}},
		"install it, or give": {Argv: []string{"./absent"}},
	} {
		_, err := Start(spec)
		wantError(t, err, want)
	}
}

func TestBatchLine(t *testing.T) {
	got, _ := batchLine([]string{`C:\a b\npx.cmd`, "-y", "@a/b@1", "", "a&b", `a\"b`, `c:\d\`, "%PATH%"})
	want := `/d /e:on /v:off /s /c ""C:\a b\npx.cmd" -y @a/b@1 "" "a&b" "a\\""b" "c:\d\\" "%%cd:~,%PATH%%cd:~,%""`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	_, err := batchLine([]string{"npx.cmd", "a\nb"})
	wantError(t, err, "line break")
}
