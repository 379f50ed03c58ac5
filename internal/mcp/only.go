package mcp

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

type onlyTools struct {
	gate
	allowed []string

	mutex sync.Mutex
	// lists counts the open tools/list requests by id.
	lists map[string]int
}

// OnlyTools hides all but the allowed tools from a server's lists, and refuses calls of them.
func OnlyTools(server Transport, allowed []string) Transport {
	o := &onlyTools{gate: gate{newInbox(), server}, allowed: slices.Clone(allowed), lists: map[string]int{}}
	go o.pump(server, o.hide)
	return o
}

func (o *onlyTools) Write(frame []byte) error {
	return o.admit(frame, o.judge, func(id json.RawMessage) {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.lists[IDKey(id)]++
	})
}

func (o *onlyTools) judge(name json.RawMessage) string {
	if o.allows(name) {
		return ""
	}
	return fmt.Sprintf("the tool %.200q is not among the `tools` that mcpform allows this server", Text(name))
}

func (o *onlyTools) allows(name json.RawMessage) bool {
	return len(name) > 0 && name[0] == '"' && slices.Contains(o.allowed, Text(name))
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
		return keepTools(tools, func(tool []byte) bool { return o.allows(Field(tool, "name")) })
	}, "result", "tools")
}
