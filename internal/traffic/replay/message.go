// Package replay plays one side of a recording again: the client's to a server, or the server's to a client.
package replay

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

const (
	initialize   = "initialize"
	discover     = "server/discover"
	listen       = "subscriptions/listen"
	acknowledged = "notifications/subscriptions/acknowledged"
	cancelled    = "notifications/cancelled"
	progress     = "notifications/progress"
	subscription = mcp.MetaPrefix + "subscriptionId"
)

// A message is a recorded one, or one that has just come.
type message struct {
	mcp.Message
	frame []byte

	fromClient bool
	sequence   int64
	// passed is what a modified message became.
	passed []byte
	// peer is a request's answer, or an answer's request. A subscription's answer is its acknowledgement.
	peer *message
}

// split returns the messages of a frame or a batch.
func split(frame []byte) (messages []*message) {
	parts, _ := mcp.Parts(frame)
	for _, part := range parts {
		if m, ok := mcp.Peek(part); ok {
			messages = append(messages, &message{Message: m, frame: part})
		}
	}
	return messages
}

// answers returns the id of the request that the message answers, or nil.
func (m *message) answers() json.RawMessage {
	switch {
	case m.IsResponse():
		return m.ID
	case m.Method == acknowledged:
		return mcp.Field(m.Params, "_meta", subscription)
	}
	return nil
}

// subject returns the tool, prompt or resource that a request is about.
func (m *message) subject() string {
	if name := mcp.TextAt(m.Params, "name"); name != "" {
		return name
	}
	return mcp.TextAt(m.Params, "uri")
}

// content returns what a message says, without its envelope. A request's or a notification's _meta is envelope too.
func (m *message) content() map[string]any {
	switch {
	case m.Failure() != nil:
		return map[string]any{"error": decode(m.Error)}
	case m.Result != nil:
		return map[string]any{"result": decode(m.Result)}
	}
	params := decode(m.Params)
	if params == nil {
		params = map[string]any{}
	}
	if members, ok := params.(map[string]any); ok {
		delete(members, "_meta")
		if arguments, _ := members["arguments"].(map[string]any); arguments != nil && len(arguments) == 0 {
			delete(members, "arguments")
		}
	}
	return map[string]any{"params": params}
}

// with returns an object in which the member under some keys is set. The other members keep their order and bytes.
func with(object, value []byte, keys ...string) []byte {
	if len(keys) == 0 {
		return value
	}
	var members [][]byte
	found := false
	add := func(key string, old json.RawMessage) {
		if key == keys[0] {
			old, found = with(old, value, keys[1:]...), true
		}
		members = append(members, slices.Concat(traffic.Encode(key), []byte(":"), old))
	}
	if mcp.Members(object, add); !found {
		add(keys[0], nil)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// decode keeps numbers as they are written. What is not JSON is nil.
func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}
