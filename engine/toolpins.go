package engine

import (
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/toolpin"
	"github.com/mcpform/mcpform/schema"
)

// noToolPins stands in for the digest while the tools are not pinned. No launcher accepts it, and no apply writes it.
const noToolPins = "missing"

// checkToolPins notes the servers whose tools are not pinned as they have to be.
func checkToolPins(d *Desired, pins *Pins) {
	for _, server := range d.Servers {
		own := pins.Of(server).Get(record.Tools, PinKey(server))
		if server.Launch == nil || own == nil && !server.PinTools {
			continue
		}
		misfit := Misfit{At: server.At("pin_tools"), Flags: " --tools", Blocks: server.PinTools}
		switch pinned := toolpin.Read(pins.Get(record.Tools, server)); {
		case pinned == nil && own != nil:
			misfit.Summary = fmt.Sprintf("the pin of the tools of server %q is damaged", server.Name)
		case pinned == nil:
			misfit.Summary = fmt.Sprintf("server %q has pin_tools, and its tools are not pinned yet", server.Name)
		case own != nil && !pinned.Fits(server.Tools):
			misfit.At, misfit.Summary = server.At("tools"), fmt.Sprintf("the tools of server %q were pinned for another list of tools", server.Name)
		default:
			continue
		}
		d.Misfits = append(d.Misfits, misfit)
	}
}

// toolPins returns the digest that a server's entry carries, or "" if its tools are not to be checked.
func (s *Survey) toolPins(server *config.Server) string {
	if !server.PinTools {
		return ""
	} else if pins, err := s.Pins(); err == nil && pins.Get(record.Tools, server) != nil {
		return record.Digest(pins.Get(record.Tools, server))
	}
	return noToolPins
}

// PinnedTools finds the pins that a launcher's entry has the digest of. It reads no HCL.
func (e *Engine) PinnedTools(spec *launcher.Spec) (*toolpin.Set, error) {
	pins, err := e.Survey(Selection{Committed: spec.Scope == schema.Project}).Pins()
	if err != nil {
		return nil, err
	}
	for _, place := range []*record.Pins{pins.Personal, pins.Shared} {
		// An override may have the pins of the team's server, which has another scope.
		for _, scope := range schema.Scopes {
			stored := place.Get(record.Tools, string(scope)+":"+spec.Name)
			if pinned := toolpin.Read(stored); pinned != nil && record.Digest(stored) == spec.ToolPins {
				return pinned, nil
			}
		}
	}
	return nil, diag.New(fmt.Sprintf("server %q is not started, since the pins of its tools are missing, or are not those that its entry was written for", spec.Name),
		"In the configuration's folder, run mcpform apply. Then restart the client.")
}

// Declared returns a server's entries as an apply would write them.
func (s *Survey) Declared(d *Desired, server *config.Server) (listings []*Listing) {
	for _, t := range s.targets {
		if w := d.entries[t][server.Name]; w != nil && w.server == server && t.Role != client.Switch {
			side := plan.Side{Entry: t.Normal(w.entry, nil), Known: true, Sensitive: w.sensitive}
			l := &Listing{Name: server.Name, Scope: server.Scope, Clients: slices.Clone(w.clients), Source: t, Value: w.entry, side: side}
			_, l.Summary = t.Summary(plan.Lens{Masker: s.Masker, Target: t}.Hide(side, side))
			listings = append(listings, l)
		}
	}
	return listings
}

// Unaccepted returns those of some declared entries that the user has to be asked about before they start.
// A repository can declare a server of any scope, so outside of project files only what has been applied is trusted.
func (s *Survey) Unaccepted(declared []*Listing) ([]Launch, error) {
	p, err := s.newPlan("allow")
	if err != nil {
		return nil, err
	}
	for _, l := range declared {
		t := l.Source
		table, _ := s.table(t) // What cannot be read has not been applied.
		if t.Scope == schema.Project || s.Global || document.Equal(t.Normal(table.At(l.Name).Value(), l.Value.(document.Object)), t.Normal(l.Value, l.Value.(document.Object))) {
			p.ask(t, l.Name, l.Value, l.side)
			continue
		}
		_, secrets := p.book.tickets(t, l.Value, "")
		p.show(t, l.Name, l.Value, l.side, secrets)
	}
	return p.Unseen, nil
}
