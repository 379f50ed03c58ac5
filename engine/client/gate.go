package client

import (
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// State says whether a client loads an entry.
type State string

// The states. An entry that is invalid, awaiting approval or rejected does not hide one of a wider scope.
const (
	Enabled  State = "enabled"
	Invalid  State = "invalid"
	Pending  State = "awaiting-approval"
	Rejected State = "rejected"
	Disabled State = "disabled"
	Blocked  State = "blocked"
)

// Reader returns the content of a client's file, or nil if it cannot be had.
type Reader func(path string, syntax document.Syntax) *document.Node

// Gate judges a valid entry by the client's other settings, and gives the reason if it will not load.
type Gate func(scope schema.Scope, name string, entry document.Object) (State, string)

// OpenGate is the gate that lets every entry load.
func OpenGate(schema.Scope, string, document.Object) (State, string) { return Enabled, "" }

// Gate returns the client's verdict on entries here.
func (c *Client) Gate(m Machine, read Reader) Gate {
	own := Gate(OpenGate)
	if c.gate != nil {
		own = c.gate(m, read)
	}
	// Claude Code, which looks in several places, has its own rules for a folder that is not trusted.
	untrusted := c.layers == nil && c.Trust(m, read) == Untrusted
	return func(scope schema.Scope, name string, entry document.Object) (State, string) {
		if l := c.Files[scope]; l != nil && l.Shape.SwitchedOff(entry) {
			return Disabled, "its entry for " + c.Title + " says so"
		}
		state, reason := own(scope, name, entry)
		if state == Enabled && untrusted && scope == schema.Project {
			return Pending, c.Title + " skips project files until you trust this folder"
		}
		return state, reason
	}
}

// Trust says whether a client trusts a folder. mcpform only ever reads that.
type Trust string

// The answers.
const (
	Trusted   Trust = "yes"
	Untrusted Trust = "no"
	// TrustUnknown is for a client that keeps the answer where mcpform does not look.
	TrustUnknown Trust = "unknown"
	// TrustNotAsked is for a client that is not known to ask, and for the global configuration.
	TrustNotAsked Trust = "not-asked"
)

func trustIf(trusted bool) Trust {
	if trusted {
		return Trusted
	}
	return Untrusted
}

func unknownTrust(Machine, Reader) Trust { return TrustUnknown }

// Trust returns whether the client trusts the project's folder.
func (c *Client) Trust(m Machine, read Reader) Trust {
	if c.trust == nil || m.Project == "" {
		return TrustNotAsked
	}
	return c.trust(m, read)
}
