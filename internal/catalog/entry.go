package catalog

import (
	"strings"

	"github.com/mcpform/mcpform/engine/document"
)

// Entry is one version of a server in a catalog.
type Entry struct {
	ID          string `json:"id"`
	Version     string `json:"version,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	// Status is "deprecated", "deleted", or "" for neither. Reason is the catalog's word on that.
	Status string `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Format is "registry" for a server.json, or "docker".
	Format  string `json:"format"`
	Catalog string `json:"catalog,omitempty"`
	// Superseded says that the catalog has a later version.
	Superseded bool `json:"superseded,omitempty"`

	source string // as JSON
	tags   string
}

// Object returns the entry as the catalog has it.
func (e *Entry) Object() document.Object {
	value, _ := document.Decode(e.source)
	return object(value)
}

// Website returns where to read about the server, if the catalog says.
func (e *Entry) Website() string {
	o := e.Object()
	for _, address := range []any{o.Get("websiteUrl"), at(o, "repository", "url"), o.Get("upstream")} {
		if word(address) != "" {
			return word(address)
		}
	}
	return ""
}

// searchable returns the text that a search looks in, on one line and in small letters.
func (e *Entry) searchable() string {
	return strings.Join(strings.Fields(strings.ToLower(e.ID+" "+e.Title+" "+e.Description+" "+e.tags)), " ")
}

// Publishers write numbers and booleans where strings belong, and the other way round, so these take what they find.

func object(value any) document.Object { o, _ := value.(document.Object); return o }

func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func at(value any, path ...string) any {
	for _, key := range path {
		value = object(value).Get(key)
	}
	return value
}

func word(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return document.Compact(value)
}

func words(value any) (list []string) {
	for _, item := range items(value) {
		list = append(list, word(item))
	}
	return list
}

// keyword reads one of a fixed set of words, however it is capitalised.
func keyword(value any) string { return strings.ToLower(strings.TrimSpace(word(value))) }

func yes(value any) bool { return keyword(value) == "true" }
