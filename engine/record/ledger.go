package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/disk"
)

// Ledger is a file of claims in the state folder. The ledger proper and the journal both have this form.
type Ledger struct {
	File   *disk.File
	tables map[string]*ledgerTable
	// pins holds the personal pins of each configuration, by its folder.
	pins    map[string]*Pins
	changed bool
}

type ledgerTable struct {
	client.Place
	Entries map[string][]Claim `json:"entries"`
}

type storedLedger struct {
	FormatVersion int              `json:"format_version"`
	Tables        []*ledgerTable   `json:"tables"`
	Pins          map[string]*Pins `json:"pins,omitempty"`
}

// ReadLedger reads a ledger. A missing one is empty.
func ReadLedger(path string) (*Ledger, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	l := &Ledger{File: file, tables: map[string]*ledgerTable{}, pins: map[string]*Pins{}}
	if !file.Exists() {
		return l, nil
	}
	var stored storedLedger
	if err := Decode(path, file.Data, pinsVersion, &stored); err != nil {
		return nil, err
	}
	maps.Copy(l.pins, stored.Pins)
	for _, table := range stored.Tables {
		if table == nil || len(table.Table) == 0 || table.Entries == nil {
			return nil, damaged(path)
		}
		l.tables[table.Key()] = table
	}
	return l, nil
}

// Pins returns the personal pins of the configuration in a folder. A nil ledger has none.
func (l *Ledger) Pins(dir string) *Pins {
	if l == nil {
		return nil
	} else if l.pins[dir] == nil {
		l.pins[dir] = &Pins{}
	}
	return l.pins[dir]
}

// Places lists the tables that have claims. A nil ledger has none.
func (l *Ledger) Places() []client.Place {
	var places []client.Place
	if l != nil {
		for _, key := range slices.Sorted(maps.Keys(l.tables)) {
			places = append(places, l.tables[key].Place)
		}
	}
	return places
}

// Claims returns the claims on a table's entries, by name. The caller must not change them.
func (l *Ledger) Claims(place client.Place) map[string][]Claim {
	if l != nil {
		if table := l.tables[place.Key()]; table != nil {
			return table.Entries
		}
	}
	return nil
}

// Set replaces the claims on an entry.
func (l *Ledger) Set(place client.Place, name string, claims []Claim) {
	key := place.Key()
	table := l.tables[key]
	if table == nil {
		if len(claims) == 0 {
			return
		}
		table = &ledgerTable{place, map[string][]Claim{}}
		l.tables[key] = table
	}
	l.changed = l.changed || !Same(table.Entries[name], claims)
	if table.Entries[name] = claims; len(claims) == 0 {
		delete(table.Entries, name)
	}
	if len(table.Entries) == 0 {
		delete(l.tables, key)
	}
}

// Same reports whether two lists of claims are equal.
func Same(a, b []Claim) bool {
	return slices.EqualFunc(a, b, func(a, b Claim) bool {
		return a.Owner == b.Owner && a.Dir == b.Dir && a.Digest == b.Digest && a.Committed == b.Committed && a.Lost == b.Lost && a.Personal == b.Personal && slices.Equal(a.Sensitive, b.Sensitive)
	})
}

// Changed reports whether a claim or a pin has changed.
func (l *Ledger) Changed() bool {
	return l.changed || slices.ContainsFunc(slices.Collect(maps.Values(l.pins)), (*Pins).changed)
}

// Encode returns the ledger's bytes, or nil if it is empty and needs no file.
func (l *Ledger) Encode() []byte {
	stored := storedLedger{FormatVersion: plainVersion, Pins: maps.Clone(l.pins)}
	if maps.DeleteFunc(stored.Pins, func(_ string, p *Pins) bool { return p == nil || p.value() == nil }); len(stored.Pins) > 0 {
		stored.FormatVersion = pinsVersion
	} else if len(l.tables) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(l.tables)) {
		stored.Tables = append(stored.Tables, l.tables[key])
	}
	data, _ := json.Marshal(stored) // It holds only strings and flags.
	return append(data, '\n')
}
