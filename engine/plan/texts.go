package plan

import (
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// DescribeTexts fills in a change's masked sides and fields, from declared values with a *schema.Text for each string.
func DescribeTexts(masker *mask.Masker, c *Change, before, after any) {
	// What either side hides at a path, both do.
	hidden := map[string]bool{}
	spelled := func(side any) any {
		if side == nil {
			return nil
		}
		return document.Map(side, func(path document.Path, leaf any) any {
			text, ok := leaf.(*schema.Text)
			if !ok {
				return leaf
			}
			hidden[path.String()] = hidden[path.String()] || text.Sensitive()
			return launcher.Spell(text)
		})
	}
	before, after = spelled(before), spelled(after)
	masked := func(side any) any {
		if side == nil {
			return nil
		}
		return document.Map(side, func(path document.Path, leaf any) any {
			value, ok := leaf.(string)
			if !ok {
				return leaf
			} else if hidden[path.String()] {
				return mask.Hidden
			}
			return masker.Hide(mask.Text{Value: value, Name: client.NameAt(path, value), References: launcher.References(value)})
		})
	}
	c.Before, c.After = masked(before), masked(after)
	c.compare(before, after, func(path string) bool { return path == "image" })
}
