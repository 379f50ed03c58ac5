package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-version"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
)

// page is what one document holds.
type page struct {
	entries []*Entry
	// listed says that it is a page of the Registry's list, and next is then the cursor of the one after it.
	listed bool
	next   string
	// skipped counts the items that are no entries.
	skipped int
}

// read reads a catalog in any of its forms.
func read(name string, data []byte) (*page, error) {
	value, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	p, root := &page{}, object(value)
	_, isList := value.([]any)
	switch {
	case object(root.Get("registry")) != nil:
		for _, m := range object(root.Get("registry")) {
			p.docker(m.Key, object(m.Value))
		}
	case root.Has("servers") && object(root.Get("servers")) == nil:
		p.listed, p.next = true, cmp.Or(word(at(root, "metadata", "nextCursor")), word(at(root, "metadata", "next_cursor")))
		value = root.Get("servers")
		fallthrough
	case isList || root.Has("name") || root.Has("server"):
		for _, item := range items(value) {
			p.item(object(item))
		}
	default:
		p.skipped++
	}
	if len(p.entries) == 0 && p.skipped > 0 {
		return nil, diag.At(diag.Position{File: name}, name+" is not a catalog, or describes no server",
			"mcpform reads the MCP Registry's API, a server.json or a list of them, Docker's catalog.yaml or server.yaml,\nand the snapshots in a gateway profile. For a client's own file, use mcpform import.")
	}
	return p, nil
}

func decode(name string, data []byte) (any, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	fail := func(line int, reason string) error {
		return diag.At(diag.Position{File: name, Line: line}, fmt.Sprintf("cannot read the catalog %s: %s", name, reason), "")
	}
	if !utf8.Valid(data) {
		return nil, fail(1+bytes.Count(data[:bytes.IndexRune(data, utf8.RuneError)], []byte("\n")), "it is not UTF-8")
	}
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		value, err := document.Decode(string(data))
		if err == nil {
			return value, nil
		} else if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(any))); ok {
			return nil, fail(1+bytes.Count(data[:max(fault.Offset-1, 0)], []byte("\n")), "it is not valid JSON")
		} else if fault, ok := errors.AsType[*document.Error](err); ok {
			return nil, fail(0, fault.Reason)
		}
		return nil, err
	}
	d, err := document.Parse(document.YAML, data)
	if fault, ok := errors.AsType[*document.Error](err); ok {
		return nil, fail(fault.Line, fault.Reason)
	} else if err != nil {
		return nil, err
	}
	return d.Root.Value(), nil
}

func (p *page) item(o document.Object) {
	name := word(o.Get("name"))
	switch snapshot := object(at(o, "snapshot", "server")); {
	case snapshot != nil:
		p.docker(word(snapshot.Get("name")), snapshot)
	case o.Has("about"):
		p.docker(name, built(o))
	case o.Has("image") || o.Has("remote"):
		p.docker(name, o)
	case object(o.Get("server")) != nil:
		p.registry(object(o.Get("server")), o)
	default:
		p.registry(o, o)
	}
}

func (p *page) add(e *Entry, o document.Object) {
	if e.ID == "" || len(o) == 0 {
		p.skipped++
		return
	}
	e.Title, e.Description, e.source = word(o.Get("title")), word(o.Get("description")), document.Compact(o)
	p.entries = append(p.entries, e)
}

func (p *page) registry(o, envelope document.Object) {
	official := object(at(envelope, "_meta", "io.modelcontextprotocol.registry/official"))
	e := &Entry{ID: word(o.Get("name")), Version: word(o.Get("version")), Format: "registry", Superseded: official.Get("isLatest") == false}
	if status := strings.ToLower(cmp.Or(word(official.Get("status")), word(o.Get("status")))); status == "deprecated" || status == "deleted" {
		e.Status, e.Reason = status, word(official.Get("statusMessage"))
	}
	if !o.Has("version") && !o.Has("packages") && !o.Has("remotes") {
		e.ID = ""
	}
	p.add(e, o)
}

func (p *page) docker(name string, o document.Object) {
	p.add(&Entry{ID: name, Format: Docker, tags: strings.Join(words(at(o, "metadata", "tags")), " ")}, o)
}

// built gives one of the source files of Docker's catalog the layout of the built one.
func built(source document.Object) document.Object {
	o := append(source.Without("name", "about", "meta", "source", "run", "config"), object(source.Get("about"))...)
	o = append(o, object(source.Get("run")).Without("env")...)
	env := items(at(source, "config", "env"))
	for _, m := range object(at(source, "run", "env")) {
		env = append(env, document.Object{{Key: "name", Value: m.Key}, {Key: "value", Value: m.Value}})
	}
	set := func(key string, value any) {
		if list := items(value); len(list) > 0 {
			o = o.With(key, value)
		}
	}
	set("env", env)
	set("secrets", at(source, "config", "secrets"))
	set("metadata", source.Get("meta"))
	set("upstream", at(source, "source", "project"))
	if parameters := object(at(source, "config", "parameters")); parameters != nil {
		set("config", []any{parameters.With("name", source.Get("name"))})
	}
	if providers, ok := source.Get("oauth").([]any); ok {
		set("oauth", document.Object{{Key: "providers", Value: providers}})
	}
	return o
}

// supersede leaves one version of each server as its latest: the one that the catalog says, or else the highest.
func supersede(entries []*Entry) {
	latest := map[string]*Entry{}
	for _, e := range entries {
		if other := latest[e.ID]; other == nil || later(e, other) {
			latest[e.ID] = e
		}
	}
	for _, e := range entries {
		e.Superseded = latest[e.ID] != e
	}
}

// later reports whether a, which is listed after b, takes its place.
func later(a, b *Entry) bool {
	if a.Superseded != b.Superseded {
		return b.Superseded
	}
	x, errA := version.NewVersion(a.Version)
	y, errB := version.NewVersion(b.Version)
	return errA != nil || errB != nil || !x.LessThan(y)
}
