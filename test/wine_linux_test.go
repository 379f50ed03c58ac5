package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

const windowsCompiler = "x86_64-w64-mingw32-gcc"

// randomDLL stands in for bcryptprimitives.dll, which Go's runtime needs and Wine 8 lacks.
const randomDLL = `
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) { return SystemFunction036(buffer, length); }
`

// wine is a project on drive C of a scratch prefix, with the Windows builds in C:\bin.
type wine struct {
	*project
	drive string
}

// buildForWindows puts mcpform.exe, the tests of its commands and the programs that those use beside the Linux build,
// and returns that folder. Call it before isolated, since Go may have to download a module that only Windows needs.
func buildForWindows(t *testing.T) string {
	t.Helper()
	for _, program := range []string{"wine", "wineserver", windowsCompiler} {
		if _, err := exec.LookPath(program); err != nil || runtime.GOARCH != "amd64" {
			unavailable(t, "needs an amd64 machine with "+program)
		}
	}
	program, err := binary()
	must(t, err)
	dir := filepath.Dir(program)
	if os.Getenv(isolatedVariable) == "" {
		programs := []string{"build", "../cmd/mcpform", "../internal/fixture/server"}
		if wineScripts() != quickScripts {
			programs = append(programs, "../internal/gateway/standin", "../examples/provider")
		}
		for _, args := range [][]string{programs, {"test", "-c", "-vet=off", "../cmd/mcpform"}} {
			build := exec.Command("go", append([]string{args[0], "-overlay=testdata/wine/overlay.json", "-ldflags=-s -w -checklinkname=0", "-o", dir}, args[1:]...)...)
			build.Env = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0")
			feed(t, build, "")
		}
	}
	return dir
}

func newWine(t *testing.T, builds string) wine {
	t.Helper()
	requireIsolation(t)
	m := newMachine(t)
	prefix := filepath.Join(m.root, "wine")
	m.env = map[string]string{
		"PATH": m.env["PATH"], "HOME": m.home, "TMPDIR": m.env["TMPDIR"], "LANG": "C.UTF-8", "MCPFORM_KEYRING": "off",
		"MCPFORM_PROVIDER_TIMEOUT": patience.String(), "USER": "dev",
		"WINEPREFIX": prefix, "WINEDEBUG": "-all", "WINEPATH": `C:\bin`, "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
	}
	must(t, os.Mkdir(prefix, 0o755))
	outside := &project{m, m.root}
	// Wine's server and services keep the output of whoever starts them, so these two get none.
	must(t, outside.command("wineserver", "-p").Run())
	t.Cleanup(func() {
		_ = outside.command("wineserver", "-k").Run() // The next command shows whether it has gone.
		must(t, outside.command("wineserver", "-w").Run())
	})
	must(t, outside.command("wine", "wineboot", "--init").Run())

	w := wine{m.newProject("wine/drive_c/my shop"), filepath.Join(prefix, "drive_c")}
	dll := filepath.Join(w.drive, "windows/system32/bcryptprimitives.dll")
	if _, err := os.Stat(dll); err != nil {
		feed(t, w.command(windowsCompiler, "-shared", "-o", dll, "-x", "c", "-", "-ladvapi32"), randomDLL)
	}
	for name, built := range map[string]string{"mcpform.exe": "mcpform.exe", "fixture.exe": "server.exe"} {
		write(t, filepath.Join(w.drive, "bin", name), read(t, filepath.Join(builds, built)))
	}
	return w
}

func (w wine) mcpform(args ...string) *process {
	w.t.Helper()
	return w.thirdParty("wine", append([]string{"mcpform.exe"}, args...)...)
}

func (w wine) apply() {
	w.t.Helper()
	w.mcpform("apply", "-y").exits(0)
	w.mcpform("plan", "--detailed-exitcode").exits(0)
}

