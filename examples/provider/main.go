// Command mcpform-provider-npm is a small provider, written as anyone outside
// mcpform would write one. It declares servers by their npm package:
//
//	go build -o ~/.config/mcpform/plugins/mcpform-provider-npm ./examples/provider
package main

import (
	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/schema"
)

type npm struct{}

func (npm) Describe() *schema.Provider {
	return &schema.Provider{
		Name:        "npm",
		Description: "An npm package, run with npx at an exact version.",
		Attributes: []*schema.Attribute{
			{Name: "package", Required: true, Description: "The package's name."},
			{Name: "version", Required: true, Description: "Its exact version."},
			{Name: "args", Type: schema.Type_LIST, Description: "The server's arguments."},
			{Name: "env", Type: schema.Type_MAP, Description: "Variables to add to its environment."},
		},
	}
}

func (npm) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	if version, ok := s.Text("version").Plain(); !ok || version == "latest" {
		return nil, []*schema.Problem{{Attribute: "version", Summary: "version is not exact", Detail: `Name one, as in "1.2.3".`}}
	}
	// Join keeps references and sensitive text as they are.
	spec := schema.Join(s.Text("package"), schema.Literal("@"), s.Text("version"))
	return &schema.Launch{
		Command: schema.Literal("npx"),
		Args:    append([]*schema.Text{schema.Literal("-y"), spec}, s.List("args")...),
		Env:     s.Map("env"),
	}, nil
}

func main() {
	sdk.Serve(npm{})
}
