package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

const onWindows = runtime.GOOS == "windows"

// wineBuilds is the variable in which test/wine_scripts_linux_test.go names the folder of the programs that scripts build.
const wineBuilds = "MCPFORM_TEST_WINE_BUILDS"

func underWine() bool { return onWindows && os.Getenv(wineBuilds) != "" }

// scriptCondition adds [wine], for what Windows has and Wine lacks.
func scriptCondition(name string) (bool, error) {
	if name != "wine" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return underWine(), nil
}

// exe gives a program's path the extension that this system wants.
func exe(path string) string {
	if onWindows {
		return strings.TrimSuffix(path, ".exe") + ".exe"
	}
	return path
}

// install puts a program on a script's PATH.
func install(ts *testscript.TestScript, program, name string) {
	link := os.Symlink
	if onWindows { // A symbolic link takes a privilege there.
		link = os.Link
	}
	ts.Check(link(exe(program), filepath.Join(ts.Getenv("WORK"), "bin", exe(name))))
}

// systemVariables names the variables of a script that every program needs, to find its home, its tools and a temporary folder.
func systemVariables(more ...string) []string {
	if onWindows {
		more = append(more, "USERPROFILE", "APPDATA", "TMP")
	}
	return append(more, "HOME", "PATH", "TMPDIR")
}

// setupWindows keeps Windows' own folders in the script's home. Desktop programs' settings then lie where they do on Linux.
// $WORK and $HOME get forward slashes, so that they can stand in JSON and HCL. $NATIVE is $WORK as the system spells it.
func setupWindows(env *testscript.Env) {
	env.Setenv("APPDATA", filepath.Join(env.Getenv("HOME"), ".config"))
	env.Setenv("TMP", env.Getenv("TMPDIR"))
	for _, name := range []string{"WORK", "HOME"} {
		env.Setenv(name, filepath.ToSlash(env.Getenv(name)))
	}
}
