package remote

import (
	"bytes"
	"encoding/json"

	"github.com/mcpform/mcpform/internal/mcp"
)

// modernRevision returns the revision that a request's params name, or "" for a legacy request.
func modernRevision(params json.RawMessage) string {
	if !bytes.Contains(params, []byte("protocolVersion")) {
		return "" // Much quicker than parsing a large frame.
	}
	return mcp.TextAt(params, "_meta", mcp.MetaPrefix+"protocolVersion")
}

// rememberTools notes the mirrored arguments in a page of tools. It returns the frame
// without the tools whose annotations are invalid, which the protocol has clients hide.
func (t *transport) rememberTools(frame []byte, result json.RawMessage) []byte {
	list := mcp.Field(result, "tools")
	tools := mcp.ItemsAt(list)
	var kept [][]byte
	for _, tool := range tools {
		if t.tools.Remember(tool) {
			kept = append(kept, tool)
		} else {
			t.log("hid the tool %q, whose x-mcp-header annotation is invalid", mcp.TextAt(tool, "name"))
		}
	}
	if len(kept) == len(tools) {
		return frame
	}
	return bytes.Replace(frame, list, mcp.Array(kept), 1)
}
