package mcp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// Elements returns the elements of a JSON array, which share its memory, and reports whether it was one.
func Elements(array []byte) (elements [][]byte, ok bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(array), []byte("[")) {
		return nil, false
	}
	decoder := newDecoder(array)
	defer decoder.free()
	if _, err := decoder.ReadToken(); err != nil {
		return nil, false
	}
	for decoder.PeekKind() != ']' {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		end := int(decoder.InputOffset())
		elements = append(elements, array[end-len(value):end:end])
	}
	if _, err := decoder.ReadToken(); err != nil || len(bytes.TrimSpace(array[decoder.InputOffset():])) > 0 {
		return nil, false
	}
	return elements, true
}

// Parts returns the elements of a batch, or else the frame alone.
func Parts(frame []byte) (parts [][]byte, isBatch bool) {
	if parts, isBatch = Elements(frame); !isBatch {
		parts = [][]byte{frame}
	}
	return parts, isBatch
}

// Array returns the JSON array of some values.
func Array(values [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
}

// Messages returns the envelope of a frame, or those of a batch.
func Messages(frame []byte) (messages []Message) {
	sift(frame, func(part []byte) []byte {
		if m, ok := Peek(part); ok {
			messages = append(messages, m)
		}
		return part
	})
	return messages
}

// IDKey returns a key under which a request meets its answer, even if the other end spells the id anew,
// as 1 for 1.0. It holds on to none of the frame.
func IDKey(id json.RawMessage) string {
	if len(id) > 0 && id[0] == '"' {
		return `"` + Text(id)
	}
	if bytes.ContainsAny(id, ".eE") {
		if number, err := strconv.ParseFloat(string(id), 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return string(id)
}

// sift passes a lone value, or each element of an array, through f, which returns it, another, or nil to drop it.
// If f changes nothing the frame itself is returned, and if it drops everything, nil.
func sift(frame []byte, f func(part []byte) []byte) []byte {
	parts, isBatch := Elements(frame)
	if !isBatch {
		return f(frame)
	}
	var kept [][]byte
	changed := false
	for _, part := range parts {
		result := f(part)
		changed = changed || !bytes.Equal(result, part)
		if result != nil {
			kept = append(kept, result)
		}
	}
	if !changed {
		return frame
	}
	return joinBatch(kept)
}

// joinBatch returns an array of the parts, or nil if there are none.
func joinBatch(parts [][]byte) []byte {
	if len(parts) == 0 {
		return nil
	}
	return Array(parts)
}

// rewrite replaces each value that keys lead to with what f makes of it, and keeps every other byte.
func rewrite(object []byte, f func(value []byte) []byte, keys ...string) []byte {
	return rewriteAlike(object, func(key, wanted string) bool { return key == wanted }, f, keys...)
}

// rewriteAlike is rewrite, for every key that is like the wanted one.
func rewriteAlike(object []byte, like func(key, wanted string) bool, f func(value []byte) []byte, keys ...string) []byte {
	if len(keys) == 0 {
		return f(object)
	}
	decoder := newDecoder(object)
	defer decoder.free()
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return object
	}
	var result []byte
	copied := 0
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadValue()
		if err != nil {
			return object
		}
		wanted := like(Text(json.RawMessage(name)), keys[0])
		value, err := decoder.ReadValue()
		if err != nil {
			return object
		}
		if end := int(decoder.InputOffset()); wanted {
			start := end - len(value)
			result = append(append(result, object[copied:start]...), rewriteAlike(object[start:end:end], like, f, keys[1:]...)...)
			copied = end
		}
	}
	return append(result, object[copied:]...)
}

// Replace sets the value that keys lead to, if there is one, and keeps every other byte.
func Replace(object, value []byte, keys ...string) []byte {
	return rewrite(object, func([]byte) []byte { return value }, keys...)
}

// Cancels returns the key of the request that a message calls off, if it does.
func (m Message) Cancels() (key string, ok bool) {
	if m.Method != "notifications/cancelled" {
		return "", false
	}
	return IDKey(Field(m.Params, "requestId")), true
}

// isListen reports whether a method's request stays open for as long as the client likes.
func isListen(method string) bool { return method == "subscriptions/listen" }
