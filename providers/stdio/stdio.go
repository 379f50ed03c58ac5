// Package stdio provides servers that are local programs.
package stdio

import (
	"slices"
	"strings"

	"github.com/docker/go-units"

	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/schema"
)

// Provider is the "stdio" provider.
type Provider struct{}

// Describe implements sdk.Provider.
func (Provider) Describe() *schema.Provider {
	return &schema.Provider{
		Name:        "stdio",
		Description: "A program that the client starts, and talks to over standard input and output.",
		Attributes: []*schema.Attribute{
			{Name: "command", Required: true, Description: "The program: one name or path, run without a shell."},
			{Name: "args", Type: schema.Type_LIST, Description: "Its arguments."},
			{Name: "env", Type: schema.Type_MAP, Description: "Variables to add to its environment."},
			{Name: "cwd", Description: "The folder that it starts in, relative to the project."},
			{Name: "allowed_paths", Type: schema.Type_LIST, Description: "Puts it in a sandbox, in which it can read and write these."},
			{Name: "read_only_paths", Type: schema.Type_LIST, Description: "Puts it in a sandbox, in which it can read these."},
			{Name: "max_restarts", Type: schema.Type_NUMBER, Description: "How often it is restarted after a crash; under the launcher 3 by default."},
			{Name: "limits", Type: schema.Type_BLOCK, Description: "Limits on it and all that it starts.", Attributes: []*schema.Attribute{
				{Name: "memory", Description: `The most memory, as "512m" or "2g".`},
			}},
		},
	}
}

// Render implements sdk.Provider.
func (Provider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	launch := &schema.Launch{Command: s.Text("command"), Args: s.List("args"), Env: s.Map("env"), Cwd: s.Text("cwd")}
	var problems sdk.Problems
	report := problems.Add
	if strings.TrimSpace(launch.Command.Fill("x")) == "" {
		report("command", "command is empty", `Name the program to start, as in command = "npx".`)
	}
	problems.CheckWords("command", launch.Command)
	problems.CheckWords("args", launch.Args...)
	problems.CheckEnv("env", launch.Env)
	if s.Value("allowed_paths") != nil || s.Value("read_only_paths") != nil {
		launch.Sandbox = &schema.Sandbox{ReadWrite: s.List("allowed_paths"), ReadOnly: s.List("read_only_paths")}
	}
	for _, attribute := range []string{"cwd", "allowed_paths", "read_only_paths"} {
		if value := s.Value(attribute); value != nil && slices.ContainsFunc(append(value.List, value.Text), func(t *schema.Text) bool { return t != nil && t.Fill("x") == "" }) {
			report(attribute, attribute+" holds an empty path", `Write "." for the project's folder.`)
		}
	}
	if value := s.Value("max_restarts"); value != nil {
		if launch.MaxRestarts = new(uint32(min(max(value.Number, 0), 1e6))); float64(*launch.MaxRestarts) != value.Number {
			report("max_restarts", "max_restarts has to be a whole number from 0 to 1000000", "With 0 a server that crashes stays down.")
		}
	}
	if value := s.Value("limits", "memory"); value != nil {
		size, plain := value.Text.Plain()
		bytes, err := units.RAMInBytes(size)
		if launch.Memory = uint64(max(bytes, 0)); err != nil || !plain || bytes < units.MiB {
			report("limits.memory", "memory has to be a size of at least 1m", `Write it with a unit, as "512m" or "2g".`)
		}
	}
	return launch, problems
}
