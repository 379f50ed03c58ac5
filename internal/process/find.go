package process

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

// Find returns the absolute path of a command, as a server with this environment and working
// folder would run it. The error is one line that says what to do.
func Find(program string, env []string, dir string) (string, error) {
	path, err := locate(program, env, dir)
	if err != nil || onWindows {
		return path, err
	}
	for _, name := range interpreters(path) {
		if strings.HasSuffix(name, "\r") {
			return "", fmt.Errorf("the interpreter of %s cannot be found, since the file has Windows line endings: convert them to LF", path)
		}
		if _, err := locate(name, env, dir); err != nil {
			return "", fmt.Errorf("%s needs the interpreter in its first line, but %w", path, err)
		}
	}
	return path, nil
}

// locate finds a file that may be executed, without looking inside it.
func locate(program string, env []string, dir string) (string, error) {
	if program == "" {
		return "", errors.New("there is no command to run")
	}
	folders := []string{"."}
	onPath := filepath.Base(program) == program
	if onPath {
		folders = filepath.SplitList(cmp.Or(getenv(env, "PATH"), "/usr/local/bin:/usr/bin:/bin"))
	}
	var refused error
	for _, folder := range folders {
		// An empty entry is nearly always a slip, and would let a project stand in for any command.
		if folder == "" {
			continue
		}
		for _, name := range spellings(program, env) {
			path := absolute(absolute(dir, folder), name)
			switch info, err := os.Stat(path); {
			case err != nil:
			case info.IsDir():
				if !onPath {
					refused = fmt.Errorf("%s is a folder, not a program: correct the command", path)
				}
			case onWindows || info.Mode()&0o111 != 0:
				return path, nil
			case refused == nil:
				refused = fmt.Errorf("%s has no execute permission: run chmod +x on it", path)
			}
		}
	}
	switch {
	case refused != nil:
		return "", refused
	case onPath:
		return "", fmt.Errorf("the command %q was not found on PATH: %s", program, howToGet(program))
	}
	return "", fmt.Errorf("the command %q was not found: %s", absolute(dir, program), howToGet(program))
}

// spellings returns the names of the files that a command may mean. On Windows a bare name is
// never one, since the npx beside npx.cmd is a script for Unix shells.
func spellings(program string, env []string) []string {
	if !onWindows {
		return []string{program}
	}
	runnable := []string{".com", ".exe", ".bat", ".cmd"}
	if slices.Contains(runnable, strings.ToLower(filepath.Ext(program))) {
		return []string{program}
	}
	var names []string
	for _, extension := range append(strings.Split(strings.ToLower(getenv(env, "PATHEXT")), ";"), runnable...) {
		if slices.Contains(runnable, extension) && !slices.Contains(names, program+extension) {
			names = append(names, program+extension)
		}
	}
	return names
}

// interpreters returns the programs that a script's first line names: one, or env and what it runs.
func interpreters(path string) []string {
	first, _, _ := strings.Cut(head(path, 256), "\n")
	line, ok := strings.CutPrefix(first, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !ok || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		rest := words[1:]
		if len(rest) > 0 && rest[0] == "-S" {
			rest = rest[1:]
		}
		// Other options, quotes and variables are for env to understand.
		if len(rest) > 0 && rest[0][0] != '-' && !strings.ContainsAny(rest[0], `=$"'\`) {
			return []string{words[0], rest[0]}
		}
	}
	return words[:1]
}

// howToGet says how to install a command.
func howToGet(program string) string {
	switch commandName(program) {
	case "npx", "npm", "node":
		return "install Node.js from https://nodejs.org"
	case "uvx", "uv":
		return "install uv from https://docs.astral.sh/uv/"
	case "docker":
		return "install Docker from https://docs.docker.com/get-docker/"
	case "podman":
		return "install Podman from https://podman.io"
	case "python", "pip", "py":
		return "install Python from https://www.python.org/downloads/ (some systems call it python3)"
	case "pipx":
		return "install pipx from https://pipx.pypa.io"
	case "bunx", "bun":
		return "install Bun from https://bun.sh"
	case "deno":
		return "install Deno from https://deno.com"
	case "pnpm", "pnpx":
		return "install pnpm from https://pnpm.io"
	case "yarn":
		return "install Yarn from https://yarnpkg.com"
	case "go":
		return "install Go from https://go.dev/dl/"
	case "cargo":
		return "install Rust from https://rustup.rs"
	case "java":
		return "install Java from https://adoptium.net"
	case "dotnet", "dnx":
		return "install .NET from https://dotnet.microsoft.com/download"
	}
	if strings.Contains(filepath.Base(program), " ") {
		return "a command is one program, so give its arguments separately"
	}
	return "install it, or give the full path to it"
}

// commandName returns a program's name without folder, extension or version: python for /bin/python3.12.
func commandName(program string) string {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(program)), ".")
	return strings.TrimRight(name, "0123456789")
}

// getenv returns a variable's last value in env.
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name || onWindows && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
