package schema

import _ "embed" // for the JSON Schemas

var (
	// ServerJSON is the JSON Schema of one entry of .mcp.json.
	//
	//go:embed server.schema.json
	ServerJSON []byte
	// PlanJSON is the JSON Schema of what plan, check and apply print with --json.
	//
	//go:embed plan.schema.json
	PlanJSON []byte
)
