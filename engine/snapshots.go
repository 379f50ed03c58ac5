package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// applySnapshots gives the servers of each gateway their pinned catalog entries, and checks the block against those.
func (s *Survey) applySnapshots(d *Desired, pins *Pins) {
	for _, server := range d.Servers {
		if server.Launch.GetProfile() == nil {
			continue
		}
		server.Launch = proto.CloneOf(server.Launch)
		p := server.Launch.Profile
		pinned := profile.Pinned(pins.Get(record.Snapshots, server), p.Catalog)
		for _, member := range p.Servers {
			member.Snapshot, member.Image, member.Url = "", "", ""
			entry, _ := pinned.Get(member.Name).(document.Object)
			if snapshot, err := profile.Snapshot(entry); err == nil {
				profile.Attach(member, snapshot)
			}
			// A profile stays on this machine, whatever the scope of its entry.
			for _, text := range (&schema.Value{Block: member.Config}).Texts() {
				text.Segments = s.realPaths(text).Segments
			}
		}
		s.checkProfile(d, server)
		if missing := p.Unpinned(); missing != nil {
			d.Misfits = append(d.Misfits, Misfit{At: server.At("servers"), Summary: fmt.Sprintf("gateway %q has no pinned snapshot of %s", server.Name, strings.Join(missing, ", ")), Blocks: !s.skips(server)})
			continue
		}
		if len(pinned) > len(p.Servers) && pins.Of(server).Get(record.Snapshots, PinKey(server)) != nil {
			d.Misfits = append(d.Misfits, Misfit{At: server.At("servers"), Summary: fmt.Sprintf("gateway %q has a pinned snapshot of a server that it no longer lists", server.Name)})
		}
		d.Faults = append(d.Faults, profile.Check(p, server.AtItem)...)
	}
}

// checkProfile reports what is amiss with a gateway's credentials.
func (s *Survey) checkProfile(d *Desired, server *config.Server) {
	p := server.Launch.Profile
	for _, member := range p.Servers {
		if where := profile.Credential(s.Masker, profile.Config(member)); where != "" && !server.Personal() && !s.Global {
			d.Faults.Fail(server.AtItem("config", member.Name), fmt.Sprintf("config.%s.%s looks like a credential", member.Name, where),
				`Take it from a sensitive variable, in a server of local or user scope. If it is none, write nonsensitive("…").`)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		for _, segment := range p.Secrets[name].GetSegments() {
			if _, err := launcher.Source(segment.Value); segment.Kind == schema.Kind_SECRET && err != nil {
				d.Faults.Fail(server.AtItem("secrets", name), fmt.Sprintf("server %q has a secret() that names no secret", server.Name), "Its first argument is a name, never the value: "+err.Error()+".")
			}
		}
	}
}

// profileRisks names every mount of a profile, since a catalog and not the user chose them.
func (e *Engine) profileRisks(p *schema.Profile) (risks []string) {
	for _, server := range p.GetServers() {
		sensitive := slices.ContainsFunc((&schema.Value{Block: server.Config}).Texts(), (*schema.Text).Sensitive)
		for _, mount := range profile.Mounts(server) {
			text := &schema.Text{Segments: []*schema.Segment{{Value: mount, Sensitive: sensitive}}}
			if mount = e.Masker.Message(mount); sensitive {
				mount = "a path that may be sensitive"
			}
			line := fmt.Sprintf("mounts %s in %s", mount, server.Name)
			if risk := e.mountRisk(text); risk != "" {
				line += ", and so " + risk
			}
			risks = append(risks, line)
		}
	}
	return risks
}
