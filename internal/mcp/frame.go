package mcp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Codes of the errors that mcpform answers with itself. Its own lie outside the range that JSON-RPC reserves.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	// CodeUnavailable says that the server ended, or cannot be reached.
	CodeUnavailable = -31000
	// CodeTooLarge says that a frame is past MaxFrame.
	CodeTooLarge = -31001
	// CodeTimeout says that a call took longer than its server's timeout.
	CodeTimeout = -31002
	// CodeNeedsLogin says that the server refused the credentials, or wants some.
	CodeNeedsLogin = -31003
	// CodeDropped says that somebody dropped the request, or its answer, at the proxy.
	CodeDropped = -31010
)

// Codes by which the modern generation refuses a request's headers, and its revision. The latter lists the good ones.
const (
	CodeHeaderMismatch = -32020
	CodeBadVersion     = -32022
)

// MetaPrefix begins the protocol's own keys in _meta.
const MetaPrefix = "io.modelcontextprotocol/"

// Message is the envelope of a frame. Its raw parts share memory with the frame, and are nil if they are not there.
type Message struct {
	// ID is as written, so 1 and "1" differ.
	ID                    json.RawMessage
	Method                string
	Params, Result, Error json.RawMessage
}

// IsRequest reports whether the message wants an answer.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether the message is an answer.
func (m Message) IsResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// Failure returns the error of an answer, or nil if it has none. Some servers write "error": null beside a result.
func (m Message) Failure() json.RawMessage {
	if string(m.Error) == "null" {
		return nil
	}
	return m.Error
}

// Peek reads the envelope of a frame. It returns false for anything but a JSON object, a batch included.
func Peek(frame []byte) (m Message, ok bool) {
	ok = Members(frame, func(key string, value json.RawMessage) {
		switch key {
		case "id":
			m.ID = value
		case "method":
			m.Method = Text(value)
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = value
		}
	})
	if string(m.Result) == "null" && m.Failure() != nil { // Some servers write both members always.
		m.Result = nil
	}
	return m, ok
}

// Members calls f for each member of a JSON object, in order, and reports whether it was one.
func Members(object []byte, f func(key string, value json.RawMessage)) bool {
	decoder := newDecoder(object)
	defer decoder.free()
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadValue()
		if err != nil {
			return false
		}
		key := Text(json.RawMessage(name))
		value, err := decoder.ReadValue()
		if err != nil {
			return false
		}
		end := int(decoder.InputOffset())
		f(key, object[end-len(value):end:end])
	}
	_, err := decoder.ReadToken()
	return err == nil && len(bytes.TrimSpace(object[decoder.InputOffset():])) == 0
}

// Field follows keys into nested objects, and returns nil if one is not there. Of repeated keys the last counts.
func Field(object json.RawMessage, keys ...string) json.RawMessage {
	for _, wanted := range keys {
		var found json.RawMessage
		Members(object, func(key string, value json.RawMessage) {
			if key == wanted {
				found = value
			}
		})
		object = found
	}
	return object
}

// Text returns a JSON string's text, or "" for any other value.
func Text(value json.RawMessage) string {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	var short [64]byte
	text, _ := jsontext.AppendUnquote(short[:0], value) // What is not Unicode becomes U+FFFD.
	return string(text)
}

// TextAt returns the string that keys lead to, or "".
func TextAt(object json.RawMessage, keys ...string) string { return Text(Field(object, keys...)) }

// ItemsAt returns the elements of the array that keys lead to. Any other value has none.
func ItemsAt(object json.RawMessage, keys ...string) (items []json.RawMessage) {
	elements, _ := Elements(Field(object, keys...))
	for _, element := range elements {
		items = append(items, element)
	}
	return items
}

// CodeOf returns the code of an error object, or 0.
func CodeOf(problem json.RawMessage) int {
	code, _ := strconv.Atoi(string(Field(problem, "code")))
	return code
}

// ResultFrame returns the answer to a request that succeeded.
func ResultFrame(id, result []byte) []byte {
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), result, []byte("}"))
}

// ErrorFrame returns the answer to a request that failed. A nil id is written as null.
func ErrorFrame(id json.RawMessage, code int, message string) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	body, _ := json.Marshal(map[string]any{"code": code, "message": message})
	return bytes.Join([][]byte{[]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"error":`), body, []byte("}")}, nil)
}
