package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
)

// A program is a tool that is installed.
type program struct {
	*tool
	path    string // absolute
	version string
}

// locate finds the selected tools that the cases need, and names the peers that are not installed.
func locate(ctx context.Context, opts *options, selected []*benchCase, scratch string) (programs []*program, missing []string, err error) {
	for _, t := range tools {
		if !opts.tools.MatchString(t.name) || !slices.ContainsFunc(selected, func(c *benchCase) bool { return c.includes(t.name) }) {
			continue
		}
		var path string
		if t.name == mcpform {
			if path, err = findMcpform(ctx, opts.mcpform, scratch); err != nil {
				return nil, nil, err
			}
		} else if path = findPeer(t.name, opts.peers); path == "" {
			log.Printf("%s is not installed, and is left out", t.name)
			missing = append(missing, t.name)
			continue
		}
		p := &program{tool: t}
		if p.path, err = filepath.Abs(path); err != nil {
			return nil, nil, err
		}
		p.version = askVersion(ctx, p, scratch)
		programs = append(programs, p)
	}
	return programs, missing, nil
}

// findPeer prefers the pinned copy in dir to one on PATH. It returns "" if there is neither.
func findPeer(name, dir string) string {
	for _, candidate := range []string{filepath.Join(dir, "node_modules", ".bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// findMcpform returns the given binary, or else builds one in dir.
func findMcpform(ctx context.Context, given, dir string) (string, error) {
	if given != "" {
		return exec.LookPath(given)
	}
	log.Print("building mcpform")
	path := filepath.Join(dir, mcpform)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/mcpform")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("building ./cmd/mcpform: %w", err)
	}
	return path, nil
}

var versionNumber = regexp.MustCompile(`\b(?:v?\d+\.\d+\.\d+[\w.+-]*|dev)\b`)

// askVersion returns the version that a program reports, or "" if it reports
// none. A program that cannot run at all is found out when it is timed.
func askVersion(ctx context.Context, p *program, scratch string) string {
	if p.versionArg == "" {
		return packageVersion(p.path)
	}
	box, err := newSandbox(scratch, p.tool, workload{})
	if err != nil {
		return ""
	}
	if _, err := box.run(ctx, p.path, call(p.versionArg), 0); err != nil {
		return ""
	}
	return versionNumber.FindString(box.output())
}

// packageVersion returns the version of the outermost npm package that a program belongs to, or "".
func packageVersion(path string) string {
	path, _ = filepath.EvalSymlinks(path)
	var manifest struct{ Version string }
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "node_modules" {
			return manifest.Version
		}
		if data, err := os.ReadFile(filepath.Join(dir, "package.json")); err == nil {
			_ = json.Unmarshal(data, &manifest)
		}
	}
	return ""
}
