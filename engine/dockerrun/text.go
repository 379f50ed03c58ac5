package dockerrun

import (
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// hole is the one byte that stands for a reference in a text's shape. No argument can hold it.
const hole = "\x00"

func shape(text *schema.Text) string { return text.Fill(hole) }

// slice returns the part of a text between two offsets of its shape.
func slice(text *schema.Text, from, to int) *schema.Text {
	part := &schema.Text{}
	for _, s := range text.GetSegments() {
		size := len(s.Value)
		if s.Kind != schema.Kind_LITERAL {
			size = len(hole)
		}
		if start, end := max(from, 0), min(to, size); start < end && s.Kind == schema.Kind_LITERAL {
			part.Segments = append(part.Segments, &schema.Segment{Value: s.Value[start:end], Sensitive: s.Sensitive})
		} else if start < end {
			part.Segments = append(part.Segments, s)
		}
		from, to = from-size, to-size
	}
	return part
}

// cut is strings.Cut for texts. after is nil if there is no separator.
func cut(text *schema.Text, separator string) (before, after *schema.Text) {
	written := shape(text)
	i := strings.Index(written, separator)
	if i < 0 {
		return text, nil
	}
	return slice(text, 0, i), slice(text, i+len(separator), len(written))
}

func split(text *schema.Text, separator string) (parts []*schema.Text) {
	for text != nil {
		var part *schema.Text
		part, text = cut(text, separator)
		parts = append(parts, part)
	}
	return parts
}
