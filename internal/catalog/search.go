package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine/diag"
)

// Search returns the latest version of each server that has all the words, which are in small letters.
func (c *Catalog) Search(ctx context.Context, terms []string) (found []*Entry, err error) {
	if err := c.recall(); err != nil {
		return nil, err
	}
	if err := c.orCopy(ctx, c.update(ctx, terms), len(c.copy.rows) > 0); err != nil {
		return nil, err
	}
	for _, r := range c.copy.rows {
		text := r.searchable()
		if slices.ContainsFunc(terms, func(term string) bool { return !bytes.Contains(text, []byte(term)) }) {
			continue
		}
		if e := r.entry(); e.ID != "" && !e.Superseded && e.Status != "deleted" {
			e.Catalog, found = c.Name, append(found, e)
		}
	}
	return found, nil
}

// Rank puts first the entries that are called by the words, then those that have them in their name.
func Rank(entries []*Entry, terms []string) {
	ranks := make(map[*Entry]int, len(entries))
	for _, e := range entries {
		name, title := strings.ToLower(e.ID[strings.LastIndex(e.ID, "/")+1:]), strings.ToLower(e.Title)
		for _, term := range terms {
			switch {
			case name == term:
				ranks[e] += 3
			case strings.Contains(name, term) || strings.Contains(title, term):
				ranks[e] += 2
			case strings.Contains(strings.ToLower(e.Description), term):
				ranks[e]++
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Or(ranks[b]-ranks[a], cmp.Compare(a.ID, b.ID)) })
}

// update brings the copy up to date. Of a registry that takes long to list, it fetches only the names that have one of the words.
func (c *Catalog) update(ctx context.Context, terms []string) error {
	if c.current || c.url != nil && c.copy.fresh() && !c.options.Refresh {
		return nil
	} else if c.url == nil {
		return c.readFile()
	}
	list := c.endpoint()
	if list == nil {
		return c.download(ctx)
	}
	list = with(list, "limit", "100", "version", "latest")
	// The Registry refuses to filter by fewer than three characters.
	terms = slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return utf8.RuneCountInString(term) < 3 })
	var until time.Time
	if len(terms) > 0 && !c.options.Refresh {
		until = time.Now().Add(c.patience)
	}
	if until.IsZero() || !c.copy.Slow {
		entries, whole, err := c.pages(ctx, list, until)
		_, unreadable := errors.AsType[diag.List](err)
		switch {
		case entries == nil && (unreadable || errors.Is(err, errNotThere)):
			return c.download(ctx)
		case err != nil:
			return err
		case whole:
			c.copy.Document = false
			c.copy.replace(entries)
			c.keep()
			return nil
		}
		c.copy.Slow = true
		c.copy.merge(entries)
	}
	longest := slices.MaxFunc(terms, func(a, b string) int { return len(a) - len(b) })
	entries, _, err := c.pages(ctx, with(list, "search", longest, "include_deleted", "true"), time.Time{})
	if err != nil {
		return err
	}
	c.copy.merge(entries)
	c.keep()
	const advice = "Pass --refresh to fetch all of it. That takes a while, and then works offline."
	if c.copy.Whole.IsZero() {
		c.warn(advice, "%s is large, so most of it was searched only for names with %q", c.Name, longest)
	} else {
		c.warn(advice, "%s was searched for names with %q, and for the rest its copy from %s", c.Name, longest, age(c.copy.Whole))
	}
	return nil
}

func (c *Catalog) download(ctx context.Context) error {
	entries, _, err := c.pages(ctx, c.url, time.Time{})
	if err == nil {
		c.copy.Document = true
		c.copy.replace(entries)
		c.keep()
	}
	return err
}

