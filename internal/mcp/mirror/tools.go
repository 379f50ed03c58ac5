package mirror

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpform/mcpform/internal/mcp"
)

// maxSchemaDepth bounds the search for annotations, each level of which reads the schema again.
const maxSchemaDepth = 64

// argument is one of a tool's that is repeated in a header.
type argument struct {
	header string
	path   []string
}

// Tools knows which arguments go in headers, for the tools that it has been shown. It is safe for concurrent use.
type Tools struct{ arguments sync.Map }

// Remember notes a tool's definition, and reports whether its annotations are valid.
func (t *Tools) Remember(tool json.RawMessage) bool {
	var found []argument
	valid := find(mcp.Field(tool, "inputSchema"), nil, true, 0, &found)
	if name := mcp.TextAt(tool, "name"); valid && found != nil {
		t.arguments.Store(name, found)
	} else {
		t.arguments.Delete(name)
	}
	return valid
}

// find collects a schema's annotations, and reports whether they are valid. Direct says that only "properties" led here.
func find(schema json.RawMessage, path []string, direct bool, depth int, found *[]argument) bool {
	if depth > maxSchemaDepth || !bytes.Contains(schema, []byte("x-mcp-header")) {
		return true
	}
	valid := true
	descend := func(inner json.RawMessage, path []string, direct bool) {
		valid = find(inner, path, direct, depth+1, found) && valid
	}
	for _, inner := range mcp.ItemsAt(schema) {
		descend(inner, nil, false)
	}
	mcp.Members(schema, func(key string, value json.RawMessage) {
		switch key {
		case "x-mcp-header":
			name := mcp.Text(value)
			taken := slices.ContainsFunc(*found, func(m argument) bool { return strings.EqualFold(m.header, name) })
			valid = valid && direct && len(path) > 0 && !taken && httpguts.ValidHeaderFieldName(name) && primitive(mcp.Field(schema, "type"))
			*found = append(*found, argument{name, path})
		case "properties":
			mcp.Members(value, func(name string, inner json.RawMessage) { descend(inner, append(slices.Clip(path), name), direct) })
		case "default", "const", "enum", "examples": // These hold values, not schemas.
		default:
			descend(value, nil, false)
		}
	})
	return valid
}

// primitive reports whether a schema's type is one that a header may carry, perhaps beside null.
func primitive(kind json.RawMessage) bool {
	kinds := slices.DeleteFunc(mcp.ItemsAt(kind), func(k json.RawMessage) bool { return mcp.Text(k) == "null" })
	if len(kinds) == 1 {
		kind = kinds[0]
	}
	return slices.Contains([]string{"string", "integer", "boolean"}, mcp.Text(kind))
}
