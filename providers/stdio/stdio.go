// Package stdio provides servers that are local programs.
package stdio

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
			{Name: "cwd", Description: "The folder that it starts in."},
		},
	}
}

// Render implements sdk.Provider.
func (Provider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	launch := &schema.Launch{Command: s.Text("command"), Args: s.List("args"), Env: s.Map("env"), Cwd: s.Text("cwd")}
	var problems []*schema.Problem
	report := func(attribute, summary, detail string) {
		problems = append(problems, &schema.Problem{Attribute: attribute, Summary: summary, Detail: detail})
	}
	noNUL := func(attribute string, texts ...*schema.Text) {
		if slices.ContainsFunc(texts, func(t *schema.Text) bool { return strings.ContainsRune(t.Fill(""), 0) }) {
			report(attribute, attribute+" holds a NUL character", "No system can pass one to a program. Remove it.")
		}
	}
	if strings.TrimSpace(launch.Command.Fill("x")) == "" {
		report("command", "command is empty", `Name the program to start, as in command = "npx".`)
	}
	noNUL("command", launch.Command)
	noNUL("args", launch.Args...)
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			report("env", fmt.Sprintf("%q is not a name that a variable can have", name), `Write env = { NAME = "value" }.`)
		}
		noNUL("env", launch.Env[name])
	}
	return launch, problems
}
