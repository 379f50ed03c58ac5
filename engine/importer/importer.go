// Package importer turns entries of clients' files into drafts of HCL that give the same entries back.
package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Source is an entry to import.
type Source struct {
	Target *client.Target
	Name   string
	Entry  any
	At     diag.Position
	// Owned says that this configuration has a claim on it. If its block is gone, it can be imported again.
	Owned bool
	// Scrubbed is set by Drafts if the entry has a credential, so that its draft differs from it.
	Scrubbed bool

	reading client.Reading
	server  client.Server
	goal    document.Object
}

// Importer makes the drafts of one import.
type Importer struct {
	Masker  *mask.Masker
	Clients client.Table
	// Listed holds the configuration's default clients.
	Listed []string
	// Keep takes each credential, and returns the reference that stands for it.
	Keep        Keeper
	Diagnostics diag.List

	secrets map[string]*schema.Segment // by their stand-ins
}

// Drafts returns one draft for each scope and name, with the sources that they cover. The others get a warning.
// vet says why the configuration would not be valid with some drafts.
func (im *Importer) Drafts(sources []*Source, vet func(...*config.Draft) error) (drafts []*config.Draft, covered []*Source) {
	groups := map[string][]*Source{}
	for _, source := range sources {
		if reason := im.read(source); reason != "" {
			im.skip(source, reason)
		} else {
			key := string(source.Target.Scope) + "\x00" + source.Name
			groups[key] = append(groups[key], source)
		}
	}
	var all []*config.Draft
	membersOf := map[*config.Draft][]*Source{}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		draft, members := im.draft(groups[key])
		for _, source := range groups[key] {
			if !slices.Contains(members, source) {
				im.skip(source, "it differs too much from another entry of that name; rename one")
			}
		}
		if members != nil {
			all, membersOf[draft] = append(all, im.Finish(draft)), members
		}
	}
	suspect := len(all) > 0 && vet(all...) != nil // One evaluation is enough for most imports.
	var drifted []string
	for _, draft := range all {
		members := membersOf[draft]
		if suspect {
			if err := vet(draft); err != nil {
				for _, source := range members {
					im.skip(source, "in a block, "+firstError(err))
				}
				continue
			}
		}
		drafts, covered = append(drafts, draft), append(covered, members...)
		if clients := drift(draft, members); clients != nil {
			drifted = append(drifted, fmt.Sprintf("%q (%s)", draft.Name, strings.Join(clients, ", ")))
		}
	}
	if drifted != nil {
		im.Diagnostics.Warn(diag.Position{}, "some clients have another copy of a server than the rest: "+strings.Join(drifted, ", "),
			"Each keeps its own, by a client block. To have one copy everywhere, delete that block and apply.")
	}
	return drafts, covered
}

func (im *Importer) skip(source *Source, reason string) {
	im.Diagnostics.Warn(source.At, fmt.Sprintf("server %q in %s is not imported: %s", source.Name, source.At.File, reason), "")
}

// read works out what a source should become, or says why it cannot be imported.
func (im *Importer) read(source *Source) string {
	t := source.Target
	source.reading = t.Readers[max(0, slices.IndexFunc(t.Readers, func(r client.Reading) bool { return !r.Guest && slices.Contains(im.Listed, r.Client.Name) }))]
	shape, title := source.reading.Shape, source.reading.Client.Title
	if reason := shape.Invalid(source.Name, source.Entry); reason != "" {
		return fmt.Sprintf("%s does not load it, since %s", title, reason)
	}
	if shape.Builtin(source.Entry) {
		return "it is neither a program nor an HTTP server"
	}
	entry := source.Entry.(document.Object)
	if spec, err := t.Launcher(entry); spec != nil || err != nil {
		return "it starts mcpform's launcher, so it comes from a block that is in some configuration, or in its history"
	}
	if reason := unwritable(source.Name, t.Bare(entry, entry)); reason != "" {
		return reason
	}
	server := shape.Decode(entry, t.Scope == schema.Project)
	var ok bool
	if server.Passthrough, ok = shape.Residue(server, entry); !ok {
		return "it has a field that HCL cannot give back, such as one that is null"
	}
	source.Scrubbed = im.Scrub(source.Name, t, &server)
	written := shape.Encode(server)
	if len(written.Gaps) > 0 {
		return fmt.Sprintf("it holds a credential, and %s cannot %s", title, written.Gaps[0].Cannot)
	}
	source.server, source.goal = server, written.Value
	return ""
}

// unwritable says why HCL cannot hold an entry exactly, or returns "".
func unwritable(name string, entry document.Object) (reason string) {
	for _, m := range entry {
		if !config.ValidName(m.Key) {
			return fmt.Sprintf("%q cannot be the name of an attribute", m.Key)
		}
	}
	document.Walk(entry.With("name", []any{name, entry.Get("name")}), func(path document.Path, leaf any) {
		text, _ := leaf.(string)
		literal, _ := leaf.(document.Literal)
		if !norm.NFC.IsNormalString(text + " " + path.String()) {
			reason = fmt.Sprintf("%s has an accent that is a separate character, which HCL would compose", path)
		} else if strings.HasPrefix(string(literal), `"`) {
			reason = fmt.Sprintf("%s is not valid Unicode", path)
		} else if _, ok := literal.Float(); literal != "" && !ok {
			reason = fmt.Sprintf("%s is too large a number", path)
		}
	})
	return reason
}

