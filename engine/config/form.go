package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Form is a server's block as a form can show it. Everything in it is masked.
type Form struct {
	// ReadOnly says why a form can change nothing of the block, or is "".
	ReadOnly string
	Fields   []Field
}

// Field is an attribute that is set.
type Field struct {
	// Path is NAME or BLOCK.NAME.
	Path string
	FieldValue
	// ReadOnly says why a form cannot change it. Expression is then its HCL.
	ReadOnly, Expression string
	At                   diag.Position
}

// FieldValue holds a value in the one field that fits its type. Numbers and bools are text.
type FieldValue struct {
	Value *Word
	List  []Word
	Map   map[string]Word
}

// Common describes the attributes that every server takes, as far as a form can set them.
func Common() []*schema.Attribute {
	const list, flag = schema.Type_LIST, schema.Type_BOOL
	return []*schema.Attribute{
		{Name: "name", Description: "Its key in the clients' files; the block's label by default."},
		{Name: "description", Description: "What it is for."},
		{Name: "scope", Choices: []string{"project", "local", "user"}, Description: "Who gets it: the whole team, you in this project, or you everywhere."},
		{Name: "enabled", Type: flag, Description: "Switched off, it keeps its block and leaves the clients' files."},
		{Name: "clients", Type: list, Description: "The clients that get it, in place of the configuration's list."},
		{Name: "tools", Type: list, Description: "The only tools that clients may see and call."},
		{Name: "timeout", Description: `How long one call of a tool may take, as "90s".`},
		{Name: "launcher", Type: flag, Description: "Forces or forbids starting it through mcpform run."},
		{Name: "record", Type: flag, Description: "Records its traffic."},
		{Name: "pin_tools", Type: flag, Description: "Holds it to the tools that mcpform lock has pinned."},
	}
}

func (c *Config) source(block *hclsyntax.Block) []byte {
	return block.Range().SliceBytes(c.files[block.TypeRange.Filename].Text)
}

// Revision changes with the text of the server's block. It is salted for this process, since a block may hold a weak password.
func (s *Server) Revision() string {
	sum := sha256.Sum256(append([]byte(opener), s.config.source(s.block)...))
	return hex.EncodeToString(sum[:12])
}

// Path returns the file of the server's block.
func (s *Server) Path() string {
	if stored := s.config.files[s.block.TypeRange.Filename].stored; stored != nil {
		return stored.Path
	}
	return ""
}

// Fixed says why a form cannot change the server's block, or returns "".
func (s *Server) Fixed() string {
	if module, at := s.Module(); module != "" && s.Override == nil {
		return fmt.Sprintf("It comes from module %q, which is called at %s:%d.", module, at.File, at.Line)
	} else if s.block.Body.Attributes["for_each"] != nil {
		return "Its block has for_each, and may declare other servers too."
	}
	return ""
}

// Form reads the server's block. It evaluates nothing, so it shows what is written.
func (s *Server) Form() *Form {
	form := &Form{ReadOnly: s.Fixed()}
	if sh, err := s.sheet(); err == nil {
		form.Fields = sh.fields(sh.block.Body, "", form.ReadOnly)
	}
	return form
}

// sheet is the text of one block, parsed afresh: evaluation leaves its guards in the first parse.
type sheet struct {
	text  []byte
	block *hclsyntax.Block
	// start is the block's place in its file.
	start hcl.Range
	veil
}

func (s *Server) sheet() (*sheet, error) {
	sh := &sheet{start: s.block.Range(), veil: veil{masker: s.config.options.Masker}}
	if err := sh.read(s.config.source(s.block)); err != nil {
		return nil, err
	}
	for _, attribute := range attributesOf(sh.block) {
		for _, it := range sh.itemsOf(attribute) {
			sh.learn(it.name, it.text)
		}
	}
	return sh, nil
}

func (sh *sheet) read(text []byte) error {
	p := piece{text: text, start: hcl.Pos{Line: sh.start.Start.Line, Column: 1}}
	if p.parse(sh.start.Filename); p.diags.HasErrors() || len(p.body.Blocks) != 1 {
		return diag.At(sh.at(sh.start), "this block is laid out in a way that the edit would break", "Nothing has been written. Make the change by hand.")
	}
	sh.text, sh.block = text, p.body.Blocks[0]
	return nil
}

func (sh *sheet) at(r hcl.Range) diag.Position {
	return diag.Position{File: r.Filename, Line: r.Start.Line}
}

