package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// common lists the attributes that every server takes.
var common = []string{"scope", "enabled", "name", "clients", "description", "for_each", "tools", "timeout", "launcher", "record", "pin_tools"}

// kind is a provider as the decoder needs it.
type kind struct {
	*schema.Provider
	attributes []string
	blocks     map[string][]string
	where      string
	err        error
	reported   bool
}

// kindOf checks the structure of a block, and returns its provider, if it has one that can be had.
// A provider that is not needed for the scopes in view does not have to be installed.
func (e *evaluator) kindOf(block *hclsyntax.Block, needed bool) *kind {
	if block.Type == "absent" {
		e.checkBody(block.Body, "an absent block", []string{"scope", "enabled", "name", "for_each"}, nil)
		return nil
	}
	if !ValidLabel(block.Labels[1]) {
		e.fail(block.LabelRanges[1], fmt.Sprintf("%q cannot be a label", block.Labels[1]),
			fmt.Sprintf("A label has up to 64 small letters, digits, dashes and underscores, and starts with a letter. To keep this name, label the block %q and set name = %q.", Label(block.Labels[1]), block.Labels[1]))
	}
	k := e.kinds[block.Labels[0]]
	if k == nil {
		k = &kind{attributes: slices.Clone(common), blocks: map[string][]string{"client": {"CLIENT"}}, where: fmt.Sprintf("server %q", block.Labels[0])}
		k.Provider, k.err = e.inputs.Providers.Describe(block.Labels[0])
		for _, attribute := range k.GetAttributes() {
			if attribute.Type == schema.Type_BLOCK {
				k.blocks[attribute.Name] = nil
			} else {
				k.attributes = append(k.attributes, attribute.Name)
			}
		}
		e.kinds[block.Labels[0]] = k
	}
	if k.err != nil {
		var problems diag.List
		if problems.Add(k.err); needed && !k.reported {
			k.reported = true
			e.fail(block.LabelRanges[0], problems[0].Summary, problems[0].Detail)
		}
		return nil
	}
	e.checkBody(block.Body, k.where, k.attributes, k.blocks)
	for _, attribute := range k.Attributes {
		if attribute.Required && block.Body.Attributes[attribute.Name] == nil && !misspelt(block.Body, attribute.Name, k.attributes) {
			e.fail(block.DefRange(), fmt.Sprintf("%s needs %s", k.where, attribute.Name), fmt.Sprintf("Set %s. %s", attribute.Name, attribute.Description))
		}
	}
	return k
}

// misspelt reports whether a body has an attribute for which the missing one has been suggested already.
func misspelt(body *hclsyntax.Body, missing string, known []string) bool {
	for name := range body.Attributes {
		if !slices.Contains(known, name) && strings.Contains(diag.Suggest(name, known), `"`+missing+`"`) {
			return true
		}
	}
	return false
}

// ValidLabel reports whether a name can label a server block.
func ValidLabel(name string) bool { return Label(name) == name }

// Label returns the nearest thing to a name that can label a server block.
func Label(name string) string {
	label := strings.Map(func(r rune) rune {
		if r = unicode.ToLower(r); 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, name)
	if label == "" || label[0] < 'a' {
		label = strings.TrimSuffix("server-"+strings.TrimLeft(label, "-_"), "-")
	}
	return label[:min(len(label), 64)]
}
