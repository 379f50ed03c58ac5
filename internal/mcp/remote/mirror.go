package remote

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mcpform/mcpform/internal/mcp"
)

// modernRevision returns the revision that a request's params name, or "" for a legacy request.
func modernRevision(params json.RawMessage) string {
	if !bytes.Contains(params, []byte("protocolVersion")) {
		return "" // Much quicker than parsing a large frame.
	}
	return mcp.Text(mcp.Field(params, "_meta", "io.modelcontextprotocol/protocolVersion"))
}

// rememberTools notes the mirrored arguments in a page of tools. It returns the frame
// without the tools whose annotations are invalid, which the protocol has clients hide.
func (t *transport) rememberTools(frame []byte, result json.RawMessage) []byte {
	list := mcp.Field(result, "tools")
	tools := batch(list)
	var kept [][]byte
	for _, tool := range tools {
		if t.tools.Remember(tool) {
			kept = append(kept, tool)
		} else {
			t.log("hid the tool %q, whose x-mcp-header annotation is invalid", mcp.Text(mcp.Field(tool, "name")))
		}
	}
	if len(kept) == len(tools) {
		return frame
	}
	return bytes.Replace(frame, list, slices.Concat([]byte("["), bytes.Join(kept, []byte(",")), []byte("]")), 1)
}