func (w wine) open(name string) *peer {
	w.t.Helper()
	e := w.launcherEntry(name)
	// Given a bare name, Wine would start another program in between, and a kill would hit that.
	return newPeer(w.t, w.command("wine", append([]string{`C:\bin\` + e.Command + ".exe"}, e.Args...)...), e.Env)
}

// TestWindowsBuildUnderWine is a smoke test and some of the scripts, though Wine is not Windows. Its steps share a prefix, which is slow to make.
func TestWindowsBuildUnderWine(t *testing.T) {
	builds := buildForWindows(t)
	outcomes := filepath.Join(builds, "scripts.txt")
	isolated(t, func() {
		w := newWine(t, builds)
		contains(t, w.mcpform("version").exits(0), "mcpform")
		w.appliesEveryScope()
		w.keepsASecret()
		w.relays()
		write(t, outcomes, w.runsScripts(builds))
	})
	ended := read(t, outcomes)
	t.Logf("%d scripts passed and %d were skipped:\n%s", strings.Count(ended, "--- PASS"), strings.Count(ended, "--- SKIP"), ended)
}

func (w wine) appliesEveryScope() {
	w.t.Helper()
	w.declare(everywhere("fixture", "one"))
	w.mcpform("check", "--all").exits(2)
	w.apply()
	w.mcpform("check", "--all").exits(0)

	homes, _ := filepath.Glob(filepath.Join(w.drive, "users/*/.claude.json"))
	same(w.t, "state files of Claude Code", 1, len(homes))
	for scope, table := range map[string]map[string]any{
		"project": readJSON(w.t, w.path(".mcp.json")),
		"local":   descend(readJSON(w.t, homes[0]), []string{"projects", "C:/my shop"}),
		"user":    readJSON(w.t, homes[0]),
	} {
		same(w.t, "command at "+scope+" scope", "fixture", descend(table, []string{"mcpServers", scope + "-one"})["command"])
	}

	replace(w.t, w.path(".mcp.json"), "fixture", "edited-by-hand")
	contains(w.t, w.mcpform("check").exits(2), "project-one", "edited-by-hand")

	// Wine keeps a file's access rules as its mode, and gives the group whatever the user gets.
	must(w.t, os.Chmod(w.path(".mcp.json"), 0o600))
	w.apply()
	lacks(w.t, read(w.t, w.path(".mcp.json")), "edited-by-hand")
	info, err := os.Stat(w.path(".mcp.json"))
	must(w.t, err)
	same(w.t, "others' access to a private file", 0, info.Mode().Perm()&0o007)
}

func (w wine) keepsASecret() {
	w.t.Helper()
	feed(w.t, w.command("wine", "mcpform.exe", "secret", "set", "shop"), stored+"\r\n")
	same(w.t, "the secret", stored, strings.TrimSuffix(w.mcpform("secret", "get", "shop").exits(0), "\n"))
}

func (w wine) relays() {
	w.t.Helper()
	words := []string{"-y", "@scope/server@^1.2", "two words", "", `say "hi"`, `C:\a folder\`, "a&b|c", "<in>", "(x)", "!PATH!", "a,b;c=d", "é€"}
	write(w.t, filepath.Join(w.drive, "bin/npx.cmd"), "@ECHO OFF\r\n\"%~dp0fixture.exe\" %*\r\n")
	var blocks string
	// Wine's cmd.exe expands the text of %* a second time, which drops percent signs, so the shim is given none.
	cases := map[string][]string{"fixture": append(words, "100%", "%OS%"), "npx": words}
	for command, words := range cases {
		blocks += fmt.Sprintf(`
server "stdio" %[1]q {
  command = %[1]q
  args    = concat(["-record", "C:/%[1]s.json", "--"], %[2]s)
  env     = { KEY = secret("shop") }
  cwd     = "docs"
}
`, command, hclList(words))
	}
	write(w.t, w.path("docs/index.md"), "")
	write(w.t, w.path("mcpform.hcl"), blocks)
	w.apply()
	for command, words := range cases {
		c := w.open(command)
		c.echoes(strings.Repeat(wide, 100_000))
		c.call("spawn", "{}")
		got, err := fixture.ReadRecord(filepath.Join(w.drive, command+".json"))
		must(w.t, err)
		same(w.t, "arguments of "+command, words, got.Args[3:])
		same(w.t, "secret and folder of "+command, []string{stored, `C:\my shop\docs`}, []string{got.Env["KEY"], got.Dir})
		same(w.t, "the launcher's name", "mcpform.exe", nameOf(c.cmd.Process.Pid))
		same(w.t, "running fixtures", 2, w.fixtures())
		if command == "npx" {
			c.kill()
		} else {
			c.leave()
		}
		// The job object has to take along the server, and its child that ignores signals.
		waitFor(w.t, "the processes of "+command+" to end", func() bool { return w.fixtures() == 0 })
	}
}

// fixtures counts the fixture's processes.
func (w wine) fixtures() (count int) {
	for _, pid := range descendants(w.t, 1) {
		if nameOf(pid) == "fixture.exe" {
			count++
		}
	}
	return count
}

func nameOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(string(name))
}
