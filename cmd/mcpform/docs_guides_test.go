//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// standIns replace the programs that would fetch from npm's registry. Every package is the fixture, at version 1.0.0.
const standIns = `-- bin/npx --
#!/bin/sh
exec fixture
-- bin/npm --
#!/bin/sh
case $1 in
pack) echo '[{"version": "1.0.0", "integrity": "sha512-AAAA"}]' ;;
view) echo '{"dist-tags": {"latest": "1.0.0"}}' ;;
esac
`

// TestDocsGuides follows each guide as a reader would. CONTRIBUTING.md says what each kind of block means.
func TestDocsGuides(t *testing.T) {
	fixture := filepath.Join(t.TempDir(), "fixture")
	if err := goBuild("./internal/fixture/server", fixture); err != nil {
		t.Fatal(err)
	}
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	folders := strings.Split(string(goEnv), "\n")
	setup := fmt.Sprintf("symlink $WORK/bin/fixture -> '%s'\nsymlink $WORK/bin/go -> '%s/bin/go'\nchmod 755 $WORK/bin/npx\nchmod 755 $WORK/bin/npm\n", fixture, folders[0]) +
		fmt.Sprintf("env GOCACHE='%s' GOMODCACHE='%s' MCPFORM_SOURCE='%s'\n", folders[1], folders[2], repoRoot)

	scripts := map[string]string{}
	for _, name := range guides {
		script, files := setup, standIns
		for _, b := range readPage(t, name).blocks {
			file := fmt.Sprint("line-", b.line)
			switch b.language {
			case "sh":
				script += "follow $WORK/" + file + "\n"
			case "text":
				script += "shows $WORK/" + file + "\n"
			case "hcl":
				target, _, _ := strings.Cut(strings.TrimPrefix(b.text, "# "), "\n")
				script += fmt.Sprintf("exec sh -c 'mkdir -p %s && cat $WORK/%s >> %s'\n", path.Dir(target), file, target)
			}
			files += "-- " + file + " --\n" + b.text
		}
		scripts[path.Base(name)] = script + files
	}
	runScripts(t, scripts)
}

func init() {
	scriptCommands["follow"] = positive(cmdFollow)
	scriptCommands["shows"] = positive(cmdShows)
}

// cmdFollow is `follow FILE`: it runs the file in bash, at a terminal where every answer is yes. All output becomes stdout.
func cmdFollow(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1, "follow FILE")
	script := regexp.MustCompile(`(?m)^(.*?) +# exits with (\d).*`).ReplaceAllString(ts.ReadFile(args[0]), `code=0; $1 || code=$$?; test $$code = $2`)
	keyboard, tty, err := pty.Open()
	ts.Check(err)
	defer func() { _, _ = keyboard.Close(), tty.Close() }()
	_, err = io.WriteString(keyboard, strings.Repeat("y\n", 20))
	ts.Check(err)

	// Under -e, a failure before && would go unnoticed.
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", strings.ReplaceAll(script, " && ", "; "))
	cmd.Dir, cmd.Stdin = ts.MkAbs("."), tty
	cmd.Env = []string{"CGO_ENABLED=0", "GOPROXY=off", "GOFLAGS=-buildvcs=false " + os.Getenv("GOFLAGS")}
	for name := range strings.FieldsSeq("HOME PATH TMPDIR GOCOVERDIR GORACE DOCKER_HOST GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GOCACHE GOMODCACHE MCPFORM_KEYRING MCPFORM_CATALOG MCPFORM_SOURCE") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		ts.Fatalf("%v in\n%s\n%s", err, script, output)
	}
	_, err = ts.Stdout().Write(output)
	ts.Check(err)
}

// cmdShows is `shows FILE`: stdout has each line of the file, whatever its spaces, with ... for anything.
func cmdShows(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1, "shows FILE")
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		pattern := strings.NewReplacer(`\.\.\.`, ".*", " ", " +").Replace(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")))
		if line != "\n" && !regexp.MustCompile(`(?m)^ *`+pattern+`$`).MatchString(ts.ReadFile("stdout")) {
			ts.Fatalf("the output lacks the line %s", line)
		}
	}
}
