package mcp

import (
	"cmp"
	"encoding/json"
	"strings"
)

// gate is what the wrappers that keep tools from a client have in common.
type gate struct {
	*inbox
	server Transport
}

func (g *gate) Close() error {
	g.close()
	return g.server.Close()
}

// verdict says why a call of a tool is refused, or returns "". The name is raw, and need not be a string.
type verdict func(name json.RawMessage) string

// admit sends a frame on without the calls that are refused, and answers those. listing is told the id of each tools/list.
// The rest of a batch goes on, and its refusals come in a batch of their own.
func (g *gate) admit(frame []byte, judge verdict, listing func(id json.RawMessage)) error {
	var refusals [][]byte
	kept := sift(frame, func(part []byte) []byte {
		refusal, ok := screen(part, judge, listing)
		if ok {
			return part
		}
		if refusal != nil {
			refusals = append(refusals, refusal)
		}
		return nil
	})
	if len(refusals) > 0 {
		_, isBatch := Elements(frame)
		g.answer(joinAnswers(refusals, isBatch))
	}
	if kept == nil {
		return nil
	}
	return g.server.Write(kept)
}

// screen lets a message pass only if no parser could read it as a call that is refused.
// Parsers differ in which of repeated keys they take, and in whether case matters, so every reading must be allowed.
func screen(message []byte, judge verdict, listing func(id json.RawMessage)) (refusal []byte, ok bool) {
	var ids, methods, params []json.RawMessage
	if !Members(message, func(key string, value json.RawMessage) {
		switch {
		case resembles(key, "id"):
			ids = append(ids, value)
		case resembles(key, "method"):
			methods = append(methods, value)
		case resembles(key, "params"):
			params = append(params, value)
		}
	}) {
		return ErrorFrame(nil, CodeInvalidRequest, "a message must be one JSON object"), false
	}
	refuse := func(code int, why string) ([]byte, bool) {
		if len(ids) == 0 {
			return nil, false
		}
		return ErrorFrame(ids[len(ids)-1], code, why), false
	}
	isList := false
	for _, method := range methods {
		switch name := Text(method); {
		case method[0] != '"' && string(method) != "null":
			// JavaScript would make a string of ["tools/call"].
			return refuse(CodeInvalidRequest, "the method must be a string")
		case resembles(name, "tools/list"):
			isList = true
		case resembles(name, "tools/call"):
			if why := objection(params, judge); why != "" {
				return refuse(CodeInvalidParams, why)
			}
		}
	}
	if isList && listing != nil {
		for _, id := range ids {
			listing(id)
		}
	}
	return nil, true
}

// objection says why a call with these params is refused, or returns "".
func objection(params []json.RawMessage, judge verdict) (why string) {
	const unnamed = "the call names no tool"
	if len(params) == 0 {
		return unnamed
	}
	for _, object := range params {
		named := false
		Members(object, func(key string, value json.RawMessage) {
			if resembles(key, "name") {
				named, why = true, cmp.Or(judge(value), why)
			}
		})
		if !named {
			return unnamed
		}
	}
	return why
}

// resembles reports whether a lenient parser could take text for word. Those in C stop at a NUL, and some
// ignore case, dashes and underscores.
func resembles(text, word string) bool {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.EqualFold(word, strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r <= ' ' {
			return -1
		}
		return r
	}, text))
}

// keepTools returns a list with only the tools to keep. What is no list stays as it is.
func keepTools(tools []byte, keep func(tool []byte) bool) []byte {
	if _, ok := Elements(tools); !ok {
		return tools
	}
	kept := sift(tools, func(tool []byte) []byte {
		if keep(tool) {
			return tool
		}
		return nil
	})
	if kept == nil {
		return []byte("[]")
	}
	return kept
}
