package config

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// MaxItems is the most values that one edit can set.
const MaxItems = 2000

// Change sets or unsets an attribute, or with Key one value of a map. Unsetting the name of a nested block takes that out.
type Change struct {
	// Path is NAME or BLOCK.NAME.
	Path, Key string
	Unset     bool
	FieldValue
}

// Scrub is given each string that is about to be written, and returns what to write in its place.
// name is its attribute, its key or the flag before it, and index its place in a list.
type Scrub func(path, name string, index int, text *schema.Text) *schema.Text

// StaleError says that a file is no longer what an edit was made from.
type StaleError struct{ diag.List }

// Unwrap gives the advice.
func (e StaleError) Unwrap() error { return e.List }

// Stale returns the error for a server whose block has changed.
func (s *Server) Stale() error {
	return StaleError{diag.List{{Severity: diag.Error, Position: s.At(""), Summary: fmt.Sprintf("server %q has been edited meanwhile", s.Name),
		Detail: "Nothing has been written. Load it afresh, and make the change again."}}}
}

// Change edits a server's block, and no byte outside the values that change. The attributes are its provider's.
// It refuses to lose an expression. A word that is as Form shows it stays as it is written, masked or not.
func (e *Editor) Change(s *Server, attributes []*schema.Attribute, changes []Change, scrub Scrub) error {
	if why := s.Fixed(); why != "" {
		return diag.At(s.At(""), fmt.Sprintf("server %q cannot be changed by a form", s.Name), why+" Edit it by hand.")
	}
	at := s.block.Range()
	file := e.files[at.Filename]
	if file == nil || !bytes.Equal(file.Text, s.config.files[at.Filename].Text) {
		return s.Stale()
	}
	sh, err := s.sheet()
	if err != nil {
		return err
	}
	budget := MaxItems
	for _, c := range changes {
		if budget -= max(1, len(c.List)+len(c.Map)); budget < 0 {
			return diag.New(fmt.Sprintf("one edit can set at most %d values", MaxItems), "Make several.")
		}
	}
	for _, c := range changes {
		spec, err := specAt(slices.Concat(Common(), attributes), c.Path)
		if err == nil {
			err = (&changer{sh, c, spec, scrub}).apply()
		}
		if err != nil {
			return err
		}
	}
	if !bytes.Equal(sh.text, e.source(s.block)) {
		e.splice(&Block{At: diag.Position{File: at.Filename}}, at.Start.Byte, at.End.Byte, string(sh.text))
	}
	return nil
}

func specAt(specs []*schema.Attribute, path string) (*schema.Attribute, error) {
	var known []string
	for _, spec := range specs {
		if known = append(known, spec.Name); spec.Name == path {
			return spec, nil
		}
		for _, inner := range spec.Attributes {
			if known = append(known, spec.Name+"."+inner.Name); spec.Name+"."+inner.Name == path {
				return inner, nil
			}
		}
	}
	return nil, diag.New(fmt.Sprintf("this server has no attribute %q that a form can set", path), diag.Suggest(path, known))
}

// changer makes one change.
type changer struct {
	*sheet
	Change
	spec  *schema.Attribute
	scrub Scrub
}

// holder returns the block that the attribute belongs in, or nil if that is not there.
func (c *changer) holder() *hclsyntax.Block {
	if outer, _, nested := strings.Cut(c.Path, "."); nested || c.spec.Type == schema.Type_BLOCK {
		return blockIn(c.block, outer)
	}
	return c.block
}

func (c *changer) attribute() *hclsyntax.Attribute {
	if holder := c.holder(); holder != nil {
		return holder.Body.Attributes[c.spec.Name]
	}
	return nil
}

func (c *changer) refuse(why string) error {
	return diag.New(fmt.Sprintf("%s cannot be set: %s", strings.TrimSuffix(c.Path+"."+c.Key, "."), why), "Nothing has been written.")
}

