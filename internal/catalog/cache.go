package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
)

const (
	cacheFormat = 1
	// maxAge is how long a copy is searched without asking the catalog.
	maxAge = 24 * time.Hour
)

// listing is a copy of a catalog, or of a part. Its file has a line of JSON, and then the rows, each on a line.
type listing struct {
	Format int `json:"format_version"`
	// Whole is when all of it was last fetched, and Touched when anything was.
	Whole   time.Time `json:"whole,omitzero"`
	Touched time.Time `json:"touched,omitzero"`
	// Document says that the URL is not a registry's, and Slow that its whole list takes longer than a search waits.
	Document bool `json:"document,omitempty"`
	Slow     bool `json:"slow,omitempty"`
	// Sum is the digest of the file that it was made from.
	Sum   uint64 `json:"sum,omitempty"`
	Count int    `json:"count"`

	rows []row
}

// row is an entry in three parts between tabs, so that a search decodes only what it finds:
// the searchable text, the summary as JSON, and the catalog's own JSON.
type row []byte

func rowOf(e *Entry) row {
	summary, _ := json.Marshal(e)
	return row(e.searchable() + "\t" + string(summary) + "\t" + e.source)
}

func (r row) searchable() []byte { text, _, _ := bytes.Cut(r, []byte("\t")); return text }

// named reports whether the row may be that of an ID.
func (r row) named(id string) bool {
	return bytes.HasPrefix(r, []byte(strings.Join(strings.Fields(strings.ToLower(id)), " ")))
}

func (r row) entry() *Entry {
	_, rest, _ := bytes.Cut(r, []byte("\t"))
	summary, source, _ := bytes.Cut(rest, []byte("\t"))
	e := &Entry{source: string(source)}
	_ = json.Unmarshal(summary, e) // A damaged row has no ID, and is never found.
	return e
}

func (l *listing) replace(entries []*Entry) {
	supersede(entries)
	l.rows, l.Whole, l.Touched = make([]row, len(entries)), time.Now(), time.Now()
	for i, e := range entries {
		l.rows[i] = rowOf(e)
	}
}

func (l *listing) has(wanted row) bool {
	return slices.ContainsFunc(l.rows, func(r row) bool { return bytes.Equal(r, wanted) })
}

// merge puts entries in the place of those of the same version, and unless they are superseded, of the same server.
func (l *listing) merge(entries []*Entry) {
	byName := map[string][]*Entry{}
	for _, e := range entries {
		name, _, _ := strings.Cut(e.searchable(), " ")
		byName[name] = append(byName[name], e)
	}
	l.rows = slices.DeleteFunc(l.rows, func(r row) bool {
		name, _, _ := bytes.Cut(r.searchable(), []byte(" "))
		return slices.ContainsFunc(byName[string(name)], func(e *Entry) bool {
			old := r.entry()
			return old.ID == e.ID && (old.Version == e.Version || !old.Superseded && !e.Superseded)
		})
	})
	for _, e := range entries {
		l.rows = append(l.rows, rowOf(e))
	}
	l.Touched = time.Now()
}

func (l *listing) fresh() bool {
	age := time.Since(l.Whole)
	return age >= 0 && age < maxAge
}

func (c *Catalog) cacheFile() string {
	return filepath.Join(c.options.Cache, fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.address()))))
}

// recall reads the copy. One that is missing or damaged is an empty one.
func (c *Catalog) recall() error {
	if c.copy != nil {
		return nil
	}
	if c.copy = (&listing{}); c.options.Cache == "" {
		return nil
	}
	data, _ := os.ReadFile(c.cacheFile())
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	var l listing
	err := json.Unmarshal(head, &l)
	if l.Format > cacheFormat && !c.options.Refresh {
		c.copy = nil
		return diag.New(fmt.Sprintf("the cached copy of %s has format %d, which a newer mcpform wrote", c.Name, l.Format), "Upgrade mcpform, or pass --refresh to replace the copy.")
	}
	for line := range bytes.Lines(rest) {
		if line, whole := bytes.CutSuffix(line, []byte("\n")); whole {
			l.rows = append(l.rows, line)
		}
	}
	if err == nil && l.Format == cacheFormat && l.Count == len(l.rows) {
		c.copy = &l
	}
	return nil
}

// keep writes the copy, for this user alone.
func (c *Catalog) keep() {
	if c.options.Cache == "" {
		return
	}
	c.copy.Format, c.copy.Count = cacheFormat, len(c.copy.rows)
	head, _ := json.Marshal(c.copy)
	lines := [][]byte{head}
	for _, r := range c.copy.rows {
		lines = append(lines, r)
	}
	err := os.MkdirAll(c.options.Cache, 0o700)
	if err == nil {
		err = disk.Write(c.cacheFile(), bytes.Join(append(lines, nil), []byte("\n")), 0o600)
	}
	if err != nil {
		c.warn("", "cannot keep a copy of %s in %s: %v", c.Name, c.options.Cache, disk.Cause(err))
	}
}

// age says how long ago something was.
func age(then time.Time) string {
	switch d := time.Since(then); {
	case d < 2*time.Minute:
		return "a moment ago"
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes ago", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f hours ago", d.Hours())
	default:
		return fmt.Sprintf("%.0f days ago", d.Hours()/24)
	}
}
