package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
)

// prose prints a server's text, ending in a newline. Its lines and tabs stay, and all else that is unsafe is escaped.
func (p *printer) prose(indent, text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		_, _ = p.WriteString(indent + escape(line, "\t") + "\n") // Flush reports a failure.
	}
}

// toolResult prints the content of a tool's result, or else its structured form.
func (p *printer) toolResult(result json.RawMessage) {
	blocks := mcp.ItemsAt(result, "content")
	for _, block := range blocks {
		switch kind := mcp.TextAt(block, "type"); kind {
		case "text":
			p.prose("", mcp.TextAt(block, "text"))
		case "image", "audio":
			p.binary(kind, mcp.TextAt(block, "mimeType"), mcp.TextAt(block, "data"))
		case "resource":
			p.resource(mcp.Field(block, "resource"))
		case "resource_link":
			p.line("[link: %s]", mcp.TextAt(block, "uri"))
		default:
			p.line("[content of type %q; --json shows it]", kind)
		}
	}
	if structured := mcp.Field(result, "structuredContent"); len(blocks) == 0 && structured != nil {
		p.json(structured)
	}
}

// contents prints the result of reading a resource.
func (p *printer) contents(result json.RawMessage) {
	all := mcp.ItemsAt(result, "contents")
	for _, contents := range all {
		if len(all) > 1 && mcp.Field(contents, "blob") == nil {
			p.line("%s", faint.of("["+mcp.TextAt(contents, "uri")+"]"))
		}
		p.resource(contents)
	}
}

func (p *printer) resource(contents json.RawMessage) {
	if blob := mcp.Field(contents, "blob"); blob != nil && string(blob) != "null" {
		p.binary(mcp.TextAt(contents, "uri"), mcp.TextAt(contents, "mimeType"), mcp.Text(blob))
	} else {
		p.prose("", mcp.TextAt(contents, "text"))
	}
}

// binary describes data that is in base64.
func (p *printer) binary(what, mimeType, data string) {
	size := base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(data, "=")))
	p.line("[%s: %s, %s; --json has it in base64]", what, cmp.Or(mimeType, "binary"), count(size, "byte"))
}
