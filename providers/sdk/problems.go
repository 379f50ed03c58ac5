package sdk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// Problems collects the mistakes in one server block.
type Problems []*schema.Problem

// Add notes a mistake in an attribute, which is written NAME or BLOCK.NAME. It must not quote the value.
func (p *Problems) Add(attribute, summary, detail string) {
	*p = append(*p, &schema.Problem{Attribute: attribute, Summary: summary, Detail: detail})
}

// CheckWords refuses texts that cannot be handed to a program.
func (p *Problems) CheckWords(attribute string, texts ...*schema.Text) {
	if slices.ContainsFunc(texts, func(t *schema.Text) bool { return strings.ContainsRune(t.Fill(""), 0) }) {
		p.Add(attribute, attribute+" holds a NUL character", "No system can pass one to a program. Remove it.")
	}
}

// CheckEnv refuses variables that a program cannot have.
func (p *Problems) CheckEnv(attribute string, env map[string]*schema.Text) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			p.Add(attribute, fmt.Sprintf("%q is not a name that a variable can have", name), `Write env = { NAME = "value" }.`)
		}
		p.CheckWords(attribute, env[name])
	}
}
