package test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// quickScripts are the end-to-end scripts that run under Wine by default. To run them all:
//
//	MCPFORM_TEST_WINE_SCRIPTS=. go test ./test -run Wine -v -timeout 1h
const quickScripts = "^(quickstart|check)$"

func wineScripts() string { return cmp.Or(os.Getenv("MCPFORM_TEST_WINE_SCRIPTS"), quickScripts) }

// runsScripts runs the Windows build of cmd/mcpform's tests, and returns how its scripts ended.
// They work on drive Z, which is the root of Linux, so that testdata/wine/git.c can hand their folders to git.
func (w wine) runsScripts(builds string) string {
	w.t.Helper()
	onZ := func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
	feed(w.t, w.command(windowsCompiler, "-o", filepath.Join(w.drive, "bin/git.exe"), "-x", "c", "-"), read(w.t, "testdata/wine/git.c"))
	feed(w.t, w.command("wine", "reg", "add", `HKCU\Environment`, "/f", "/v", "TMP", "/d", onZ(w.env["TMPDIR"])), "")
	for _, name := range []string{"mcpform.exe", "fixture.exe", "npx.cmd"} {
		must(w.t, os.Remove(filepath.Join(w.drive, "bin", name))) // The scripts have git's folder on their PATH.
	}

	scripts := exec.Command("wine", filepath.Join(builds, "mcpform.test.exe"), "-test.v", "-test.run=^TestScript$/"+wineScripts())
	scripts.Dir, scripts.Env = "../cmd/mcpform", w.command("wine").Env
	scripts.Env = append(scripts.Env, "MCPFORM_TEST_WINE_BUILDS="+onZ(builds))
	out, err := scripts.CombinedOutput()
	var outcomes string
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "    --- ") {
			outcomes += line
		}
	}
	if err != nil || !strings.Contains(outcomes, "PASS") {
		w.t.Fatalf("the scripts (%v):\n%s", err, out)
	}
	return outcomes
}
