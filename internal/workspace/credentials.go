package workspace

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/schema"
)

// keep gives a credential a name of its own: in the store, never over another value, or else as a variable.
func (e *edit) keep(c importer.Credential) *schema.Segment {
	reference, store := &schema.Segment{Kind: schema.Kind_ENV}, e.store()
	// What is in a client's file may be a working credential, however it looks.
	placeholder := e.typed && isPlaceholder(c.Value)
	reference.Value = c.Unique(func(name string) (string, bool) {
		if i := slices.IndexFunc(e.replaced, func(r Replaced) bool { return r.Secret+r.Variable == name }); i >= 0 {
			return e.replaced[i].value, true
		}
		stored, _, err := store.Get(e.engine.Repository(), name)
		return stored, err == nil && c.Launchable && !placeholder // A store that cannot be read fails the write.
	})
	replaced := Replaced{Server: c.Server, Field: c.Where, Variable: reference.Value, value: c.Value}
	if c.Launchable {
		reference.Kind, replaced.Secret, replaced.Variable, replaced.Stored = schema.Kind_SECRET, reference.Value, "", !placeholder
	}
	if !slices.Contains(e.replaced, replaced) {
		e.replaced = append(e.replaced, replaced)
	}
	return reference
}

// isPlaceholder reports whether a README left a value for its reader to fill in.
func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") || strings.HasSuffix(value, "...") ||
		slices.ContainsFunc([]string{"your_", "your-", "your ", "_here", "-here", "xxxxxx"}, func(sign string) bool { return strings.Contains(value, sign) })
}