// item is the value of an attribute, or one of the values of its list or map.
type item struct {
	expr hclsyntax.Expression
	// name is what the value goes under: its attribute, its key, or the flag before it.
	name string
	// text is nil for an expression that is more than text and references.
	text *schema.Text
}

// itemsOf returns an attribute's values, or else its whole expression as one.
func (sh *sheet) itemsOf(a *hclsyntax.Attribute) (items []item) {
	add := func(expr hclsyntax.Expression, name string) { items = append(items, item{expr, name, sh.textOf(expr)}) }
	switch e := sh.collection(a).(type) {
	case *hclsyntax.TupleConsExpr:
		var before *schema.Text
		for i, expr := range e.Exprs {
			add(expr, "")
			items[i].name, before = flagFor(before, items[i].text), items[i].text
		}
	case *hclsyntax.ObjectConsExpr:
		for _, member := range e.Items {
			key, _ := member.KeyExpr.Value(nil)
			add(member.ValueExpr, key.AsString())
		}
	default:
		add(a.Expr, a.Name)
	}
	return items
}

// collection returns an attribute's list or map, if that is flat and written out, and otherwise nil.
func (sh *sheet) collection(a *hclsyntax.Attribute) hclsyntax.Expression {
	var values []hclsyntax.Expression
	switch e := a.Expr.(type) {
	case *hclsyntax.TupleConsExpr:
		values = e.Exprs
	case *hclsyntax.ObjectConsExpr:
		seen := map[string]bool{}
		for _, member := range e.Items {
			key, diags := member.KeyExpr.Value(nil)
			if diags.HasErrors() || key.Type() != cty.String || key.IsNull() || seen[key.AsString()] {
				return nil
			}
			seen[key.AsString()], values = true, append(values, member.ValueExpr)
		}
	default:
		return nil
	}
	for _, value := range values {
		switch value.(type) {
		case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
			return nil
		}
		if sh.heredoc(value) {
			return nil
		}
	}
	return a.Expr
}

func (sh *sheet) heredoc(expr hclsyntax.Expression) bool {
	return bytes.HasPrefix(expr.Range().SliceBytes(sh.text), []byte("<<"))
}

func (sh *sheet) textOf(expr hclsyntax.Expression) *schema.Text {
	if text, ok := spelledOut(expr); ok && !sh.heredoc(expr) {
		return textOf(cty.StringVal(text))
	}
	return nil
}

// word returns an item as a form shows it.
func (sh *sheet) word(it item, place int) Word {
	w, ok := sh.show(it.name, it.text)
	if !ok {
		source := string(it.expr.Range().SliceBytes(sh.text))
		w = Word{Kind: KindExpression, Text: sh.hideSource(it.name, source)}
		w.Masked = w.Text != source
	}
	w.Line, w.Place = it.expr.Range().Start.Line, place
	return w
}

func (sh *sheet) fields(body *hclsyntax.Body, prefix, readOnly string) (fields []Field) {
	for _, a := range inOrder(body) {
		f, items := Field{Path: prefix + a.Name, ReadOnly: readOnly, At: sh.at(a.SrcRange)}, sh.itemsOf(a)
		switch sh.collection(a).(type) {
		case *hclsyntax.TupleConsExpr:
			f.List = []Word{}
			for i, it := range items {
				f.List = append(f.List, sh.word(it, i+1))
			}
		case *hclsyntax.ObjectConsExpr:
			f.Map = map[string]Word{}
			for _, it := range items {
				f.Map[it.name] = sh.word(it, 0)
			}
		default:
			if w := sh.word(items[0], 0); w.Kind == KindExpression {
				f.ReadOnly, f.Expression = cmp.Or(readOnly, "A form would lose this expression."), w.Text
			} else {
				f.Value = &w
			}
		}
		if f.ReadOnly != "" && f.Expression == "" {
			f.Expression = sh.hideSource(a.Name, string(a.Expr.Range().SliceBytes(sh.text)))
		}
		fields = append(fields, f)
	}
	for _, inner := range body.Blocks {
		path, why := prefix+strings.Join(append([]string{inner.Type}, inner.Labels...), ".")+".", readOnly
		if len(inner.Labels) > 0 {
			why = cmp.Or(why, "It goes to one client as it is written.")
		}
		fields = append(fields, sh.fields(inner.Body, path, why)...)
	}
	return fields
}
