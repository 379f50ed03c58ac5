package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
)

// Export returns the texts of a configuration's files by name, with mask.Hidden for whatever is or may be a secret.
// It refuses files that do not parse, since it could not tell there.
func Export(options Options) (map[string]string, error) {
	c := read(options)
	if c.partial {
		c.diags.Fail(diag.Position{}, "nothing is exported, since secrets cannot be found in a file that does not parse", "Mend it, and export again.")
		return nil, c.diags
	}
	r := newRedactor(options.Masker, c.files)
	var bodies []*hclsyntax.Body
	for _, file := range c.files {
		whole := piece{text: file.Text, start: hcl.InitialPos}
		if whole.parse(file.Name); !c.report(whole.diags) {
			return nil, c.diags
		}
		r.define(whole.body)
		bodies = append(bodies, whole.body)
	}
	for _, body := range bodies {
		r.body(body)
	}
	texts := map[string]string{}
	for _, file := range c.files {
		texts[filepath.Base(file.stored.Path)] = r.cover(file)
	}
	return texts, nil
}

// redactor finds the secrets in a configuration's source. It goes by the syntax, so that it also
// sees what no server uses, or what is switched off.
type redactor struct {
	*mask.Masker
	files map[string]*File
	// defined holds the locals and the variables' defaults, as local.NAME and var.NAME.
	defined  map[string]hclsyntax.Expression
	followed map[usage]bool
	hidden   map[string][][2]int // by file
	// spelled matches a reference in a string. The others are for comments: a reference, a default, and a flag with its value.
	spelled, named, given, listed *regexp.Regexp
}

func newRedactor(masker *mask.Masker, files map[string]*File) *redactor {
	return &redactor{
		Masker: masker, files: files, defined: map[string]hclsyntax.Expression{}, followed: map[usage]bool{}, hidden: map[string][][2]int{},
		spelled: regexp.MustCompile(`\$?\$\{(\w+)(?::-([^}]*))?\}`),
		named:   regexp.MustCompile(`\b(?:env|secret)\(\s*"[^"]*"\s*\)|\b(?:var|local|each|path)\.[\w.]+|\$\{\w+\}`),
		given:   regexp.MustCompile(`\bsecret\(\s*"[^"]*"\s*,\s*"([^"]+)|\bdefault\s*=\s*(.+)`),
		listed:  regexp.MustCompile(`"([\w-]+)"\s*,[\s#/]*"([^"]+)`),
	}
}

// setting is where a value stands: under a name, and perhaps where it is secret whatever it looks like.
type setting struct {
	name   string
	secret bool
}

// usage is a local or a default, in a setting that it is brought into.
type usage struct {
	value hclsyntax.Expression
	in    setting
}

func (r *redactor) define(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		for name, a := range block.Body.Attributes {
			if block.Type == "locals" {
				r.defined["local."+name] = a.Expr
			} else if block.Type == "variable" && name == "default" {
				r.defined["var."+strings.Join(block.Labels, "")] = a.Expr
			}
		}
	}
}

func (r *redactor) body(body *hclsyntax.Body) {
	for name, a := range body.Attributes {
		r.visit(a.Expr, setting{name: name})
	}
	for _, block := range body.Blocks {
		if value := block.Body.Attributes["default"]; value != nil && block.Type == "variable" {
			flag := block.Body.Attributes["sensitive"]
			r.visit(value.Expr, setting{strings.Join(block.Labels, ""), flag != nil && !writtenAs(flag.Expr).RawEquals(cty.False)})
		}
		r.body(block.Body)
	}
}

// writtenAs returns the value of an expression that needs nothing to be worked out, and otherwise an unknown one.
func writtenAs(expr hclsyntax.Expression) cty.Value {
	switch expr.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr, *hclsyntax.ObjectConsKeyExpr:
		if value, diags := expr.Value(nil); !diags.HasErrors() {
			return value
		}
	}
	return cty.DynamicVal
}

func writtenText(expr hclsyntax.Expression) string { return knownText(writtenAs(expr)) }

func (r *redactor) visit(expr hclsyntax.Expression, in setting) {
	var done hcl.Range
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if _, isExpr := node.(hclsyntax.Expression); isExpr && !done.ContainsOffset(node.Range().Start.Byte) && r.take(node, in) {
			done = node.Range()
		}
		return nil
	})
}

