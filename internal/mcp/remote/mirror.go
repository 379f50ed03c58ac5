package remote

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpform/mcpform/internal/mcp"
)

// maxSchemaDepth bounds the search for annotations, each level of which reads the schema again.
const maxSchemaDepth = 64

// mirror is an argument of a tool that is repeated in a header.
type mirror struct {
	header string
	path   []string
}

// modernRevision returns the revision that a request's params name, or "" for a legacy request.
func modernRevision(params json.RawMessage) string {
	if !bytes.Contains(params, []byte("protocolVersion")) {
		return "" // Much quicker than parsing a large frame.
	}
	return mcp.Text(mcp.Field(params, "_meta", "io.modelcontextprotocol/protocolVersion"))
}

// mirror sets the headers that repeat parts of a modern frame.
func (t *transport) mirror(header http.Header, x *exchange) {
	header.Set(headerVersion, headerValue(x.modern))
	header.Set("Mcp-Method", headerValue(x.Method))
	switch x.Method {
	case "resources/read":
		header.Set("Mcp-Name", headerValue(mcp.Text(mcp.Field(x.Params, "uri"))))
	case "tasks/get", "tasks/update", "tasks/cancel":
		header.Set("Mcp-Name", headerValue(mcp.Text(mcp.Field(x.Params, "taskId"))))
	case "prompts/get":
		header.Set("Mcp-Name", headerValue(mcp.Text(mcp.Field(x.Params, "name"))))
	case "tools/call":
		name := mcp.Text(mcp.Field(x.Params, "name"))
		header.Set("Mcp-Name", headerValue(name))
		t.mu.Lock()
		mirrors := t.mirrors[name]
		t.mu.Unlock()
		for _, m := range mirrors {
			switch value := mcp.Field(mcp.Field(x.Params, "arguments"), m.path...); {
			case value == nil || value[0] == 'n' || value[0] == '{' || value[0] == '[':
			case value[0] == '"':
				header.Set("Mcp-Param-"+m.header, headerValue(mcp.Text(value)))
			default:
				header.Set("Mcp-Param-"+m.header, mcp.IDKey(value)) // 1.0 and 1e3 go as plain integers.
			}
		}
	}
}

// headerValue wraps in base64 what a header cannot hold, and what would be taken for so wrapped.
func headerValue(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || strings.TrimSpace(text) != text ||
		strings.HasPrefix(text, "=?base64?") && strings.HasSuffix(text, "?=") {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

// rememberTools notes the mirrored arguments in a page of tools. It returns the frame
// without the tools whose annotations are invalid, which the protocol has clients hide.
func (t *transport) rememberTools(frame []byte, result json.RawMessage) []byte {
	list := mcp.Field(result, "tools")
	tools := batch(list)
	var kept [][]byte
	for _, tool := range tools {
		name := mcp.Text(mcp.Field(tool, "name"))
		var mirrors []mirror
		if !findMirrors(mcp.Field(tool, "inputSchema"), nil, true, 0, &mirrors) {
			t.log("hid the tool %q, whose x-mcp-header annotation is invalid", name)
			continue
		}
		kept = append(kept, tool)
		t.mu.Lock()
		t.mirrors[name] = mirrors
		t.mu.Unlock()
	}
	if len(kept) == len(tools) {
		return frame
	}
	return bytes.Replace(frame, list, slices.Concat([]byte("["), bytes.Join(kept, []byte(",")), []byte("]")), 1)
}

// findMirrors collects a schema's annotations, and reports whether they are valid. Direct says that only "properties" led here.
func findMirrors(schema json.RawMessage, path []string, direct bool, depth int, found *[]mirror) bool {
	if depth > maxSchemaDepth || !bytes.Contains(schema, []byte("x-mcp-header")) {
		return true
	}
	valid := true
	descend := func(inner json.RawMessage, path []string, direct bool) {
		valid = findMirrors(inner, path, direct, depth+1, found) && valid
	}
	for _, inner := range batch(schema) {
		descend(inner, nil, false)
	}
	mcp.Members(schema, func(key string, value json.RawMessage) {
		switch key {
		case "x-mcp-header":
			name := mcp.Text(value)
			taken := slices.ContainsFunc(*found, func(m mirror) bool { return strings.EqualFold(m.header, name) })
			valid = valid && direct && len(path) > 0 && !taken && httpguts.ValidHeaderFieldName(name) && primitive(mcp.Field(schema, "type"))
			*found = append(*found, mirror{name, path})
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
	kinds := slices.DeleteFunc(batch(kind), func(k []byte) bool { return mcp.Text(k) == "null" })
	if len(kinds) == 1 {
		kind = kinds[0]
	}
	return slices.Contains([]string{"string", "integer", "boolean"}, mcp.Text(kind))
}
