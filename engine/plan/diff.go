package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
)

// Diff returns the plan as the lines of a unified diff, with one hunk for each entry. It compares the
// masked entries and not the files, whose neighbouring lines may hold anybody's secrets.
func (p *Plan) Diff() []string {
	var lines []string
	var last *Change
	for _, c := range p.Changes {
		if c.Action == Adopt || c.Action == Forget || c.Before == nil && c.After == nil {
			continue
		}
		if last == nil || last.Target != c.Target || last.Scope != c.Scope {
			lines = append(lines, fmt.Sprintf("--- %s (%s scope)", c.Target, c.Scope), fmt.Sprintf("+++ %s (%s scope)", c.Target, c.Scope))
		}
		lines, last = append(lines, c.hunk()...), c
	}
	return lines
}

func (c *Change) hunk() []string {
	// Two masked values read the same, and the line must still show as changed.
	var veiled []string
	for _, f := range c.Fields {
		if f.Before != nil && f.After != nil && document.Equal(f.Before, f.After) {
			veiled = append(veiled, f.Path)
		}
	}
	after := document.Map(c.After, func(path document.Path, leaf any) any {
		if text, ok := leaf.(string); ok && slices.Contains(veiled, path.String()) {
			return Changed(text)
		}
		return leaf
	})
	text := func(entry any) string {
		if entry == nil {
			return ""
		}
		return document.Compact(c.Server) + ": " + document.Pretty(entry) + "\n"
	}
	old, fresh := text(inOrderOf(c.Before, after)), text(after)
	span := func(text string) string { return fmt.Sprintf("%d,%d", min(len(text), 1), strings.Count(text, "\n")) }
	lines := []string{fmt.Sprintf("@@ -%s +%s @@ %s", span(old), span(fresh), c.Server)}
	differ := diffmatchpatch.New()
	a, b, index := differ.DiffLinesToRunes(old, fresh)
	for _, d := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), index) {
		for line := range strings.Lines(d.Text) {
			lines = append(lines, string("- +"[d.Type+1])+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// Changed marks a masked value that differs from one that reads the same.
func Changed(masked string) string {
	return strings.Replace(masked, mask.Hidden, strings.TrimSuffix(mask.Hidden, ")")+", changed)", 1)
}

// inOrderOf puts an object's keys in the order that they have in another, since order is no change.
func inOrderOf(value, model any) any {
	object, ok := value.(document.Object)
	if !ok {
		return value
	}
	guide, _ := model.(document.Object)
	var first, rest document.Object
	for _, m := range guide {
		if inner, found := object.Lookup(m.Key); found {
			first = append(first, document.Member{Key: m.Key, Value: inOrderOf(inner, m.Value)})
		}
	}
	for _, m := range object {
		if !guide.Has(m.Key) {
			rest = append(rest, m)
		}
	}
	return append(first, rest...)
}
