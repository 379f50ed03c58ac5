package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/internal/fixture"
)

func init() {
	scriptCommands["fixtureurl"] = positive(cmdFixtureURL)
	scriptCommands["interruptat"] = cmdInterruptAt
	scriptCommands["serverended"] = positive(cmdServerEnded)
}

// cmdFixtureURL is `fixtureurl VARIABLE [modern|HEADER]`: it serves the fixture on loopback, and sets a variable to its origin.
func cmdFixtureURL(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1 || len(args) == 2, "fixtureurl VARIABLE [modern|HEADER]")
	option := strings.Join(args[1:], "")
	server := httptest.NewServer(fixture.New(fixture.Options{ModernOnly: option == "modern", RequireHeader: option}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}

// cmdInterruptAt is `interruptat FILE PATTERN ARG...`: it runs mcpform until FILE, or stdout, matches, and then
// interrupts it. `! interruptat` demands a failure.
func cmdInterruptAt(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) >= 3, "interruptat FILE PATTERN ARG...")
	stdout, err := os.Create(ts.MkAbs("stdout"))
	ts.Check(err)
	defer func() { _ = stdout.Close() }()
	cmd := exec.Command(filepath.Join(binDir, "mcpform"), args[2:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), stdout, ts.Stderr()
	for _, name := range []string{"HOME", "PATH", "TMPDIR", "GOCOVERDIR", "GORACE"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	pattern, matched := regexp.MustCompile(args[1]), false
	for end := time.Now().Add(time.Minute); !matched && time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		matched = pattern.Match(data)
	}
	ts.Check(cmd.Process.Signal(os.Interrupt))
	code := exitCode(ts, cmd.Wait())
	printed, err := os.ReadFile(stdout.Name())
	ts.Check(err)
	_, err = ts.Stdout().Write(printed)
	ts.Check(err)
	if !matched || code < 0 || (code != 0) != neg {
		ts.Fatalf("matched is %t, and the exit code %d", matched, code)
	}
}

// cmdServerEnded is `serverended FILE`: the fixture that kept this record is gone.
func cmdServerEnded(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1, "serverended FILE")
	var record struct{ PID int }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &record))
	if p, err := os.FindProcess(record.PID); record.PID == 0 || err == nil && p.Signal(syscall.Signal(0)) == nil {
		ts.Fatalf("process %d is still there", record.PID)
	}
}

func TestBinaryContentIsDescribed(t *testing.T) {
	var got strings.Builder
	p, _ := newPrinters()
	p.Reset(&got)
	p.toolResult([]byte(`{"content": [{"type": "image", "mimeType": "image/png", "data": "AAECAw=="}, {"type": "resource_link", "uri": "a:\u001b"},
		{"type": "resource", "resource": {"uri": "b:c", "blob": "AA=="}}, {"type": "new"}]}`))
	p.toolResult([]byte(`{"content": [], "structuredContent": 9007199254740993}`))
	const want = `[image: image/png, 4 bytes; --json has it in base64]
[link: a:\u001b]
[b:c: binary, 1 byte; --json has it in base64]
[content of type "new"; --json shows it]
9007199254740993
`
	if _ = p.Flush(); got.String() != want {
		t.Errorf("got\n%s", got.String())
	}
}
