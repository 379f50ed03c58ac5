package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// emptyRepository is the least that git accepts as a repository.
var emptyRepository = files{
	"project/.git/HEAD":               "ref: refs/heads/main\n",
	"project/.git/config":             "[core]\n\trepositoryformatversion = 0\n",
	"project/.git/objects/info/packs": "",
	"project/.git/refs/heads/.keep":   "",
}

// A sandbox is one tool's scratch folders in one case: home, project and tmp.
type sandbox struct {
	root string
	keep map[string]bool // the files and folders that survive a clean
	vars []string        // more variables, as NAME=VALUE
}

// newSandbox makes a sandbox under parent, with a tool's configuration for a workload.
func newSandbox(parent string, t *tool, w workload) (*sandbox, error) {
	root, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	s := &sandbox{root: root, keep: map[string]bool{root: true}}
	for _, dir := range []string{"home", "project", "tmp"} {
		if err := os.Mkdir(s.path(dir), 0o700); err != nil {
			return nil, err
		}
		s.keep[s.path(dir)] = true
	}
	initial := maps.Clone(emptyRepository)
	if t.config != nil {
		maps.Copy(initial, t.config(w))
	}
	for name, content := range initial {
		if err := s.write(name, []byte(content)); err != nil {
			return nil, err
		}
		for path := s.path(name); !s.keep[path]; path = filepath.Dir(path) {
			s.keep[path] = true
		}
	}
	return s, nil
}

func (s *sandbox) path(name string) string {
	return filepath.Join(s.root, filepath.FromSlash(name))
}

// write makes a file private, as Claude Code makes ~/.claude.json.
func (s *sandbox) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), data, 0o600)
}

// syncFile waits until a file is on the disk.
func (s *sandbox) syncFile(name string) error {
	f, err := os.OpenFile(s.path(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// clean removes all that the tool has added: clients' files, state, lock files
// and backups. It spares tmp, so that a runtime's compile cache stays warm.
func (s *sandbox) clean() error {
	return filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == s.path("tmp"):
			return fs.SkipDir
		case s.keep[path]:
			return nil
		}
		if err := os.RemoveAll(path); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

// env passes on only what is needed to start programs, so that no variable such
// as CLAUDE_CONFIG_DIR or XDG_STATE_HOME leads a tool to the user's real files.
func (s *sandbox) env() []string {
	env := []string{
		"HOME=" + s.path("home"),
		"USERPROFILE=" + s.path("home"),
		"APPDATA=" + s.path("home/AppData/Roaming"),
		"LOCALAPPDATA=" + s.path("home/AppData/Local"),
		"TMPDIR=" + s.path("tmp"),
		"TMP=" + s.path("tmp"),
		"TEMP=" + s.path("tmp"),
		"MCPFORM_KEYRING=off", // the system's keyring lies outside any home
	}
	for _, name := range []string{"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", engineEnv} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, s.vars...)
}

// run times calls of a program in the project folder. Any exit code but wantExit is an error.
func (s *sandbox) run(ctx context.Context, path string, args calls, wantExit int) (sample, error) {
	return s.feed(ctx, path, args, "", wantExit)
}

// feed is run with a standard input.
func (s *sandbox) feed(ctx context.Context, path string, args calls, input string, wantExit int) (sample, error) {
	got, err := measure(ctx, &job{Path: path, Calls: args, Input: input, Dir: s.path("project"), Env: s.env(), Log: s.path("output")})
	if err == nil && got.Exit != wantExit {
		const shown = 1000
		output := s.output()
		err = fmt.Errorf("exit code %d, want %d\n%s", got.Exit, wantExit, output[max(0, len(output)-shown):])
	}
	return got, err
}

// output returns what the last run printed.
func (s *sandbox) output() string {
	data, err := os.ReadFile(s.path("output"))
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(data))
}
