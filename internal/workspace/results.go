package workspace

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/internal/mcp"
)

// maskJSON hides secrets in each string and number, however they are escaped, and keeps every other byte.
func maskJSON(value json.RawMessage, mask func(string) string) json.RawMessage {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var masked []byte
	for copied := 0; ; {
		kind := decoder.PeekKind()
		if kind != '"' && kind != '0' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(masked, value[copied:]...)
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return json.RawMessage("null")
		}
		text := string(raw)
		if kind == '"' {
			text = mcp.Text(json.RawMessage(raw))
		}
		hide := mask
		if holdsBinary(decoder) {
			hide = func(text string) string { return maskBase64(text, mask) }
		}
		if hidden := hide(text); hidden != text && !isProtocol(decoder, text) {
			end := int(decoder.InputOffset())
			masked, _ = jsontext.AppendQuote(append(masked, value[copied:end-len(raw)]...), hidden) // What is not Unicode becomes U+FFFD.
			copied = end
		}
	}
}

// isProtocol reports whether the text just read is one of the protocol's own keys or types, which a short secret may be part of.
func isProtocol(decoder *jsontext.Decoder, text string) bool {
	kind, read := decoder.StackIndex(decoder.StackDepth())
	if kind != '{' || read%2 == 0 && decoder.StackPointer().LastToken() != "type" {
		return false
	}
	return slices.Contains(strings.Fields(`content contents structuredContent isError type text image audio resource resource_link data blob mimeType
		tools prompts resources resourceTemplates name title description uri uriTemplate arguments inputSchema outputSchema
		properties required items object array string number integer boolean null`), text)
}

// holdsBinary reports whether the value just read is where a result has an image, a sound or a blob.
func holdsBinary(decoder *jsontext.Decoder) bool {
	if decoder.StackDepth() > 4 {
		return false
	}
	return slices.ContainsFunc([]string{"/content/*/data", "/content/*/resource/blob", "/contents/*/blob"}, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(decoder.StackPointer()))
		return matched
	})
}

// maskBase64 masks what is encoded, and leaves the encoding valid.
func maskBase64(text string, mask func(string) string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return mask(text)
	}
	if hidden := mask(string(data)); hidden != string(data) {
		return base64.StdEncoding.EncodeToString([]byte(hidden))
	}
	return text
}
