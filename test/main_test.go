// Package test runs the mcpform binary as a user would: beside real clients, on failing disks, and under kill -9.
//
// Most tests need only Go and git. Those with real clients need Linux, root, Node 22, and in
// MCPFORM_TEST_TOOLS a folder where npm has installed .ci/package.json. Without these they
// skip, or with CI=true they fail.
package test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

// binaryVariable hands the built program to a test that is run again in namespaces.
const binaryVariable = "MCPFORM_TEST_BINARY"

var buildDir string

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(buildDir)
}

// binary builds mcpform once, and returns its path.
var binary = sync.OnceValues(func() (path string, err error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	if err := watchSources(); err != nil {
		return "", err
	}
	if buildDir, err = os.MkdirTemp("", "mcpform-build"); err != nil {
		return "", err
	}
	if path = filepath.Join(buildDir, "mcpform"); runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", slices.Concat([]string{"build", "-o", path}, fixture.CoverFlags(), []string{"../cmd/mcpform"})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building mcpform: %w\n%s", err, out)
	}
	return path, nil
})

// fixtureServer builds the fixture server once, beside mcpform, and returns its path.
// Call it before isolated, so that the run inside finds it built.
var fixtureServer = sync.OnceValues(func() (string, error) {
	program, err := binary()
	if err != nil {
		return "", err
	}
	if dir := filepath.Dir(program); dir != buildDir {
		return exec.LookPath(filepath.Join(dir, "fixture"))
	}
	return fixture.Build(buildDir)
})

// watchSources lists the module's folders. This package imports few of them, and
// go test would otherwise repeat a cached result after the program has changed.
func watchSources() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
}
