package toolpin

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/mcpform/mcpform/engine/document"
)

// Kind says what has become of a tool, or of some words.
type Kind string

// The kinds.
const (
	Same    Kind = "same"
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
)

// Change is one difference from a pin.
type Change struct {
	Kind Kind `json:"kind"`
	// Tool is nil for the server's instructions.
	Tool   *string `json:"tool"`
	Fields []Field `json:"fields"`
}

// Field is a part of a definition that differs. Before or After is nil if it is not there.
type Field struct {
	Path   string `json:"path"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
	Words  []Run  `json:"words"`
}

// Run is a stretch of words that were kept, added or removed.
type Run struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// Compare lists what differs between a pin and what is offered: the instructions, and then the tools by name.
func Compare(pinned, offered *Set) []Change {
	changes := []Change{}
	if pinned.Instructions != offered.Instructions {
		changes = append(changes, Change{Changed, nil, fields("instructions", pinned.Instructions, offered.Instructions)})
	}
	all := maps.Clone(pinned.Tools)
	maps.Copy(all, offered.Tools)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch before, after := pinned.Tools[name], offered.Tools[name]; {
		case after == nil:
			changes = append(changes, Change{Removed, &name, []Field{}})
		case before == nil:
			changes = append(changes, Change{Added, &name, fields("", document.Object{}, after)})
		case !document.Equal(before, after):
			changes = append(changes, Change{Changed, &name, fields("", before, after)})
		}
	}
	return changes
}

// fields goes down two values as far as they have the same form.
func fields(path string, before, after any) []Field {
	found := []Field{}
	if document.Equal(before, after) {
		return found
	}
	oldObject, wasObject := before.(document.Object)
	newObject, isObject := after.(document.Object)
	oldList, _ := before.([]any)
	newList, _ := after.([]any)
	switch {
	case wasObject && isObject:
		members := map[string][2]any{}
		for side, object := range []document.Object{oldObject, newObject} {
			for _, m := range object {
				pair := members[m.Key]
				if pair[side] = m.Value; m.Value == nil {
					pair[side] = document.Literal("null") // A key that is null is still there.
				}
				members[m.Key] = pair
			}
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			found = append(found, fields(strings.TrimPrefix(path+"."+key, "."), members[key][0], members[key][1])...)
		}
	case len(oldList) > 0 && len(oldList) == len(newList):
		for i := range oldList {
			found = append(found, fields(path+"["+strconv.Itoa(i)+"]", oldList[i], newList[i])...)
		}
	default:
		found = append(found, Field{path, before, after, words(written(before, after), written(after, before))})
	}
	return found
}

// written returns a value as text: a string as it is unless the other side is something else, and the rest as JSON.
func written(value, other any) string {
	text, isText := value.(string)
	if _, alike := other.(string); value == nil || isText && (alike || other == nil && text != "") {
		return text
	}
	return document.Compact(value)
}

// words compares two texts word by word. Every character that is no letter or digit is a word of its own.
func words(before, after string) (runs []Run) {
	// The library compares runes, so each word gets one, from beyond the surrogates.
	const first = 0x10000
	var table []string
	codes := map[string]rune{}
	encode := func(text string) (encoded []rune) {
		for text != "" {
			end := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			if end < 0 {
				end = len(text)
			}
			for end == 0 || end < len(text) && text[end]&0xC0 == 0x80 {
				end++
			}
			if codes[text[:end]] == 0 {
				codes[text[:end]], table = first+rune(len(table)), append(table, text[:end])
			}
			encoded, text = append(encoded, codes[text[:end]]), text[end:]
		}
		return encoded
	}
	a, b, differ := encode(before), encode(after), diffmatchpatch.New()
	if first+len(table) > unicode.MaxRune {
		return []Run{{Removed, before}, {Added, after}}
	}
	for _, d := range differ.DiffCleanupSemantic(differ.DiffMainRunes(a, b, false)) {
		var text strings.Builder
		for _, code := range d.Text {
			text.WriteString(table[code-first])
		}
		if text.Len() > 0 {
			runs = append(runs, Run{[]Kind{Removed, Same, Added}[d.Type+1], text.String()})
		}
	}
	return runs
}
