package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
	"github.com/mcpform/mcpform/providers/sdk"
)

var (
	// binDir holds the mcpform binary that the tests run. It is the real program and not the test
	// binary, because mcpform starts its own executable as its provider child.
	binDir string
	// repoRoot is the root of this repository.
	repoRoot string
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == exe(faultyProgram) {
		sdk.Serve(faultyProvider{})
		return
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if repoRoot, err = filepath.Abs(filepath.Join("..", "..")); err != nil {
		return 0, err
	}
	if binDir, err = os.MkdirTemp("", "mcpform-test-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if err := goBuild("./cmd/mcpform", filepath.Join(binDir, "mcpform"), instrumented()...); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// instrumented returns the flags that have the scripts' mcpform count its coverage, or look for races, when the tests do.
func instrumented() []string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return append(fixture.CoverFlags(), "-race")
	}
	return fixture.CoverFlags()
}

// goBuild builds a package of this repository, with the developer's own environment and build cache.
// Under Wine, where there is no Go, it takes what was built beforehand.
func goBuild(pkg, out string, flags ...string) error {
	if out = exe(out); underWine() {
		return errors.Join(os.MkdirAll(filepath.Dir(out), 0o755), os.Link(filepath.Join(os.Getenv(wineBuilds), exe(filepath.Base(pkg))), out))
	}
	cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", out}, flags, []string{pkg})...)
	cmd.Dir = repoRoot
	if !slices.Contains(flags, "-race") {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return nil
}
