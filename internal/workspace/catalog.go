package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/internal/catalog"
)

// Catalogs says which catalogs to look in.
type Catalogs struct {
	// Names holds "official", "docker", URLs and files. Without any, the default ones are taken.
	Names []string
	// Refresh fetches them whole, and never takes a copy.
	Refresh bool
	// Only, if it is set, keeps just the one of them that is shown under this name.
	Only string
}

// ErrNoEntry matches the error for an entry that the catalogs were read for, and do not have.
var ErrNoEntry = errors.New("no such entry")

type noEntry struct{ error }

func (n noEntry) Unwrap() error      { return n.error }
func (noEntry) Is(target error) bool { return target == ErrNoEntry }

// Found is the result of a search.
type Found struct {
	// Total counts the matches, of which Entries may hold only the best.
	Total       int              `json:"total"`
	Entries     []*catalog.Entry `json:"entries"`
	Diagnostics diag.List        `json:"diagnostics"`
}

// catalogs opens catalogs, whose files are relative to a folder.
func (w *Workspace) catalogs(chosen Catalogs, dir string) ([]*catalog.Catalog, error) {
	options := catalog.Options{Defaults: os.Getenv("MCPFORM_CATALOG"), Dir: dir, Refresh: chosen.Refresh, Version: w.options.Version, Progress: w.options.Progress}
	if filepath.IsAbs(w.engine.Cache) {
		options.Cache = filepath.Join(w.engine.Cache, "catalogs")
	}
	catalogs, err := catalog.Open(chosen.Names, options)
	if err != nil || chosen.Only == "" {
		return catalogs, err
	}
	if catalogs = slices.DeleteFunc(catalogs, func(c *catalog.Catalog) bool { return c.Name != chosen.Only }); len(catalogs) == 0 {
		return nil, noEntry{diag.New("that is not one of the catalogs in use", "To add one, list it in MCPFORM_CATALOG.")}
	}
	return catalogs, nil
}

// Search returns the best of the entries that have all the words: at most limit, unless that is 0.
// It fails only if none of the catalogs can be read.
func (w *Workspace) Search(ctx context.Context, chosen Catalogs, words string, limit int) (*Found, error) {
	catalogs, err := w.catalogs(chosen, w.engine.Start)
	if err != nil {
		return nil, err
	}
	found, terms := &Found{Entries: []*catalog.Entry{}, Diagnostics: diag.List{}}, strings.Fields(strings.ToLower(words))
	answered := false
	for _, c := range catalogs {
		entries, err := c.Search(ctx, terms)
		found.Entries, found.Diagnostics, answered = append(found.Entries, entries...), append(found.Diagnostics, c.Notes...), answered || err == nil
		found.Diagnostics.Add(err)
	}
	if !answered || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), found.Diagnostics.Err())
	}
	for i := range found.Diagnostics {
		found.Diagnostics[i].Severity = diag.Warning
	}
	catalog.Rank(found.Entries, terms)
	if found.Total = len(found.Entries); limit > 0 {
		found.Entries = found.Entries[:min(limit, found.Total)]
	}
	return found, nil
}

// lookUp returns an entry of the first catalog that has it. One that cannot be read is not passed over,
// since the next may have another server under the same name.
func lookUp(ctx context.Context, catalogs []*catalog.Catalog, id string) (*catalog.Entry, diag.List, error) {
	notes := diag.List{}
	var names, similar []string
	if len(catalogs) > 1 && !strings.Contains(id, "/") { // Every name in the Registry has one.
		catalogs = slices.DeleteFunc(slices.Clone(catalogs), func(c *catalog.Catalog) bool { return c.Name == catalog.Official })
	}
	for _, c := range catalogs {
		e, err := c.Find(ctx, id)
		if notes = append(notes, c.Notes...); e != nil || err != nil {
			return e, notes, err
		}
		names, similar = append(names, c.Name), append(similar, c.Similar(id)...)
	}
	advice := "Look for it with mcpform search WORDS."
	if similar != nil {
		advice = "Did you mean " + strings.Join(similar[:min(len(similar), 5)], " or ") + "?"
	}
	notes.Fail(diag.Position{}, fmt.Sprintf("there is no entry %q in %s", id, strings.Join(names, " or ")), advice)
	return nil, nil, noEntry{notes}
}

// DockerEntries returns entries of a catalog in Docker's format as it has them, by name. "" is Docker's own,
// and a file is relative to the configuration's folder.
func (w *Workspace) DockerEntries(ctx context.Context, name string, names []string, refresh bool) (map[string]document.Object, error) {
	catalogs, err := w.catalogs(Catalogs{Names: []string{cmp.Or(name, catalog.Docker)}, Refresh: refresh}, w.engine.Dir)
	if err != nil {
		return nil, err
	}
	entries := map[string]document.Object{}
	var notes diag.List
	for _, name := range names {
		var e *catalog.Entry
		if e, notes, err = lookUp(ctx, catalogs, name); err != nil {
			return nil, err
		} else if e.Format != catalog.Docker {
			return nil, diag.New(fmt.Sprintf("%q in %s is not in the format of Docker's catalog", name, e.Catalog), "Add it as a server of its own, with mcpform add --from.")
		}
		entries[name] = e.Object()
	}
	for _, note := range notes.Sorted() {
		if w.options.Progress != nil {
			w.options.Progress(strings.TrimSpace("Warning: " + note.Summary + ". " + note.Detail))
		}
	}
	return entries, nil
}
