package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

func (a *app) providersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "providers",
		Short:   "List the kinds of server, with their attributes",
		Long:    "List the built-in providers, and the programs named mcpform-provider-NAME in your plugin folder or on PATH.",
		Example: "  mcpform providers",
		Args:    takes(0, 0),
	}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		providers, err := w.Providers()
		var listed []map[string]any
		for _, provider := range providers {
			var rows [][]any
			attributes := []map[string]any{}
			for _, at := range flatten("", provider.Attributes) {
				kind, need := at.Type.Word(), ""
				if len(at.Choices) > 0 {
					kind = strings.Join(at.Choices, " | ")
				}
				if at.Required {
					need = "required"
				}
				rows = append(rows, []any{at.Name, cyan.of(kind), need, at.Description})
				attributes = append(attributes, map[string]any{
					"name": at.Name, "type": at.Type.Word(), "required": at.Required, "choices": append([]string{}, at.Choices...), "description": at.Description,
				})
			}
			if listed = append(listed, map[string]any{"name": provider.Name, "description": provider.Description, "attributes": attributes}); !a.json {
				a.out.line("%s: %s", bold.of(provider.Name), provider.Description)
				a.out.table("  ", rows)
				a.out.line("")
			}
		}
		if a.json && err == nil {
			a.out.json(map[string]any{"providers": listed})
		}
		return err
	})
	return command
}

// flatten lists attributes, with those of a block as BLOCK.NAME.
func flatten(prefix string, attributes []*schema.Attribute) (flat []*schema.Attribute) {
	for _, at := range attributes {
		flat = append(flat, &schema.Attribute{Name: prefix + at.Name, Type: at.Type, Description: at.Description, Required: at.Required, Choices: at.Choices})
		flat = append(flat, flatten(prefix+at.Name+".", at.Attributes)...)
	}
	return flat
}
