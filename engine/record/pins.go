package record

import (
	"errors"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/document"
)

// Section is one kind of pin.
type Section string

// The sections. Those of servers are keyed by SCOPE:NAME, and the others by name.
const (
	// Packages holds the packages and images of each server.
	Packages Section = "packages"
	// Tools holds each server's tools and instructions.
	Tools Section = "tools"
	// Snapshots holds the catalog entries of each gateway.
	Snapshots Section = "snapshots"
	Modules   Section = "modules"
	Providers Section = "providers"
)

// Pins holds what mcpform lock has resolved, as values of package document. A nil Pins has none.
type Pins struct {
	sections map[Section]map[string]any
	// stored is what they were before the first change.
	stored *document.Object
}

// Get returns a pin, or nil.
func (p *Pins) Get(section Section, key string) any {
	if p == nil {
		return nil
	}
	return p.sections[section][key]
}

// Keys lists a section's keys in order.
func (p *Pins) Keys(section Section) []string {
	if p == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(p.sections[section]))
}

// ServerSections lists the sections whose keys are servers.
func ServerSections() []Section { return []Section{Packages, Tools, Snapshots} }

// ServerKeys lists the keys of those sections.
func (p *Pins) ServerKeys() (keys []string) {
	for _, section := range ServerSections() {
		keys = append(keys, p.Keys(section)...)
	}
	return keys
}

// Set replaces a pin, or with nil removes it.
func (p *Pins) Set(section Section, key string, value any) {
	if document.Equal(p.Get(section, key), value) {
		return
	}
	if p.stored == nil {
		p.stored = new(p.value())
	}
	if p.sections == nil {
		p.sections = map[Section]map[string]any{}
	}
	if p.sections[section] == nil {
		p.sections[section] = map[string]any{}
	}
	if p.sections[section][key] = value; value == nil {
		delete(p.sections[section], key)
	}
}

func (p *Pins) changed() bool {
	return p != nil && p.stored != nil && !document.Equal(*p.stored, p.value())
}

// add takes pins as they were stored, and reports whether they have that form.
func (p *Pins) add(stored any) bool {
	sections, ok := stored.(document.Object)
	for _, section := range sections {
		pins, isObject := section.Value.(document.Object)
		ok = ok && isObject
		for _, m := range pins {
			p.Set(Section(section.Key), m.Key, m.Value)
		}
	}
	p.stored = nil
	return ok || stored == nil
}

// value returns the pins, sorted, or nil if there are none.
func (p *Pins) value() (sections document.Object) {
	for _, section := range slices.Sorted(maps.Keys(p.sections)) {
		var pins document.Object
		for _, key := range p.Keys(section) {
			pins = append(pins, document.Member{Key: key, Value: p.Get(section, key)})
		}
		if pins != nil {
			sections = append(sections, document.Member{Key: string(section), Value: pins})
		}
	}
	return sections
}

// MarshalJSON implements json.Marshaler.
func (p *Pins) MarshalJSON() ([]byte, error) { return []byte(document.Compact(p.value())), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (p *Pins) UnmarshalJSON(data []byte) error {
	stored, err := document.Decode(string(data))
	if err == nil && !p.add(stored) {
		err = errors.New("these are no pins")
	}
	return err
}
