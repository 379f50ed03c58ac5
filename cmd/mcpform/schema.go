package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/schema"
)

func (a *app) schemaCommand() *cobra.Command {
	schemas := map[string]json.RawMessage{"server": schema.ServerJSON, "plan": schema.PlanJSON}
	command := &cobra.Command{
		Use:       "schema [server|plan]",
		Short:     "Print the JSON Schemas of a server entry and of the plan",
		Long:      "Print the JSON Schema of an entry in .mcp.json, or of the JSON of plan, check and apply.\nWith no argument, it prints an object that holds both.",
		Example:   "  mcpform schema plan > plan.schema.json",
		ValidArgs: []string{"server", "plan"},
		Args:      takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				a.out.standard(schemas)
				return nil
			}
			return a.printJSON(schemas[args[0]], oneOf("schema", args[0], command.ValidArgs))
		},
	}
	a.alwaysJSON(command)
	return command
}
