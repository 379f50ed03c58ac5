package control

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/traffic"
)

// Rule says which messages are held: those of any of its methods or tools, if it has some, that go in its direction, if it has one.
type Rule struct {
	// A name that ends in * stands for all that begin like it.
	Methods   []string          `json:"methods,omitempty"`
	Tools     []string          `json:"tools,omitempty"`
	Direction traffic.Direction `json:"direction,omitempty"`
}

func (r *Rule) matches(d traffic.Direction, parts []part) bool {
	if r == nil || r.Direction != "" && r.Direction != d {
		return false
	}
	return len(r.Methods)+len(r.Tools) == 0 || slices.ContainsFunc(parts, func(p part) bool { return among(r.Methods, p.method) || among(r.Tools, p.tool) })
}

func among(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// String words the mode of a proxy. Without a rule it is passthrough.
func (r *Rule) String() string {
	if r == nil {
		return "passthrough"
	}
	names := slices.Clone(r.Methods)
	for _, tool := range r.Tools {
		names = append(names, "tool "+tool)
	}
	if len(names) == 0 {
		names = []string{"everything"}
	}
	return "holding " + strings.Join(names, ", ") + map[traffic.Direction]string{traffic.ToServer: " to the server", traffic.ToClient: " to the client"}[r.Direction]
}

// Mode words what a proxy does with messages.
func (p Proxy) Mode() string {
	if p.WatchOnly {
		return "watch only"
	}
	return p.Rule.String()
}
