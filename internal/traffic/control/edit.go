package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
)

// edited returns the frame that is to go in the place of a held message.
func (h *Hub) edited(ids []string, edit []byte) ([]byte, error) {
	items, err := h.list(ids)
	if err != nil || len(ids) != 1 {
		return nil, notHeld(strings.Join(ids, " "))
	}
	frame, err := revise(items[0].Frame, edit, h.secrets)
	if err != nil {
		return nil, diag.New("the edit is refused: "+err.Error(), fmt.Sprintf("Message %s is still held.", ids[0]))
	}
	return frame, nil
}

// revise checks an edit of a masked frame, and returns it on one line with the secrets back in.
// If only space differs, it returns the original.
func revise(original, edit []byte, secrets masker) ([]byte, error) {
	var line, shown bytes.Buffer
	edit, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), edit)
	if err := json.Compact(&line, edit); err != nil {
		var syntax *json.SyntaxError
		if errors.As(json.Unmarshal(edit, new(json.RawMessage)), &syntax) {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(edit[:max(0, syntax.Offset-1)], []byte("\n")), syntax)
		}
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	masked := secrets.mask(original)
	if json.Compact(&shown, masked) == nil && bytes.Equal(shown.Bytes(), line.Bytes()) {
		return original, nil
	}
	if !jsontext.Value(line.Bytes()).IsValid() {
		return nil, errors.New("it repeats a key, or has text that is not Unicode")
	}
	parts, _ := mcp.Parts(line.Bytes())
	if len(parts) == 0 {
		return nil, errors.New("it is not JSON-RPC: a batch cannot be empty")
	}
	for _, part := range parts {
		if fault := faultOf(part); fault != "" {
			return nil, errors.New("it is not JSON-RPC: " + fault)
		}
	}
	frame, err := secrets.unmask(line.Bytes(), masked)
	switch {
	case err != nil:
		return nil, err
	case len(frame) > mcp.MaxFrame:
		return nil, fmt.Errorf("it is larger than %d MiB", mcp.MaxFrame>>20)
	case !slices.Equal(duties(frame), duties(original)):
		return nil, fmt.Errorf("it has to stay %s, so that each request gets its answer", shorten(listed(duties(masked))))
	}
	return frame, nil
}

func listed(duties []string) string {
	if len(duties) == 0 {
		return "a notification"
	}
	return strings.Join(duties, " and ")
}

// duties words the requests and responses in a frame, in an order of their own.
func duties(frame []byte) (words []string) {
	for _, m := range mcp.Messages(frame) {
		id := mcp.IDKey(m.ID)
		if text, quoted := strings.CutPrefix(id, `"`); quoted {
			id = strconv.Quote(text)
		}
		if m.IsRequest() {
			words = append(words, "a request with the id "+id)
		} else if m.IsResponse() {
			words = append(words, "a response with the id "+id)
		}
	}
	slices.Sort(words)
	return words
}

// faultOf says why some compact JSON is not a JSON-RPC message, or returns "".
func faultOf(message []byte) string {
	begins := func(value []byte, with string) bool { return len(value) > 0 && strings.IndexByte(with, value[0]) >= 0 }
	m, ok := mcp.Peek(message)
	call := mcp.Field(message, "method") != nil
	_, notInteger := strconv.ParseInt(string(mcp.Field(m.Error, "code")), 10, 64)
	switch {
	case !ok:
		return "a message is an object"
	case mcp.TextAt(message, "jsonrpc") != "2.0":
		return `"jsonrpc" has to be "2.0"`
	case m.ID != nil && !begins(m.ID, `"-0123456789`) && (m.Error == nil || string(m.ID) != "null"):
		return `"id" has to be a string or a number`
	case call && m.Method == "":
		return `"method" has to be a name`
	case call && (m.Result != nil || m.Error != nil):
		return `a message with a "method" has no "result" or "error"`
	case m.Params != nil && !begins(m.Params, "{["):
		return `"params" has to be an object or an array`
	case !call && (m.Result == nil) == (m.Error == nil):
		return `a message has one of "method", "result" and "error"`
	case m.Result != nil && m.ID == nil:
		return `a response has an "id"`
	case m.Error != nil && (notInteger != nil || !begins(mcp.Field(m.Error, "message"), `"`)):
		return `"error" has a whole number as its "code", and a "message"`
	}
	return ""
}
