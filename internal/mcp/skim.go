package mcp

import (
	"bytes"
	"encoding/json"
)

// Bounds on what a skimmer keeps.
const (
	maxSkimmedText     = 4 << 10
	maxSkimmedMessages = 1 << 16
)

// skimmer finds the ids in a frame that is too large to hold. A JSON decoder would hold each string whole.
type skimmer struct {
	// found are the messages that have an id.
	found   []skimmed
	isBatch bool

	current                    skimmed
	depth                      int
	begun, over                bool
	inString, escaped, inValue bool
	key                        string
	text                       []byte
}

type skimmed struct {
	id        json.RawMessage
	hasMethod bool
}

func skim(pieces ...[]byte) *skimmer {
	s := &skimmer{}
	for _, piece := range pieces {
		s.feed(piece)
	}
	return s
}

func (s *skimmer) feed(piece []byte) {
	for _, c := range piece {
		switch {
		case s.over:
			return
		case s.inString:
			s.inString = s.escaped || c != '"'
			s.escaped = !s.escaped && c == '\\'
			s.keep(c)
		case s.begun:
			s.structure(c)
		case c == '{' || c == '[':
			s.begun, s.isBatch = true, c == '['
			if !s.isBatch {
				s.depth = 1
			}
		default:
			// Only space and a byte order mark come before a frame; anything else is a log line.
			s.over = bytes.IndexByte([]byte(" \t\r\uFEFF"), c) < 0
		}
	}
}

// structure takes a byte outside strings. Depth is 1 among the members of a message.
func (s *skimmer) structure(c byte) {
	switch {
	case s.depth == 1 && c == ':':
		s.key, s.text, s.inValue = Text(bytes.TrimSpace(s.text)), s.text[:0], true
	case s.depth == 1 && c == ',':
		s.endMember()
	case c == '{' || c == '[':
		s.depth++
	case c == '}' || c == ']':
		if s.depth--; s.depth > 0 {
			return
		}
		s.endMember()
		if s.current.id != nil && len(s.found) < maxSkimmedMessages {
			s.found = append(s.found, s.current)
		}
		s.current, s.over = skimmed{}, !s.isBatch || s.depth < 0
	case c != ' ' && c != '\t':
		s.inString = c == '"'
		s.keep(c)
	}
}

func (s *skimmer) keep(c byte) {
	if s.depth == 1 && len(s.text) < maxSkimmedText {
		s.text = append(s.text, c)
	}
}

func (s *skimmer) endMember() {
	switch {
	case !s.inValue:
	case s.key == "method":
		s.current.hasMethod = true
	case s.key == "id" && len(s.text) < maxSkimmedText && json.Valid(s.text):
		s.current.id = bytes.Clone(bytes.TrimSpace(s.text))
	}
	s.text, s.inValue = s.text[:0], false
}
