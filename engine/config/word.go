package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// The kinds of Word that are no reference. The others are "env", "secret" and "path".
const (
	KindText       = "text"
	KindExpression = "expression"
)

// Word is one string of a form: text, or one reference with text around it, or an expression that can only be shown.
type Word struct {
	Kind string
	// Text is the text itself, the name that is referred to, or the expression's HCL.
	Text           string
	Prefix, Suffix string
	Default        *string
	Masked         bool
	Line           int
	// Place counts from 1 in a list. It tells apart items that look the same when masked.
	Place int
}

func (w Word) same(o Word) bool {
	return cmp.Or(w.Kind, KindText) == cmp.Or(o.Kind, KindText) && w.Text == o.Text && w.Prefix == o.Prefix && w.Suffix == o.Suffix &&
		(w.Default == nil) == (o.Default == nil) && (w.Default == nil || *w.Default == *o.Default)
}

// Segments returns what a word stands for. Its errors do not quote it.
func (w Word) Segments() (*schema.Text, error) {
	middle := &schema.Segment{Kind: schema.Kind(schema.Kind_value[strings.ToUpper(w.Kind)]), Value: w.Text, Fallback: w.Default}
	all := strings.Join([]string{w.Prefix, w.Text, w.Suffix, middle.GetFallback()}, " ")
	switch {
	case strings.Contains(all, mask.Hidden):
		return nil, errors.New("it still holds the mask " + mask.Hidden + ", so type the whole value afresh")
	case !utf8.ValidString(all) || !norm.NFC.IsNormalString(all):
		return nil, errors.New("it is not UTF-8, or has an accent that is a separate character, which HCL would change")
	case middle.Kind == schema.Kind_LITERAL && cmp.Or(w.Kind, KindText) != KindText:
		return nil, errors.New("only text and references can be written here, and no expression")
	case middle.Kind == schema.Kind_LITERAL:
		return schema.Literal(w.Prefix + w.Text + w.Suffix), nil
	case middle.Kind == schema.Kind_PATH && w.Text != "project" && w.Text != "home":
		return nil, errors.New("a path starts from project or from home")
	case w.Text == "" || strings.Contains(w.Text, "${"):
		return nil, fmt.Errorf("the %s reference needs a plain name", w.Kind)
	}
	segments := []*schema.Segment{{Value: w.Prefix}, middle, {Value: w.Suffix}}
	return &schema.Text{Segments: slices.DeleteFunc(segments, func(s *schema.Segment) bool { return s.Value == "" })}, nil
}

// spelledOut evaluates an expression that is only text and references, which a form can write again.
func spelledOut(expr hclsyntax.Expression) (string, bool) {
	all := func(parts []hclsyntax.Expression) (texts []string, ok bool) {
		for _, part := range parts {
			text, ok := spelledOut(part)
			if !ok {
				return nil, false
			}
			texts = append(texts, text)
		}
		return texts, true
	}
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.Number && weight(e.Val) > 8 { // 1e999999999 would take long to write out.
			return "", false
		} else if text, err := toPrimitive(e.Val, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
			return markEscaped(text.AsString()), true
		}
	case *hclsyntax.TemplateWrapExpr:
		return spelledOut(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		texts, ok := all(e.Parts)
		return strings.Join(texts, ""), ok
	case *hclsyntax.ScopeTraversalExpr:
		if last, ok := e.Traversal[len(e.Traversal)-1].(hcl.TraverseAttr); ok && len(e.Traversal) == 2 && e.Traversal.RootName() == "path" {
			return reference(refPath, last.Name), true
		}
	case *hclsyntax.FunctionCallExpr:
		switch args, ok := all(e.Args); {
		case !ok || len(args) == 0 || e.ExpandFinal:
		case e.Name == "literal" && len(args) == 1:
			return unmarkEscaped(args[0]), true
		case (e.Name == "env" || e.Name == "secret") && len(args) <= 2 && !strings.Contains(strings.Join(args, ""), opener):
			return reference(e.Name[0], args[0], args[1:]...), true
		}
	}
	return "", false
}

// flagFor returns the argument before a value, if that is a flag which takes it.
func flagFor(before, value *schema.Text) string {
	if client.TakesValue(before.Fill("x"), value.Fill("x")) {
		return before.Fill("")
	}
	return ""
}

// veil hides what may be secret in the values of one server.
type veil struct {
	masker *mask.Masker
	// found holds the server's credentials: one that is known by its name in one place is hidden in the others too.
	found []string
}

// spelled writes a text with its references as ${NAME}.
func spelled(name string, text *schema.Text) mask.Text {
	out := mask.Text{Name: name}
	for _, s := range text.GetSegments() {
		start, word := len(out.Value), s.Value
		if s.Kind == schema.Kind_LITERAL {
			out.Value += word
			continue
		} else if s.Kind != schema.Kind_ENV {
			word = strings.ToLower(s.Kind.String()) + ":" + word
		}
		if s.Fallback != nil {
			word += ":-" + *s.Fallback
		}
		out.Value += "${" + word + "}"
		out.References = append(out.References, mask.Reference{Start: start, End: len(out.Value), Name: s.Value, Default: s.GetFallback()})
	}
	return out
}

func (v *veil) learn(name string, text *schema.Text) {
	v.found = append(v.found, v.masker.Credentials(spelled(name, text))...)
}

func (v *veil) hide(name string, text *schema.Text) string {
	if text.Sensitive() {
		return mask.Hidden
	}
	t := spelled(name, text)
	t.Also = slices.Clip(v.found)
	for _, s := range text.GetSegments() {
		if s.Kind == schema.Kind_SECRET && s.Fallback != nil {
			t.Also = append(t.Also, *s.Fallback)
		}
	}
	return v.masker.Hide(t)
}

// hideSource masks the HCL of a value, as an export would.
func (v *veil) hideSource(name, source string) string {
	file := &File{Text: []byte(source + "\n")}
	expr, diags := hclsyntax.ParseExpression(file.Text, file.Name, hcl.InitialPos)
	if diags.HasErrors() {
		return mask.Hidden
	}
	r := newRedactor(&mask.Masker{}, map[string]*File{file.Name: file}) // It adds to its masker, and ours is shared.
	for _, credential := range v.found {
		r.Secret(credential)
	}
	r.visit(expr, setting{name: name})
	return v.masker.Message(strings.TrimSuffix(r.cover(file), "\n"))
}

// show returns a text as a word, unless it is nil or has several references.
func (v *veil) show(name string, text *schema.Text) (Word, bool) {
	written, hidden := spelled(name, text), v.hide(name, text)
	w := Word{Kind: KindText, Text: hidden, Masked: hidden != written.Value}
	if len(written.References) != 1 {
		return w, text != nil && written.References == nil
	}
	at := written.References[0]
	s := text.Segments[slices.IndexFunc(text.Segments, func(s *schema.Segment) bool { return s.Kind != schema.Kind_LITERAL })]
	w.Kind, w.Text, w.Prefix, w.Suffix = strings.ToLower(s.Kind.String()), s.Value, written.Value[:at.Start], written.Value[at.End:]
	if s.Fallback != nil {
		w.Default = new(*s.Fallback)
	}
	for _, part := range []*string{&w.Prefix, &w.Suffix, w.Default} {
		if w.Masked && part != nil && *part != "" {
			*part = mask.Hidden
		}
	}
	w.Text = v.masker.Message(w.Text) // People paste a token where its name belongs.
	return w, true
}
