package config

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/mask"
)

// cover returns a file's text without what was found in its values, wherever that turns up again, and without what its comments hold.
func (r *redactor) cover(file *File) string {
	hidden := r.hidden[file.Name]
	add := func(start int, places [][2]int) {
		for _, place := range places {
			hidden = append(hidden, [2]int{start + place[0], start + place[1]})
		}
	}
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Name, hcl.InitialPos) // It has parsed.
	notes := commentary{redactor: r, sensitive: bytes.Contains(file.Text, []byte("sensitive"))}
	for _, token := range tokens {
		switch at := token.Range.Start.Byte; token.Type {
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
			add(at, r.Known(string(token.Bytes)))
		case hclsyntax.TokenComment:
			for line := range strings.Lines(strings.TrimSuffix(string(token.Bytes), "*/")) {
				words := strings.TrimLeft(line, "#/* \t")
				add(at+len(line)-len(words), notes.places(strings.TrimSpace(words)))
				at += len(line)
			}
		}
	}
	return mask.Cover(string(file.Text), hidden)
}

// commentary reads a file's comments line by line. They may be prose, or HCL that is set aside.
type commentary struct {
	*redactor
	// sensitive says that a default may be that of a sensitive variable, and inKey that a private key has begun.
	sensitive, inKey bool
	before           string
}

func (c *commentary) places(line string) [][2]int {
	both, shift := c.before+line, len(c.before)
	c.before = line
	if c.inKey = c.inKey || strings.Contains(line, "PRIVATE KEY-----"); c.inKey && line != "" {
		c.inKey = !strings.Contains(line, "-----END")
		return [][2]int{{0, len(line)}}
	}
	text := mask.Text{Value: line, Foreign: true}
	for _, m := range c.named.FindAllStringIndex(line, -1) {
		text.References = append(text.References, mask.Reference{Start: m[0], End: m[1]})
	}
	found := c.Places(text)
	for _, m := range c.given.FindAllStringSubmatchIndex(line, -1) {
		if m[2] >= 0 {
			found = append(found, [2]int{m[2], m[3]})
		} else if c.sensitive {
			found = append(found, [2]int{m[4], m[5]})
		}
	}
	// Matches overlap, since each item of a list may be the flag of the next.
	for at := 0; ; {
		m := c.listed.FindStringSubmatchIndex(both[at:])
		if m == nil {
			return found
		}
		if start := at + m[4] - shift; start >= 0 && len(c.Places(mask.Text{Name: both[at+m[2] : at+m[3]], Value: both[at+m[4] : at+m[5]]})) > 0 {
			found = append(found, [2]int{start, at + m[5] - shift})
		}
		at += m[4] - 1
	}
}
