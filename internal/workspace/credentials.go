package workspace

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/importer"
	"github.com/mcpform/mcpform/schema"
)

// keep gives a credential a name of its own: in the store, never over another value, or else as a variable.
func (e *edit) keep(c importer.Credential) *schema.Segment {
	if e.named == nil {
		e.named = map[string]string{}
		e.stored, _ = e.store().Values(e.repository()) // A store that cannot be read fails the write.
	}
	// What is in a client's file may be a working credential, however it looks.
	storing := c.Launchable && (!e.typed || !isPlaceholder(c.Value))
	name := c.Unique(func(name string) (string, bool) {
		if value, taken := e.named[name]; taken || !storing {
			return value, taken
		}
		held, taken := e.stored[name]
		return held.Value, taken
	})
	e.named[name] = c.Value
	replaced, kind := Replaced{Server: c.Server, Field: c.Where, Variable: name}, schema.Kind_ENV
	if c.Launchable {
		replaced.Secret, replaced.Variable, replaced.Stored, kind = name, "", storing, schema.Kind_SECRET
	}
	e.replaced = append(e.replaced, replaced)
	return &schema.Segment{Kind: kind, Value: name}
}

// usedCredentials returns those that the new blocks refer to, each once. Those of entries that were skipped stay where they are.
func (e *edit) usedCredentials() []Replaced {
	used := map[string]bool{}
	for _, text := range e.editor.Texts {
		for _, call := range bytes.Split(text, []byte(`("`)) {
			name, _, _ := bytes.Cut(call, []byte(`")`))
			used[string(name)] = true
		}
	}
	seen := map[Replaced]bool{}
	return slices.DeleteFunc(slices.Clone(e.replaced), func(r Replaced) bool {
		repeat := seen[r]
		seen[r] = true
		return repeat || !used[r.Secret+r.Variable]
	})
}

// storeCredentials moves the values into the store.
func (e *edit) storeCredentials() error {
	values := map[string]string{}
	for _, r := range e.usedCredentials() {
		if r.Stored {
			values[r.Secret] = e.named[r.Secret]
		}
	}
	if len(values) == 0 {
		return nil
	}
	return e.store().Add(e.repository(), values)
}

// isPlaceholder reports whether a README left a value for its reader to fill in.
func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") || strings.HasSuffix(value, "...") ||
		slices.ContainsFunc([]string{"your_", "your-", "your ", "_here", "-here", "xxxxxx"}, func(sign string) bool { return strings.Contains(value, sign) })
}
