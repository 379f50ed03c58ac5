package mcp

import (
	"bytes"
	"fmt"
	"slices"
)

// session is what a client has agreed with its server, and a new server must be told.
type session struct {
	// initialize and initialized are the legacy handshake, as far as it has got.
	initialize, initialized []byte
	// settings are the requests with a lasting effect, oldest first.
	settings []setting
	// meta is the _meta for a modern health check. It is set once a modern request has succeeded.
	meta []byte
}

type setting struct {
	subject string
	request []byte
}

// matters reports whether the session would change if this request succeeded.
func (s *session) matters(m Message) bool {
	switch m.Method {
	case "initialize", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return true
	}
	return s.initialize == nil && s.meta == nil && Field(m.Params, "_meta", MetaPrefix+"protocolVersion") != nil
}

// accept notes a request that matters, and has succeeded.
func (s *session) accept(request []byte) {
	m, _ := Peek(request)
	switch m.Method {
	case "initialize":
		s.initialize = request
	case "logging/setLevel":
		s.set("level", request)
	case "resources/subscribe":
		s.set("resource "+TextAt(m.Params, "uri"), request)
	case "resources/unsubscribe":
		s.set("resource "+TextAt(m.Params, "uri"), nil)
	default:
		s.meta = clientMeta(m.Params)
	}
}

// clientMeta returns the _meta for a request that goes with a modern one of the client.
func clientMeta(params []byte) []byte {
	// The client's own values, since some servers keep those of the first request that they get.
	var members [][]byte
	for _, key := range []string{"protocolVersion", "clientCapabilities", "clientInfo"} {
		if value := Field(params, "_meta", MetaPrefix+key); value != nil {
			members = append(members, fmt.Appendf(nil, "%q:%s", MetaPrefix+key, value))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}

func (s *session) set(subject string, request []byte) {
	s.settings = slices.DeleteFunc(s.settings, func(old setting) bool { return old.subject == subject })
	if request != nil {
		s.settings = append(s.settings, setting{subject, request})
	}
}

// check returns a health check, or nil before the handshake is done.
func (s *session) check(id []byte) []byte {
	switch {
	case s.initialize != nil && s.initialized != nil:
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"ping"}`, id)
	case s.initialize == nil && s.meta != nil:
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"server/discover","params":{"_meta":%s}}`, id, s.meta)
	}
	return nil
}
