package workspace

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// maxKept is the size of the largest result that is kept whole, and maxKeptText that of a text in a larger one.
	maxKept, maxKeptText = 4 << 20, 256 << 10
)

// shorten makes a tool's result fit to keep. It has to be masked already, since a cut could fall within a secret.
func shorten(result json.RawMessage) json.RawMessage {
	if len(result) <= maxKept {
		return result
	}
	text := func(s string) json.RawMessage {
		block, _ := json.Marshal(map[string]string{"type": "text", "text": s})
		return block
	}
	kept := []json.RawMessage{text(fmt.Sprintf("[mcpform: the result has %d bytes, so only a part of it is shown. mcpform call prints all of it.]", len(result)))}
	room := maxKept - len(kept[0]) - 64
	for _, block := range mcp.ItemsAt(result, "content") {
		if s := mcp.TextAt(block, "text"); len(s) > maxKeptText {
			block = text(strings.ToValidUTF8(s[:maxKeptText], "") + " [cut]")
		}
		if len(block) < room {
			kept, room = append(kept, block), room-len(block)-1
		}
	}
	short, _ := json.Marshal(map[string]any{"content": kept, "isError": string(mcp.Field(result, "isError")) == "true"})
	return short
}