// take deals with a node and all within it, or returns false if its parts are in the same setting as itself.
func (r *redactor) take(node hclsyntax.Node, in setting) bool {
	switch e := node.(type) {
	case *hclsyntax.TemplateExpr:
		r.template(e, in)
	case *hclsyntax.LiteralValueExpr:
		if text := r.source(e.SrcRange); e.Val.Type() == cty.Number && (in.secret || len(r.Places(mask.Text{Name: in.name, Value: text})) > 0) {
			r.hide(e.SrcRange)
		}
	case *hclsyntax.ScopeTraversalExpr:
		// A long word that stands alone is a value without its quotation marks.
		if word := r.source(e.SrcRange); len(e.Traversal) == 1 && len(word) >= 8 && (in.secret || len(r.Places(mask.Text{Name: in.name, Value: word})) > 0) {
			r.hide(e.SrcRange)
		}
		if value := r.defined[definition(e)]; value != nil && (in.secret || mask.SecretName(in.name)) {
			if use := (usage{narrow(value, e.Traversal[2:]), in}); !r.followed[use] {
				r.followed[use] = true
				r.visit(use.value, in)
			}
		}
	case *hclsyntax.ConditionalExpr:
		r.visit(e.Condition, setting{})
		r.visit(e.TrueResult, in)
		r.visit(e.FalseResult, in)
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			r.visit(item.KeyExpr, setting{})
			r.visit(item.ValueExpr, setting{writtenText(item.KeyExpr), in.secret})
		}
	case *hclsyntax.TupleConsExpr:
		next := in
		for _, item := range e.Exprs {
			r.visit(item, next)
			if next = in; strings.HasPrefix(writtenText(item), "-") && !strings.Contains(writtenText(item), "=") {
				next.name = writtenText(item)
			}
		}
	case *hclsyntax.FunctionCallExpr:
		if (e.Name == "env" || e.Name == "secret") && len(e.Args) == 2 {
			r.visit(e.Args[1], setting{in.name, in.secret || e.Name == "secret"})
			r.visit(e.Args[1], setting{name: writtenText(e.Args[0])})
		}
		return slices.Contains([]string{"env", "secret", "file"}, e.Name) || e.Name == "nonsensitive" && !in.secret
	default:
		return false
	}
	return true
}

// definition returns the key in redactor.defined of what an expression names, or "".
func definition(expr hclsyntax.Expression) string {
	if e, ok := expr.(*hclsyntax.ScopeTraversalExpr); ok && len(e.Traversal) > 1 {
		if step, ok := e.Traversal[1].(hcl.TraverseAttr); ok {
			return e.Traversal.RootName() + "." + step.Name
		}
	}
	return ""
}

// narrow follows keys into an expression, as far as it is written out.
func narrow(expr hclsyntax.Expression, steps hcl.Traversal) hclsyntax.Expression {
	if object, ok := expr.(*hclsyntax.ObjectConsExpr); ok && len(steps) > 0 {
		for _, item := range object.Items {
			if step, ok := steps[0].(hcl.TraverseAttr); ok && step.Name == writtenText(item.KeyExpr) {
				return narrow(item.ValueExpr, steps[1:])
			}
		}
	}
	return expr
}

// template judges a string as a whole. A local or a variable in it counts as a word, and any other expression as a reference.
func (r *redactor) template(e *hclsyntax.TemplateExpr, in setting) {
	text, bounds := mask.Text{Name: in.name}, []int{0}
	var whole strings.Builder
	for _, part := range e.Parts {
		start, piece := whole.Len(), "word"
		if _, literal := part.(*hclsyntax.LiteralValueExpr); literal {
			piece = writtenText(part)
			for _, m := range r.spelled.FindAllStringSubmatchIndex(piece, -1) {
				text.References = append(text.References, mask.Reference{Start: start + m[0], End: start + m[1], Name: piece[m[2]:m[3]], Default: piece[max(0, m[4]):max(0, m[5])]})
			}
		} else if r.defined[definition(part)] == nil {
			text.References = append(text.References, mask.Reference{Start: start, End: start + len(piece)})
		}
		whole.WriteString(piece)
		bounds = append(bounds, whole.Len())
	}
	text.Value = whole.String()
	places := r.Places(text)
	if in.secret {
		places = [][2]int{{0, len(text.Value)}}
	}
	for i, part := range e.Parts {
		_, literal := part.(*hclsyntax.LiteralValueExpr)
		at, covered := part.Range(), false
		for _, place := range places {
			from, to := max(place[0], bounds[i]), min(place[1], bounds[i+1])
			if covered = covered || from < to; from >= to || !literal {
				continue
			}
			// Where escapes make the source differ from its value, all of it goes.
			if at = part.Range(); r.source(at) == text.Value[bounds[i]:bounds[i+1]] {
				at.Start.Byte, at.End.Byte = at.Start.Byte+from-bounds[i], at.Start.Byte+to-bounds[i]
			}
			r.Secret(strings.TrimSpace(text.Value[from:to]))
			r.hide(at)
		}
		if !literal {
			r.visit(part, setting{in.name, covered})
		}
	}
}

func (r *redactor) source(at hcl.Range) string {
	return string(at.SliceBytes(r.files[at.Filename].Text))
}

// hide notes a range, but for the end of its last line, which a heredoc needs.
func (r *redactor) hide(at hcl.Range) {
	if text := strings.TrimRightFunc(r.source(at), unicode.IsSpace); text != "" {
		r.hidden[at.Filename] = append(r.hidden[at.Filename], [2]int{at.Start.Byte, at.Start.Byte + len(text)})
	}
}
