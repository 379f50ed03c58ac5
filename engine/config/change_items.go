package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/schema"
)

// members returns the values of the attribute's map. It fails if the attribute is something else.
func (c *changer) members() ([]item, error) {
	a := c.attribute()
	if a == nil {
		return nil, nil
	}
	if _, ok := c.collection(a).(*hclsyntax.ObjectConsExpr); ok {
		return c.itemsOf(a), nil
	} else if err := c.spare(c.itemsOf(a)...); err != nil {
		return nil, err
	}
	return nil, c.refuse("it is not written as a map, so unset it first")
}

func (c *changer) setMap() error {
	old, err := c.members()
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(c.Map)) {
		if err := c.setKey(key, new(c.Map[key])); err != nil {
			return err
		}
	}
	for _, it := range old {
		if _, stays := c.Map[it.name]; !stays {
			if err := c.setKey(it.name, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// setKey sets one value of a map, or with nil takes it out. A map that this empties goes too.
func (c *changer) setKey(key string, w *Word) error {
	c.Key = key
	old, err := c.members()
	i := slices.IndexFunc(old, func(it item) bool { return it.name == key })
	if err != nil || i < 0 && w == nil || i >= 0 && w != nil && c.word(old[i], 0).same(*w) {
		return err
	}
	if i >= 0 {
		if err := c.spare(old[i]); err != nil {
			return err
		}
	}
	object := func() series { return seriesOf(c.attribute().Expr) }
	if w == nil {
		if err := c.remove(object().items[i]); err != nil || !c.blank(object()) {
			return err
		}
		return c.unset()
	}
	if _, err := (Word{Text: key}).Segments(); err != nil || key == "" || strings.Contains(key, "${") {
		return c.refuse("that cannot be a key")
	}
	source, err := c.hcl(*w, key, 0)
	switch {
	case err != nil:
		return err
	case i >= 0:
		return c.replace(old[i].expr.Range(), source)
	case c.attribute() == nil:
		return c.set("{\n  " + objectKey(key) + " = " + source + "\n}")
	}
	return c.addMember(object, objectKey(key), source)
}

func (c *changer) setList() error {
	var old []item
	afresh := true
	if a := c.attribute(); a != nil {
		if _, ok := c.collection(a).(*hclsyntax.TupleConsExpr); ok {
			old, afresh = c.itemsOf(a), len(c.List) > 0 && c.blank(seriesOf(a.Expr))
		}
	}
	wanted, err := c.listSources(old)
	if err != nil {
		return err
	}
	if afresh {
		if line := strings.Join(wanted, ", "); len(line) <= 90 {
			return c.set("[" + line + "]")
		}
		return c.set("[\n  " + strings.Join(wanted, ",\n  ") + ",\n]")
	}
	// Item by item, so that the comments and the lines of those that stay are untouched.
	for i := 0; err == nil; {
		list := seriesOf(c.attribute().Expr)
		var have []string
		for _, r := range list.items {
			have = append(have, string(r.SliceBytes(c.text)))
		}
		for i < min(len(have), len(wanted)) && have[i] == wanted[i] {
			i++
		}
		switch {
		case i == len(have) && i == len(wanted):
			return nil
		case i == len(have) || slices.Contains(wanted[i:], have[i]):
			err = c.addItem(list, i, wanted[i])
		case i == len(wanted) || slices.Contains(have[i:], wanted[i]):
			err = c.remove(list.items[i])
			continue
		default:
			err = c.replace(list.items[i], wanted[i])
		}
		i++
	}
	return err
}

// listSources returns the HCL of each item of the new list. Those that are kept have the HCL that they had.
func (c *changer) listSources(old []item) (sources []string, err error) {
	shown, dropped := make([]Word, len(old)), map[int]item{}
	for i, it := range old {
		shown[i], dropped[i] = c.word(it, i+1), it
	}
	var before *schema.Text
	for index, w := range c.List {
		i, err := c.match(w, index, old, shown)
		if err != nil {
			return nil, err
		} else if i >= 0 {
			delete(dropped, i)
			sources, before = append(sources, string(old[i].expr.Range().SliceBytes(c.text))), old[i].text
			continue
		}
		text, _ := w.Segments() // hcl reports it.
		source, err := c.hcl(w, flagFor(before, text), index)
		if err != nil {
			return nil, err
		}
		sources, before = append(sources, source), text
	}
	for _, i := range slices.Sorted(maps.Keys(dropped)) {
		if !slices.Contains(sources, string(old[i].expr.Range().SliceBytes(c.text))) {
			if err := c.spare(old[i]); err != nil {
				return nil, err
			}
		}
	}
	return sources, nil
}

// match returns the index of the old item that a word stands for, or -1.
func (c *changer) match(w Word, index int, old []item, shown []Word) (int, error) {
	if i := w.Place - 1; i >= 0 && i < len(old) && shown[i].same(w) {
		return i, nil
	}
	alike := func(words []Word) (indexes []int) {
		for i, other := range words {
			if other.same(w) {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	switch was, is := alike(shown), alike(c.List); {
	case len(was) == 0:
		return -1, nil
	case len(was) == len(is):
		return was[slices.Index(is, index)], nil
	case len(was) > 1 && shown[was[0]].Masked:
		return -1, c.refuse("several of its values look the same when masked, so send each back with its place")
	default:
		return was[0], nil
	}
}
