package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/internal/fixture"
)

// TestScript runs the end-to-end scripts in testdata/script; `-run TestScript/NAME` picks one.
//
// A script starts in $WORK/project, a git checkout with no commits. HOME is $WORK/home, and PATH holds
// $WORK/bin, mcpform, git and the system's tools. Names of the archive's files are relative to $WORK. $SAMPLES and $EXAMPLES
// are this repository's testdata/samples and examples.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join("testdata", "script"),
		Setup:              setupScript,
		Cmds:               scriptCommands,
		Condition:          scriptCondition,
		RequireUniqueNames: true,
	})
}

// scriptCommands adds to testscript's own commands. Each function documents its usage.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"apply":         cmdApply,
	"exits":         cmdExits,
	"discreet":      positive(cmdDiscreet),
	"commit":        positive(cmdCommit),
	"gobuild":       positive(cmdGoBuild),
	"installfaulty": positive(cmdInstallFaulty),
	"repeat":        positive(cmdRepeat),
	"terminal":      cmdTerminal,
	"json":          cmdJSON,
	"jsonenv":       positive(cmdJSONEnv),
	"conforms":      cmdConforms,
	"put":           positive(cmdPut),
	"replace":       positive(cmdReplace),
	"generate":      positive(cmdGenerate),
	"reencode":      positive(cmdReencode),
	"resize":        positive(cmdResize),
	"mode":          positive(cmdMode),
	"islink":        positive(cmdIsLink),
	"snapshot":      positive(cmdSnapshot),
	"unchanged":     positive(cmdUnchanged),
}

const gitConfig = `[user]
	name = Dev
	email = dev@example.test
[init]
	defaultBranch = main
[protocol "file"]
	allow = always
[maintenance]
	auto = false
`

func setupScript(env *testscript.Env) error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	work := env.WorkDir
	home, bin := filepath.Join(work, "home"), filepath.Join(work, "bin")
	env.Cd = filepath.Join(work, "project")
	for _, dir := range []string{home, bin, env.Cd} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(work, ".gitconfig"), []byte(gitConfig), 0o644); err != nil {
		return err
	}
	env.Setenv("HOME", home)
	env.Setenv("NATIVE", work)
	env.Setenv("MCPFORM_KEYRING", "off")
	env.Setenv("GOCOVERDIR", fixture.CoverDir())
	env.Setenv("GORACE", "atexit_sleep_ms=0") // Or each run would wait a second at its end.
	env.Setenv("MCPFORM_CATALOG", filepath.Join(work, "catalog.yaml"))
	env.Setenv("USERPROFILE", home)
	env.Setenv("DOCKER_HOST", "unix:///nonexistent/docker.sock")
	env.Setenv("PATH", strings.Join([]string{bin, binDir, filepath.Dir(git), "/usr/bin", "/bin"}, string(os.PathListSeparator)))
	env.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(work, ".gitconfig"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("SAMPLES", filepath.Join(repoRoot, "testdata", "samples"))
	env.Setenv("EXAMPLES", filepath.Join(repoRoot, "examples"))
	// The providers' socket lives here, and a path under $WORK can be too long for a socket's name.
	tmp, err := os.MkdirTemp("", "mf")
	if err != nil {
		return err
	}
	env.Defer(func() { _ = os.RemoveAll(tmp) })
	env.Setenv("TMPDIR", tmp)
	if onWindows {
		setupWindows(env)
	}
	env.Values[snapshotKey{}] = map[string]string{}

	cmd := exec.Command(git, "init", "--quiet", "--template=")
	cmd.Dir, cmd.Env = env.Cd, env.Vars
	return cmd.Run()
}

// positive adapts a command that has no negated form.
func positive(cmd func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		cmd(ts, args)
	}
}

func usage(ts *testscript.TestScript, ok bool, text string) {
	if !ok {
		ts.Fatalf("usage: %s", text)
	}
}

// exitCode turns the error of a finished program into its exit code.
func exitCode(ts *testscript.TestScript, err error) int {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// aside runs mcpform and leaves the script's stdout and stderr as they were. Call it once in a command.
func aside(ts *testscript.TestScript, args ...string) (stdout, stderr string, code int) {
	earlierOut, earlierErr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	code = exitCode(ts, ts.Exec("mcpform", args...))
	stdout, stderr = ts.ReadFile("stdout"), ts.ReadFile("stderr")
	_, err := io.WriteString(ts.Stdout(), earlierOut)
	ts.Check(err)
	_, err = io.WriteString(ts.Stderr(), earlierErr)
	ts.Check(err)
	return stdout, stderr, code
}

// cmdApply is `apply [ARG...]`: `mcpform apply -y ARG...` succeeds, and the next plan is empty.
// stdout and stderr are those of the apply. `! apply` demands exit code 1.
func cmdApply(ts *testscript.TestScript, neg bool, args []string) {
	want := "0"
	if neg {
		want = "1"
	}
	cmdExits(ts, false, append([]string{want, "mcpform", "apply", "-y"}, args...))
	if neg {
		return
	}
	plan := append([]string{"plan", "--detailed-exitcode"}, selectingFlags(args)...)
	if stdout, stderr, code := aside(ts, plan...); code != 0 {
		ts.Fatalf("the plan after apply is not empty (exit code %d):\n%s%s", code, stdout, stderr)
	}
}

// selectingFlags keeps the flags that choose a configuration and its changes.
func selectingFlags(args []string) []string {
	var kept []string
	for i, arg := range args {
		name, _, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
		case name == "g" || name == "global":
			kept = append(kept, arg)
		case slices.Contains([]string{"var", "var-file", "scope", "C"}, name):
			kept = append(kept, arg)
			if !joined {
				kept = append(kept, args[i+1])
			}
		}
	}
	return kept
}

// cmdExits is `exits CODE PROGRAM [ARG...]`: like exec, but with an exact exit code.
func cmdExits(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 2, "exits CODE PROGRAM [ARG...]")
	if got := exitCode(ts, ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

// cmdRepeat is `repeat COUNT PROGRAM [ARG...]`: the program succeeds so many times in a row.
func cmdRepeat(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) >= 2, "repeat COUNT PROGRAM [ARG...]")
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	for range count {
		ts.Check(ts.Exec(args[1], args[2:]...))
	}
}

// cmdDiscreet is `discreet`: the last program printed something, but not MARKER, which scripts put in secrets.
func cmdDiscreet(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "discreet")
	output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	if output == "" {
		ts.Fatalf("nothing was printed")
	}
	for line := range strings.Lines(output) {
		if strings.Contains(strings.ToUpper(line), "MARKER") {
			ts.Fatalf("a secret was printed: %s", line)
		}
	}
}

// cmdCommit is `commit`: it commits everything in the current checkout.
func cmdCommit(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "commit")
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message=Change"))
}

// cmdGoBuild is `gobuild PACKAGE FILE`: it builds a package of this repository.
func cmdGoBuild(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "gobuild PACKAGE FILE")
	ts.Check(goBuild(args[0], ts.MkAbs(args[1])))
}
