package catalog

import (
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// part is a stretch of a template: text, or what stands between its delimiters.
type part struct {
	text   string
	filled bool
}

// parts splits a template at the names that known accepts.
func parts(template, opening, closing string, known func(name string) bool) (split []part) {
	from := 0
	for at := 0; at < len(template); at++ {
		if !strings.HasPrefix(template[at:], opening) {
			continue
		}
		rest := template[at+len(opening):]
		if name, _, closed := strings.Cut(rest[:min(len(rest), 300)], closing); closed && known(name) {
			if from < at {
				split = append(split, part{text: template[from:at]})
			}
			split, from = append(split, part{name, true}), at+len(opening)+len(name)+len(closing)
			at = from - 1
		}
	}
	if from < len(template) {
		split = append(split, part{text: template[from:]})
	}
	return split
}

// weave joins stretches that each have several values into as many texts. One with fewer repeats its last.
func weave(stretches [][]*schema.Text) []*schema.Text {
	most := 1
	for _, values := range stretches {
		most = max(most, len(values))
	}
	texts := make([]*schema.Text, most)
	for i := range texts {
		var pieces []*schema.Text
		for _, values := range stretches {
			if len(values) > 0 {
				pieces = append(pieces, values[min(i, len(values)-1)])
			}
		}
		texts[i] = concat(pieces...)
	}
	return texts
}

// concat is schema.Join with neighbouring text run together, so that it is escaped as one.
func concat(texts ...*schema.Text) *schema.Text {
	joined := &schema.Text{}
	for _, s := range schema.Join(texts...).Segments {
		if last := len(joined.Segments) - 1; last >= 0 && s.Kind == schema.Kind_LITERAL && joined.Segments[last].Kind == schema.Kind_LITERAL {
			joined.Segments[last] = &schema.Segment{Value: joined.Segments[last].Value + s.Value}
		} else if s.Value != "" {
			joined.Segments = append(joined.Segments, s)
		}
	}
	return joined
}

func literals(words ...string) (texts []*schema.Text) {
	for _, word := range words {
		texts = append(texts, schema.Literal(word))
	}
	return texts
}

// consistsOf reports whether a word starts with a letter, a digit or an underscore, and has only those and some signs.
func consistsOf(word, signs string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return word != "" && strings.Trim(word, plain+signs) == "" && strings.Contains(plain, word[:1])
}
