package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// pinSnapshots pins the catalog entries of each gateway. One whose entries cannot be had keeps its pin.
func (l *locker) pinSnapshots() error {
	for _, server := range l.desired.Servers {
		if !l.chosen(server.Name) {
			continue
		}
		var diags diag.List
		diags.Add(l.pinSnapshotsOf(server))
		for _, d := range diags {
			l.out.Diagnostics.Fail(server.At("servers"), d.Summary, d.Detail)
		}
	}
	return l.ctx.Err()
}

func (l *locker) pinSnapshotsOf(server *config.Server) error {
	pins, key, p := l.pins.Of(server), engine.PinKey(server), server.Launch.GetProfile()
	own, _ := pins.Get(record.Snapshots, key).(document.Object)
	before, _ := own.Get("servers").(document.Object)
	var pin any
	if p != nil {
		// The team's servers come first, so an override finds their new pins.
		var team document.Object
		if server.Override != nil {
			team = profile.Pinned(l.pins.Shared.Get(record.Snapshots, engine.TeamPinKey(server)), p.Catalog)
		}
		kept := team
		if !l.Upgrade {
			kept = slices.Concat(team, profile.Pinned(own, p.Catalog))
		}
		if err := l.attachSnapshots(p, kept); err != nil {
			return err
		}
		if team == nil || slices.ContainsFunc(p.Servers, func(s *schema.ProfileServer) bool { return !team.Has(s.Name) }) {
			pin = profile.Pin(p)
		}
		for _, fault := range profile.Check(p, server.AtItem) {
			fault.Severity = diag.Warning
			l.out.Diagnostics = append(l.out.Diagnostics, fault)
		}
	}
	pins.Set(record.Snapshots, key, pin)
	after := profile.Pinned(pin, p.GetCatalog())
	var names []string
	for _, m := range slices.Concat(before, after) {
		names = append(names, m.Key)
	}
	for _, name := range sortedSet(names) {
		if was, is := snapshotDigest(before.Get(name)), snapshotDigest(after.Get(name)); was != is {
			l.out.Pins = append(l.out.Pins, Pinned{Kind: "snapshot", Name: server.Name, Subject: name, Before: was, After: is})
		}
	}
	return nil
}

// attachSnapshots gives each server of a profile the snapshot that is kept for it, or else the catalog's.
func (l *locker) attachSnapshots(p *schema.Profile, kept document.Object) (err error) {
	var open []string
	for _, server := range p.Servers {
		entry, _ := kept.Get(server.Name).(document.Object)
		if _, err := profile.Snapshot(entry); err != nil {
			open = append(open, server.Name)
		}
	}
	var fetched map[string]document.Object
	if open != nil {
		if fetched, err = l.DockerEntries(l.ctx, p.Catalog, open, l.Upgrade); err != nil {
			return err
		}
	}
	for _, server := range p.Servers {
		entry, isNew := fetched[server.Name]
		if !isNew {
			entry, _ = kept.Get(server.Name).(document.Object)
		}
		snapshot, err := profile.Snapshot(entry)
		if err != nil {
			return diag.New(fmt.Sprintf("%q of %s cannot be in a gateway: %v", server.Name, cmp.Or(p.Catalog, "Docker's catalog"), err), "Take it out of servers.")
		}
		profile.Attach(server, snapshot)
	}
	return nil
}

func snapshotDigest(snapshot any) string {
	if snapshot == nil {
		return ""
	}
	return record.Digest(snapshot)[:12]
}