// draft returns the block that covers the most of some entries of one name, with the least in client blocks.
func (im *Importer) draft(group []*Source) (best *config.Draft, bestMembers []*Source) {
	least := 0
	for _, model := range group {
		base := client.Server{Launch: model.server.Launch, Tools: model.server.Tools, Timeout: model.server.Timeout}
		for _, source := range group {
			if source.server.Timeout != base.Timeout {
				base.Timeout = 0
			}
			if !slices.Equal(source.server.Tools, base.Tools) || source.server.Tools == nil {
				base.Tools = nil
			}
		}
		d := &config.Draft{Name: model.Name, Scope: model.Target.Scope, Launch: base.Launch, Tools: base.Tools, Timeout: base.Timeout, Passthrough: map[string]document.Object{}}
		var members []*Source
		size := 0
		for _, source := range group {
			name := source.reading.Client.Name
			if residue, ok := source.reading.Shape.Residue(base, source.goal); ok && source.bridgesWith(base, residue) && !slices.Contains(d.Clients, name) {
				if d.Clients, members, size = append(d.Clients, name), append(members, source), size+len(residue); len(residue) > 0 {
					d.Passthrough[name] = residue
				}
			}
		}
		if len(members) > len(bestMembers) || len(members) == len(bestMembers) && size < least {
			best, bestMembers, least = d, members, size
		}
	}
	if best != nil {
		im.addReaders(best, bestMembers)
		trim(best, bestMembers)
	}
	return best, bestMembers
}

// bridgesWith reports whether the launcher, if the entry needs it, would keep the entry's transport under a block and a client block.
// Some clients have no field that tells HTTP from SSE. For the same URL, a block that says SSE knows better.
func (s *Source) bridgesWith(block client.Server, residue document.Object) bool {
	shape := s.reading.Shape
	block.Passthrough = residue
	bridged := shape.Fold(block).Launch.Transport
	_, speaksSSE := shape.Types[schema.Transport_SSE]
	return !s.Scrubbed || bridged == s.server.Launch.Transport || speaksSSE && bridged == schema.Transport_SSE && !residue.Has(shape.URL)
}

// drift names the clients whose entries of a draft start or reach something else than its block does.
func drift(d *config.Draft, members []*Source) (clients []string) {
	for _, source := range members {
		name, shape := source.reading.Client.Name, source.reading.Shape
		if len(members) > 1 && slices.ContainsFunc([]string{shape.Command, shape.Args, shape.Env, shape.URL, shape.Headers}, d.Passthrough[name].Has) {
			clients = append(clients, name)
		}
	}
	return clients
}

// addReaders adds the listed clients that read a member's file too, and drops the list if it is the default one.
func (im *Importer) addReaders(d *config.Draft, members []*Source) {
	for _, source := range members {
		for _, r := range source.Target.Readers {
			name := r.Client.Name
			if slices.Contains(d.Clients, name) {
				if r.Guest && d.Passthrough[name] == nil {
					d.Passthrough[name] = document.Object{} // It has the entry in its own file too, and keeps it.
				}
				continue
			}
			written := r.Shape.Encode(client.Server{Launch: d.Launch, Tools: d.Tools, Timeout: d.Timeout})
			agrees := !slices.ContainsFunc(written.Value, func(m document.Member) bool { return !document.Equal(source.goal.Get(m.Key), m.Value) })
			if slices.Contains(im.Listed, name) && len(written.Gaps) == 0 && agrees {
				d.Clients = append(d.Clients, name)
			}
		}
	}
	usual := slices.DeleteFunc(slices.Clone(im.Listed), func(name string) bool { return im.Clients.Find(name).Files[d.Scope] == nil })
	if slices.Equal(slices.Sorted(slices.Values(usual)), slices.Sorted(slices.Values(d.Clients))) {
		d.Clients = nil
	}
}

// trim drops the optional attributes that every member's client block replaces anyway.
func trim(d *config.Draft, members []*Source) {
	replaced := func(field func(*client.Shape) string) bool {
		return !slices.ContainsFunc(members, func(s *Source) bool {
			return len(s.Target.Readers) > 1 || len(s.reading.Shape.Names) > 0 || !d.Passthrough[s.reading.Client.Name].Has(field(s.reading.Shape))
		})
	}
	l := d.Launch
	if replaced(func(s *client.Shape) string { return s.Args }) {
		l.Args = nil
	}
	if replaced(func(s *client.Shape) string { return s.Env }) {
		l.Env = nil
	}
	if replaced(func(s *client.Shape) string { return s.Headers }) {
		l.Headers = nil
	}
}
