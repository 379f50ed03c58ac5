package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
)

// Side is one version of an entry, with what is known about its values.
type Side struct {
	// Entry is in normal form, or nil if there is none.
	Entry any
	// Known says that a configuration produced it: it is declared, or as last written.
	Known bool
	// Edited says that a configuration wrote it, and that it has changed since.
	Edited bool
	// Sensitive lists the paths that held sensitive values when it was declared.
	Sensitive []string
}

// Lens shows the entries of one target with secrets masked. Every output of an entry goes through it.
type Lens struct {
	Masker *mask.Masker
	Target *client.Target
}

// Hide masks one side, given the other.
func (l Lens) Hide(side, other Side) any {
	if side.Entry == nil {
		return nil
	}
	// What the other side declares openly is no secret on this one, and what it hides is.
	open, hidden := map[string]bool{}, map[string]bool{}
	if other.Entry != nil && (!side.Known || len(other.Sensitive) > 0) {
		document.Walk(other.Entry, func(path document.Path, leaf any) {
			if text, ok := l.Target.Text(path, leaf); ok && slices.Contains(other.Sensitive, path.String()) {
				hidden[text.Value] = true
			} else if ok && other.Known {
				open[text.Value] = true
			}
		})
	}
	sensitive := slices.Concat(side.Sensitive, other.Sensitive)
	if !side.Known && other.Known {
		sensitive = append(sensitive, l.lostReferences(side.Entry, other.Entry)...)
	} else if s := l.Target.Shape(); side.Edited && s.Inlines {
		sensitive = append(sensitive, s.Args+"[]", s.Command, s.Cwd, s.URL)
	}
	if s := l.Target.Shape(); !side.Known && l.unwrapped(side, other) {
		sensitive = append(sensitive, s.Args+"[]", s.Command+"[]", s.Command, s.Cwd, s.URL)
	}
	var credentials []string
	for _, entry := range []any{side.Entry, other.Entry} {
		document.Walk(entry, func(path document.Path, leaf any) {
			if text, ok := l.Target.Text(path, leaf); ok && len(credentials) < 100 {
				credentials = append(credentials, l.Masker.Credentials(text)...)
			}
		})
	}
	return document.Map(side.Entry, func(path document.Path, leaf any) any {
		text, ok := l.Target.Text(path, leaf)
		if !ok {
			return leaf
		}
		text.Foreign, text.Also = !side.Known && !open[text.Value], credentials
		// A text in the place of a whole entry may be a variable that slipped out of its env.
		text.Private = text.Foreign && (len(path) == 0 || client.Private(path))
		if len(sensitive) > 0 {
			name := path.String()
			// In a list that was edited by hand, a sensitive item may have moved.
			list, _, inList := strings.Cut(name, "[")
			moved := text.Foreign && inList && slices.ContainsFunc(sensitive, func(s string) bool { return strings.HasPrefix(s, list+"[") })
			if slices.Contains(side.Sensitive, name) && (side.Known || !open[text.Value]) || hidden[text.Value] {
				return mask.Hidden
			}
			text.Private = text.Private || moved || slices.Contains(other.Sensitive, name) || text.Foreign && slices.Contains(sensitive, name)
		}
		if shown := l.Masker.Hide(text); shown != text.Value {
			return shown
		}
		return leaf
	})
}

// unwrapped reports whether an eject may have moved what the launcher's entry kept apart into one side's command line.
// After a kill, only the old claim may be left to say so.
func (l Lens) unwrapped(side, other Side) bool {
	launches := func(s Side) bool { spec, _ := l.Target.Launcher(s.Entry); return spec != nil }
	carried := func(path string) bool { return strings.Contains(path, "MCPFORM_") }
	return len(other.Sensitive) > 0 && launches(other) || slices.ContainsFunc(slices.Concat(side.Sensitive, other.Sensitive), carried) && !launches(side)
}

// Describe fills in a change's masked entries, summary and fields.
func (l Lens) Describe(c *Change, before, after Side) {
	c.Before, c.After = l.Hide(before, after), l.Hide(after, before)
	if c.Transport, c.Summary = l.Target.Summary(c.After); c.After == nil {
		c.Transport, c.Summary = l.Target.Summary(c.Before)
	}
	c.compare(before.Entry, after.Entry, l.Target.InSummary)
}

// compare fills in the fields that differ between two values, as the change's masked sides show them.
func (c *Change) compare(before, after any, inSummary func(path string) bool) {
	c.Fields = []Field{}
	if c.Action == Adopt || c.Action == Forget {
		return
	}
	old, fresh := leaves(before, c.Before), leaves(after, c.After)
	place := make(map[string]int, len(old))
	for i, leaf := range old {
		place[leaf.path] = i
	}
	for _, leaf := range fresh {
		i, found := place[leaf.path]
		delete(place, leaf.path)
		if !found {
			c.Fields = append(c.Fields, Field{Path: leaf.path, After: leaf.shown, InSummary: inSummary(leaf.path)})
		} else if !document.Equal(old[i].value, leaf.value) {
			c.Fields = append(c.Fields, Field{Path: leaf.path, Before: old[i].shown, After: leaf.shown})
		}
	}
	for _, leaf := range old {
		if _, left := place[leaf.path]; left {
			c.Fields = append(c.Fields, Field{Path: leaf.path, Before: leaf.shown})
		}
	}
}

// Show writes one side of a field.
func Show(value any) string {
	switch value {
	case nil:
		return "(none)"
	case mask.Hidden:
		return mask.Hidden
	}
	return document.Compact(value)
}

type leaf struct {
	path         string
	value, shown any
}

func leaves(entry, masked any) []leaf {
	if entry == nil {
		return nil
	}
	var out []leaf
	document.Walk(entry, func(path document.Path, value any) {
		out = append(out, leaf{path: cmp.Or(path.String(), "."), value: value})
	})
	i := 0
	document.Walk(masked, func(_ document.Path, shown any) {
		if out[i].shown = shown; shown == nil {
			out[i].shown = document.Literal("null")
		}
		i++
	})
	return out
}
