// Package backup keeps what each apply or restore changed: the entries with their owners, and the whole earlier files.
package backup

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

const formatVersion = 1

// Backup is the record of one change to clients' files. It holds secrets in clear.
type Backup struct {
	FormatVersion int       `json:"format_version"`
	ID            string    `json:"id"`
	Time          time.Time `json:"time"`
	Reason        string    `json:"reason"`
	User          string    `json:"user"`
	// Dir is the folder of the configuration that made the change.
	Dir    string `json:"dir"`
	Global bool   `json:"global,omitempty"`
	// Snapshot says that nothing was changed, and that Tables holds every entry.
	Snapshot bool `json:"snapshot,omitempty"`
	// WholeFile says that the change replaced files outright.
	WholeFile bool     `json:"whole_file,omitempty"`
	Tables    []Table  `json:"tables"`
	Files     []File   `json:"files"`
	Objects   []Object `json:"objects,omitempty"`
}

// Object is a live object before and after the change. A state is nil if there was none.
type Object struct {
	Runtime  string       `json:"runtime"`
	Endpoint string       `json:"endpoint"`
	Scope    schema.Scope `json:"scope"`
	Name     string       `json:"name"`
	Before   *live.State  `json:"before,omitempty"`
	After    *live.State  `json:"after,omitempty"`
}

// Table holds the entries of one table.
type Table struct {
	client.Place
	Entries []Entry `json:"entries"`
}

// Entry is one entry before and after the change.
type Entry struct {
	Name   string `json:"name"`
	Before State  `json:"before,omitzero"`
	After  State  `json:"after,omitzero"`
}

// State is an entry with its owners.
type State struct {
	// Content is nil if the entry is not there.
	Content *Content       `json:"content,omitempty"`
	Claims  []record.Claim `json:"claims,omitempty"`
}

// Content is an entry's value. It is stored as a string of JSON, which keeps its order and its numbers.
type Content struct{ Value any }

// MarshalText implements encoding.TextMarshaler.
func (c *Content) MarshalText() ([]byte, error) { return []byte(document.Compact(c.Value)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Content) UnmarshalText(text []byte) (err error) {
	c.Value, err = document.Decode(string(text))
	return err
}

// Get returns the value, or nil if there is no entry.
func (c *Content) Get() any {
	if c == nil {
		return nil
	}
	return c.Value
}

// Equal reports whether two entries are both missing, or mean the same.
func (c *Content) Equal(other *Content) bool {
	return c == other || c != nil && other != nil && document.Equal(c.Value, other.Value)
}

// File is a file that the change wrote.
type File struct {
	// Place is one of the tables in the file.
	client.Place
	// Existed says that there was an earlier file. Store.Copy gives its place.
	Existed bool `json:"existed"`
	// Written is a checksum of what the change wrote. While the file still has it, the earlier one can be put back whole.
	Written string `json:"written,omitempty"`
}

func (b *Backup) encode() []byte {
	data, _ := json.Marshal(b) // Nothing in it can fail to encode.
	return data
}

// withoutStates returns a manifest with null for each entry's states, and for other objects as deep. Text that is not JSON stays so.
func withoutStates(data []byte) (short []byte) {
	const entryDepth = 5 // The manifest, its tables, a table, its entries, an entry.
	from := int64(0)
	d := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for _, err := d.ReadToken(); err == nil; _, err = d.ReadToken() {
		if d.StackDepth() == entryDepth && d.PeekKind() == '{' {
			state, err := d.ReadValue()
			if err != nil {
				break
			}
			to := d.InputOffset()
			short, from = append(append(short, data[from:to-int64(len(state))]...), "null"...), to
		}
	}
	return append(short, data[from:]...)
}
