package main

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// cmdTerminal is `terminal ANSWER ARG...`: it runs mcpform on a pseudo-terminal and types the line ANSWER, in which \n starts another.
// The answer ^C is Ctrl-C, pressed once at the first question. All that the terminal shows becomes stdout. `! terminal` demands a failure.
func cmdTerminal(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) >= 2, "terminal ANSWER ARG...")
	cmd := exec.Command(filepath.Join(binDir, "mcpform"), args[1:]...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{"TERM=xterm-256color"}
	for _, name := range []string{"HOME", "PATH", "TMPDIR", "NO_COLOR", "MCPFORM_KEYRING", "MCPFORM_CATALOG", "DOCKER_HOST", "GOCOVERDIR", "GORACE"} {
		if value := ts.Getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	tty, err := pty.Start(cmd)
	ts.Check(err)
	defer func() { _ = tty.Close() }()
	keys, shown, asked := strings.ReplaceAll(args[0], `\n`, "\n")+"\n", bufio.NewReader(tty), ""
	for args[0] == "^C" && !strings.HasSuffix(asked, "[y/N]") {
		more, err := shown.ReadString(']')
		ts.Check(err)
		keys, asked = "\x03", asked+more
	}
	_, err = io.WriteString(tty, keys)
	ts.Check(err)
	screen, _ := io.ReadAll(io.MultiReader(strings.NewReader(asked), shown)) // Linux reports the end of a terminal as an error.
	_, err = io.WriteString(ts.Stdout(), strings.ReplaceAll(string(screen), "\r\n", "\n"))
	ts.Check(err)
	if code := exitCode(ts, cmd.Wait()); (code != 0) != neg {
		ts.Fatalf("unexpected exit code %d", code)
	}
}
