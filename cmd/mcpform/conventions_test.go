package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// ownCommands returns every command below the root, but for the shells of cobra's completion.
func ownCommands() []*cobra.Command {
	return slices.DeleteFunc(family((&app{}).root(""))[1:], func(c *cobra.Command) bool { return c.Parent().Name() == "completion" })
}

// typed returns a command's words after mcpform.
func typed(c *cobra.Command) string { return strings.TrimPrefix(c.CommandPath(), "mcpform ") }

// staysRunning reports whether a command serves until it is stopped, and so has no result.
func staysRunning(c *cobra.Command) bool {
	return slices.Contains([]string{"run", "ui", "proxy", "traffic serve"}, typed(c))
}

func TestHelpConventions(t *testing.T) {
	first, inFirst := (&app{}).root("").Groups()[0].ID, []string{}
	summary := regexp.MustCompile(`^[A-Z].{5,84}[^.]$`)
	for _, c := range ownCommands() {
		if c.GroupID == first {
			inFirst = append(inFirst, c.Name())
		}
		if c.GroupID == "" && !c.Parent().HasParent() {
			t.Errorf("%s is in no group of the help", typed(c))
		}
		if !summary.MatchString(c.Short) {
			t.Errorf("%s: the summary is not one short line, with a capital and no full stop: %q", typed(c), c.Short)
		}
		if !strings.Contains(c.Example, c.CommandPath()) {
			t.Errorf("%s has no example of itself", typed(c))
		}
		if twin, ok := map[string]string{"list": "ls", "remove": "rm", "rm": "remove"}[c.Name()]; ok && !c.HasAlias(twin) {
			t.Errorf("%s lacks the alias %s", typed(c), twin)
		}
		if has := c.Flags().Lookup("json") != nil; has == staysRunning(c) {
			t.Errorf("%s: a command takes --json if, and only if, it ends with a result", typed(c))
		}
	}
	if diff := cmp.Diff([]string{"plan", "apply", "check"}, inFirst); diff != "" {
		t.Errorf("the first group of the help: %s", diff)
	}
}

func TestFlagConventions(t *testing.T) {
	// These have one meaning, so they have one wording. The others say what they do in each command.
	sameWords := []string{"json", "auto-approve", "var", "var-file", "policy", "skip-provider", "trust", "url", "header", "transport", "no-open", "recursive", "exclude"}
	shapes, longs := map[string]string{}, map[string]string{}
	for _, c := range ownCommands() {
		c.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			where := typed(c) + " --" + f.Name
			word, _ := pflag.UnquoteUsage(f)
			if !regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`).MatchString(f.Name) || !regexp.MustCompile(`^[a-z].*[^.]$`).MatchString(f.Usage) {
				t.Errorf("%s: the name and the help are in lower case, with no full stop", where)
			}
			if f.Value.Type() != "bool" && !strings.Contains(f.Usage, "`") {
				t.Errorf("%s: the help does not name its value, as in `FILE`", where)
			}
			if _, isPeriod := f.Value.(*period); isPeriod != (word == "TIME") || !isPeriod && f.Value.Type() == "duration" {
				t.Errorf("%s: a length of time comes from periodFlag, and is called TIME", where)
			}
			if slices.Contains([]string{"yes", "force", "output", "dir", "dry-run"}, f.Name) {
				t.Errorf("%s: other commands say --auto-approve, --out and --chdir, and show a plan before they ask", where)
			}
			shape := "-" + f.Shorthand + " " + word
			if slices.Contains(sameWords, f.Name) {
				shape += ": " + f.Usage
			}
			// --from takes whatever the command starts from.
			if other, seen := shapes[f.Name]; seen && other != shape && f.Name != "from" {
				t.Errorf("%s is %q, and elsewhere %q", where, shape, other)
			}
			// -n is how many, of whatever is listed.
			if other, seen := longs[f.Shorthand]; seen && other != f.Name && f.Shorthand != "" && (f.Shorthand != "n" || word != "N") {
				t.Errorf("%s: elsewhere -%s is --%s", where, f.Shorthand, other)
			}
			shapes[f.Name], longs[f.Shorthand] = shape, f.Name
		})
	}
}

// TestOutputConventions runs every command, with a mistake and with no arguments.
func TestOutputConventions(t *testing.T) {
	var script strings.Builder
	script.WriteString(`generate mcpform.hcl 'server "stdio" "files" { command = "not-installed" }\n'` + "\napply\n")
	for _, c := range ownCommands() {
		if c.DisableFlagParsing {
			continue
		}
		fmt.Fprintf(&script, "exits 1 mcpform %s -y --no-colour\n! stdout .\nstderr '\\AError: .* has no flag --no-colour\\nDid you mean \"--no-color\"\\?\\nSee %s --help.\\n'\n", typed(c), c.CommandPath())
		if staysRunning(c) || c.HasSubCommands() {
			continue
		}
		fmt.Fprintf(&script, "exits 1 mcpform %s --no-colour --json\nconforms plan stdout\njson stdout diagnostics.0.severity error\n", typed(c))
		if typed(c) != "traffic watch" && typed(c) != "schema" {
			fmt.Fprintf(&script, "result %s\n", typed(c))
		}
	}
	runScripts(t, map[string]string{"all": script.String()})
}

func init() { scriptCommands["result"] = positive(cmdResult) }

// cmdResult is `result ARG...`: however `mcpform ARG... --json` ends, it prints one JSON document with a version,
// and an exit code of 1 comes with an error there and on standard error.
func cmdResult(ts *testscript.TestScript, args []string) {
	code := exitCode(ts, ts.Exec("mcpform", append(args, "--json")...))
	cmdJSON(ts, false, []string{"stdout", "format_version", "1"})
	if code == 1 {
		cmdJSON(ts, false, []string{"stdout", "diagnostics.severity=error"})
	}
	if stderr := ts.ReadFile("stderr"); code > 2 || (code == 1) != strings.Contains(stderr, "Error:") || strings.Contains(stderr, "\x1b") {
		ts.Fatalf("exit code %d, with this on standard error:\n%s", code, stderr)
	}
}

// runScripts runs scripts that a test has made, as TestScript runs those in testdata.
func runScripts(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(script), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setupScript, Cmds: scriptCommands})
}
