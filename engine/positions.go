package engine

import (
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// Positions says where each change comes from: drift from its entry in a project's file, and any other change
// from its block. With no block, it is the entry, or else the lock's line. Only reports need them, so plans do not pay for them.
func (p *Plan) Positions() map[*plan.Change]diag.Position {
	s, positions := p.survey, map[*plan.Change]diag.Position{}
	entries := map[*client.Target]map[string]*document.Node{}
	for _, st := range p.steps {
		if st.change == nil {
			continue
		}
		t := st.target
		table, _ := s.table(t) // The plan has read it.
		if entries[t] == nil {
			entries[t] = table.Index()
		}
		edited := st.change.Cause == plan.Drift && t.Scope == schema.Project
		switch w, entry := p.desired.entries[t][st.Name], entries[t][st.Name]; {
		case entry != nil && (edited || w == nil):
			positions[st.change] = s.at(t, entry)
		case table != nil && edited:
			positions[st.change] = s.at(t, table)
		case w != nil:
			positions[st.change] = w.server.At("")
		case p.book.lockName(t) != "":
			positions[st.change] = p.book.lock.Position("files", p.book.lockName(t), st.Name)
		}
	}
	for _, c := range p.Changes {
		if len(c.Clients) > 0 {
			continue
		}
		for _, server := range p.desired.Servers { // It is a live object.
			if server.Name == c.Server && server.Scope == c.Scope {
				positions[c] = server.At("")
			}
		}
	}
	return positions
}

// Callers gives, for the name of each file of a module that declares servers, the position of a block that calls it.
func (p *Plan) Callers() map[string]diag.Position {
	callers := map[string]diag.Position{}
	for _, server := range slices.Backward(p.desired.Servers) {
		if name, at := server.Module(); name != "" {
			callers[server.At("").File] = at
		}
	}
	return callers
}