// orCopy turns a failure to fetch into a warning, if the copy can answer.
func (c *Catalog) orCopy(ctx context.Context, err error, useful bool) error {
	list, explained := errors.AsType[diag.List](err)
	if err == nil || c.url == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	summary := fmt.Sprintf("cannot fetch the catalog %s: %v", c.Name, err)
	if explained {
		summary = list[0].Summary
	}
	switch {
	case useful && !c.options.Refresh && c.copy.Whole.IsZero():
		c.warn("This is from the part of it that is cached, which was last added to "+age(c.copy.Touched)+".", "%s", summary)
	case useful && !c.options.Refresh:
		c.warn("This is from its copy, which was fetched "+age(c.copy.Whole)+".", "%s", summary)
	case explained:
		return err
	default:
		return diag.New(summary, "Try again later, or name another with --catalog URL or --catalog FILE.")
	}
	return nil
}

// Find returns the entry for ID or ID@VERSION, or nil if the catalog has none. A registry is always asked,
// since it may have deleted the entry.
func (c *Catalog) Find(ctx context.Context, wanted string) (*Entry, error) {
	if err := c.recall(); err != nil {
		return nil, err
	}
	id, version := wanted, ""
	if i := strings.LastIndex(wanted, "@"); i > 0 {
		if id, version = wanted[:i], wanted[i+1:]; version == "latest" {
			version = ""
		}
	}
	var e *Entry
	var err error
	if list := c.endpoint(); list != nil {
		if e, err = c.ask(ctx, list, id, version); e == nil && err == nil {
			return nil, nil
		}
	}
	if e == nil && (err == nil || errors.Is(err, errNotThere)) {
		err = c.update(ctx, nil)
		c.current = err == nil
	}
	if e == nil {
		var named []*Entry
		for _, r := range c.copy.rows {
			if r.named(id) {
				named = append(named, r.entry())
			}
		}
		e = pick(named, id, version)
	}
	if err := c.orCopy(ctx, err, e != nil); err != nil || e == nil {
		return nil, err
	}
	e.Catalog = c.Name
	return e, nil
}

func pick(entries []*Entry, id, version string) *Entry {
	for _, e := range slices.Backward(entries) {
		if e.ID == id && (version == "" && !e.Superseded || version != "" && e.Version == version) {
			return e
		}
	}
	return nil
}

// ask asks a registry for one entry. errNotThere says that the URL is not a registry's.
func (c *Catalog) ask(ctx context.Context, list *url.URL, id, version string) (*Entry, error) {
	list = with(list, "include_deleted", "true")
	one, route := *list, cmp.Or(version, "latest")
	one.Path, one.RawPath = list.Path+"/"+id+"/versions/"+route, list.EscapedPath()+"/"+url.PathEscape(id)+"/versions/"+url.PathEscape(route)
	entries, _, err := c.pages(ctx, &one, time.Time{})
	if errors.Is(err, errNotThere) && len(id) > 2 { // Not every registry has that route.
		entries, _, err = c.pages(ctx, with(list, "search", id, "version", route, "limit", "100"), time.Time{})
	}
	if _, unreadable := errors.AsType[diag.List](err); unreadable {
		return nil, errNotThere
	} else if err != nil {
		return nil, err
	}
	if version == "" {
		supersede(entries)
	}
	e := pick(entries, id, version)
	if e != nil && !c.copy.has(rowOf(e)) {
		c.copy.merge([]*Entry{e})
		c.keep()
	}
	return e, nil
}

// Similar returns the cached entries whose names hold the last part of an ID that was not found.
func (c *Catalog) Similar(wanted string) (ids []string) {
	name, _, versioned := strings.Cut(strings.ToLower(wanted[strings.LastIndex(wanted, "/")+1:]), "@")
	for _, r := range c.copy.rows {
		if id, _, _ := bytes.Cut(r.searchable(), []byte(" ")); !bytes.Contains(id, []byte(name)) {
			continue
		}
		if e := r.entry(); versioned && e.Version != "" && e.Status != "deleted" {
			ids = append(ids, e.ID+"@"+e.Version)
		} else if !e.Superseded && e.Status != "deleted" && e.ID != wanted {
			ids = append(ids, e.ID)
		}
	}
	return ids
}
