package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/toolpin"
)

// pinTools is the stage of --tools. It starts only the servers whose pins may change.
func (l *locker) pinTools() error {
	if !l.Locking.Tools {
		return nil
	} else if err := l.load(); err != nil { // With all the other pins in.
		return err
	}
	servers := slices.DeleteFunc(slices.Clone(l.desired.Servers), func(server *config.Server) bool {
		pinned := toolpin.Read(l.pins.Get(record.Tools, server))
		// A server whose package could not be pinned would run whatever is newest.
		failed := slices.ContainsFunc(l.out.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error && d.Position == server.At("") })
		return !l.chosen(server.Name) || server.Launch == nil || failed || !l.Upgrade && pinned != nil && pinned.Fits(server.Tools)
	})
	offers, err := l.offers(l.ctx, l.survey, l.desired, servers, l.Starting)
	if err != nil {
		return err
	}
	for i, server := range servers {
		if failed := offers[i].failed; failed != nil {
			l.out.Diagnostics.Fail(server.At(""), fmt.Sprintf("cannot pin the tools of server %q: %s", server.Name, failed.reason), failed.detail())
		} else {
			l.pinOffer(server, offers[i])
		}
	}
	return nil
}

// pinOffer stores a server's tools. An override comes after the team's server, and needs no pin while that one's is right for it.
func (l *locker) pinOffer(server *config.Server, o offer) {
	before, after := toolpin.Read(l.pins.Get(record.Tools, server)), o.Set
	change := Pinned{Kind: "tools", Name: server.Name}
	if before != nil {
		if !l.Upgrade || len(o.since(before)) == 0 {
			after = before.Under(server.Tools, o.Set)
		}
		if document.Equal(before.Stored(), after.Stored()) {
			return
		}
		change.Before = diag.Count(len(before.Tools), "tool")
		if changes := toolpin.Compare(before, after); len(changes) > 0 {
			l.out.Tools = append(l.out.Tools, &Verdict{Name: server.Name, Scope: server.Scope, State: VerdictChanged, Tools: len(after.Tools), Changes: changes})
		}
	}
	stored := after.Stored()
	l.pins.Of(server).Set(record.Tools, engine.PinKey(server), stored)
	change.After = diag.Count(len(after.Tools), "tool")
	l.out.Pins = append(l.out.Pins, change)
	if strings.Contains(document.Compact(stored), mask.Hidden) {
		l.out.Diagnostics.Warn(server.At(""), fmt.Sprintf("the tools or instructions of server %q hold a secret, or what looks like one", server.Name),
			fmt.Sprintf("The pin has %s in its place, but the server tells it to the model.", mask.Hidden))
	}
}
