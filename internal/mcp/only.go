package mcp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

type onlyTools struct {
	*inbox
	server  Transport
	allowed []string

	mutex sync.Mutex
	// lists counts the open tools/list requests by id.
	lists map[string]int
}

// OnlyTools hides all but the allowed tools from a server's lists, and refuses calls of them.
// The rest of a batch goes on, and its refusals come in a batch of their own.
func OnlyTools(server Transport, allowed []string) Transport {
	o := &onlyTools{inbox: newInbox(), server: server, allowed: slices.Clone(allowed), lists: map[string]int{}}
	go o.pump(server, o.hide)
	return o
}

func (o *onlyTools) Close() error {
	o.close()
	return o.server.Close()
}

func (o *onlyTools) Write(frame []byte) error {
	var refusals [][]byte
	kept := sift(frame, func(part []byte) []byte {
		refusal, ok := o.check(part)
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
		o.answer(joinAnswers(refusals, isBatch))
	}
	if kept == nil {
		return nil
	}
	return o.server.Write(kept)
}

// check lets a message pass only if no parser could read it as a call of another tool.
// Parsers differ in which of repeated keys they take, and in whether case matters, so every reading must be allowed.
func (o *onlyTools) check(message []byte) (refusal []byte, ok bool) {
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
			if why := o.objection(params); why != "" {
				return refuse(CodeInvalidParams, why)
			}
		}
	}
	if isList {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		for _, id := range ids {
			o.lists[IDKey(id)]++
		}
	}
	return nil, true
}

// objection says why a call with these params is refused, or returns "".
func (o *onlyTools) objection(params []json.RawMessage) (why string) {
	const unnamed = "the call names no tool"
	if len(params) == 0 {
		return unnamed
	}
	for _, object := range params {
		named := false
		Members(object, func(key string, value json.RawMessage) {
			if resembles(key, "name") {
				if named = true; !o.allows(value) {
					why = fmt.Sprintf("the tool %.200q is not among the `tools` that mcpform allows this server", Text(value))
				}
			}
		})
		if !named {
			return unnamed
		}
	}
	return why
}

func (o *onlyTools) allows(name json.RawMessage) bool {
	return len(name) > 0 && name[0] == '"' && slices.Contains(o.allowed, Text(name))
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

// hide takes the other tools out of an answer to tools/list.
func (o *onlyTools) hide(message []byte) []byte {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.lists) == 0 {
		return message
	}
	m, _ := Peek(message)
	key := IDKey(m.ID)
	// Only a list settles the request, or the answer to another with the same id would let the list through.
	if o.lists[key] == 0 || Field(m.Result, "tools") == nil {
		return message
	}
	if o.lists[key]--; o.lists[key] == 0 {
		delete(o.lists, key)
	}
	return rewrite(message, func(tools []byte) []byte {
		if _, ok := Elements(tools); !ok {
			return tools
		}
		kept := sift(tools, func(tool []byte) []byte {
			if o.allows(Field(tool, "name")) {
				return tool
			}
			return nil
		})
		if kept == nil {
			return []byte("[]")
		}
		return kept
	}, "result", "tools")
}
