// Standin is the docker program of the gateway's tests. It has docker mcp, as far as mcpform uses it.
//
// It keeps its data in ~/.docker/standin, and appends each command line to the file calls there. The file fault there
// makes it misbehave: "missing" and "old" stand for such a plugin, and other words fail the commands that start with them.
// If STANDIN_REAL names the real plugin, that gets every command but those on secrets, which need Docker Desktop.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func path(names ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(append([]string{home, ".docker", "standin"}, names...)...)
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	err := errors.Join(os.MkdirAll(path("profiles"), 0o700), os.MkdirAll(path("secrets"), 0o700))
	calls, unopened := os.OpenFile(path("calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err := cmp.Or(err, unopened); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(calls, strings.Join(args, " "))
	_ = calls.Close()
	data, _ := os.ReadFile(path("fault"))
	fault := strings.TrimSpace(string(data))
	if len(args) < 2 || args[0] != "mcp" || fault == "missing" {
		return errors.New("docker: unknown command: docker " + append(args, "")[0])
	}
	args = append(args[1:], "", "")
	command, operand := args[0]+" "+args[1], args[2]
	switch plugin := os.Getenv("STANDIN_REAL"); {
	case args[0] == "--version":
		fmt.Println("v0.0.1")
	case fault == "old" && command == "gateway run":
		fmt.Println("Usage: docker mcp gateway run\n      --servers strings")
	case fault == "old":
		return errors.New("unknown flag: --format")
	case fault != "" && strings.HasPrefix(command, fault) && !slices.Contains(args, "--help"):
		return errors.New("made to fail")
	case args[0] == "secret":
		return secret(args[1], operand)
	case plugin != "":
		cmd := exec.Command(plugin, os.Args[2:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		if cmd.Run() != nil {
			os.Exit(1)
		}
	case command == "gateway run":
		return serve(args[2:])
	case command == "profile import":
		return importProfile(operand)
	case command == "profile show":
		data, err := stored(operand)
		fmt.Println(string(data))
		return err
	case command == "profile remove":
		_, err := stored(operand)
		return cmp.Or(err, os.Remove(path("profiles", operand)))
	default:
		return errors.New("unknown command " + command)
	}
	return nil
}

func secret(verb, name string) error {
	switch verb {
	case "rm":
		return os.Remove(path("secrets", name))
	case "ls":
		entries, err := os.ReadDir(path("secrets"))
		items := []map[string]string{}
		for _, entry := range entries {
			items = append(items, map[string]string{"name": entry.Name()})
		}
		return cmp.Or(err, json.NewEncoder(os.Stdout).Encode(items))
	}
	// It takes the first line with its end, and only inserts.
	input, _ := io.ReadAll(os.Stdin)
	if _, err := os.Stat(path("secrets", name)); err == nil {
		return errors.New("could not store secret: duplicate item")
	}
	return os.WriteFile(path("secrets", name), []byte(strings.SplitAfter(string(input), "\n")[0]), 0o600)
}