// spare fails if one of the items, which are about to go, is an expression.
func (c *changer) spare(items ...item) error {
	for _, it := range items {
		if c.word(it, 0).Kind == KindExpression {
			return diag.At(c.at(it.expr.Range()), c.Path+" holds an expression, which this change would lose", "Nothing has been written. Edit it by hand.")
		}
	}
	return nil
}

func (c *changer) apply() error {
	switch kind, a := c.spec.Type, c.attribute(); {
	case kind == schema.Type_ANY:
		return c.refuse("its value is too free for a form, so edit it by hand")
	case c.Key != "" && kind != schema.Type_MAP:
		return c.refuse("only a map has keys")
	case c.Unset && (c.Value != nil || c.List != nil || c.Map != nil):
		return c.refuse("a change has a value or unsets, not both")
	case c.Unset && kind == schema.Type_BLOCK:
		return c.unsetBlock()
	case c.Unset && a == nil:
		return nil
	case c.Unset && c.Key == "":
		return c.unset()
	case kind == schema.Type_BLOCK:
		return c.refuse("it is a block, so name one of its attributes")
	case kind == schema.Type_LIST && c.List != nil:
		return c.setList()
	case kind == schema.Type_MAP && c.Key == "" && c.Map != nil:
		return c.setMap()
	case c.Key != "" && (c.Unset || c.Value != nil):
		return c.setKey(c.Key, c.Value)
	case kind == schema.Type_LIST || kind == schema.Type_MAP || c.Value == nil:
		return c.refuse("it takes a " + kind.Word())
	case a == nil || c.collection(a) != nil:
		return c.setWord(nil)
	default:
		return c.setWord(c.itemsOf(a))
	}
}

// hcl returns a new word as an expression.
func (c *changer) hcl(w Word, name string, index int) (string, error) {
	text, err := w.Segments()
	if err != nil {
		return "", c.refuse(err.Error())
	}
	word, plain := text.Plain()
	switch number, err := strconv.ParseFloat(strings.TrimSpace(word), 64); {
	case c.spec.Type == schema.Type_BOOL && plain && (word == "true" || word == "false"):
		return word, nil
	case c.spec.Type == schema.Type_NUMBER && plain && err == nil && math.Abs(number) < 1e15:
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	case c.spec.Type == schema.Type_BOOL || c.spec.Type == schema.Type_NUMBER:
		return "", c.refuse("it takes a " + c.spec.Type.Word())
	case !slices.Contains(common, c.Path):
		text = c.scrub(c.Path, name, index, text)
	case c.masker.Message(word) != word:
		return "", c.refuse("it seems to hold a credential, and plans and lists show it")
	}
	return template(text), nil
}

func (c *changer) setWord(old []item) error {
	if old != nil && c.word(old[0], 0).same(*c.Value) {
		return nil
	}
	source, err := c.hcl(*c.Value, c.spec.Name, 0)
	if err != nil {
		return err
	}
	return c.set(source)
}

// set gives the attribute a whole new expression, and makes room for it if it is not there.
func (c *changer) set(source string) error {
	if a := c.attribute(); a != nil {
		if err := c.spare(c.itemsOf(a)...); err != nil {
			return err
		}
		return c.replace(a.Expr.Range(), source)
	}
	if c.holder() == nil {
		outer, _, _ := strings.Cut(c.Path, ".")
		if err := c.addBlock(outer); err != nil {
			return err
		}
	}
	return c.addMember(func() series { return bodyOf(c.holder()) }, c.spec.Name, source)
}

func (c *changer) unset() error {
	a := c.attribute()
	if err := c.spare(c.itemsOf(a)...); err != nil {
		return err
	}
	if err := c.remove(a.SrcRange); err != nil || c.holder() == c.block || !c.blank(bodyOf(c.holder())) {
		return err
	}
	return c.remove(c.holder().Range())
}

func (c *changer) unsetBlock() error {
	holder := c.holder()
	if holder == nil {
		return nil
	}
	for _, a := range attributesOf(holder) {
		if err := c.spare(c.itemsOf(a)...); err != nil {
			return err
		}
	}
	return c.remove(holder.Range())
}
