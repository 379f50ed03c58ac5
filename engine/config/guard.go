package config

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// guard is an expression whose value is checked before its parent sees it. A value that fails is
// reported directly and becomes unknown, so that neither try nor can turns the mistake into a wrong value.
type guard struct {
	hclsyntax.Expression
	check func(cty.Value, *hcl.EvalContext) bool
}

func (g *guard) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := g.Expression.Value(ctx)
	if !diags.HasErrors() && !g.check(value, ctx) {
		return cty.DynamicVal, diags
	}
	return value, diags
}

func unguarded(expr hclsyntax.Expression) hclsyntax.Expression {
	if g, ok := expr.(*guard); ok {
		return unguarded(g.Expression)
	}
	return expr
}

// protect puts guards on the children of a node.
func (e *evaluator) protect(node hclsyntax.Node) {
	switch n := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		if n.Val.Type() == cty.String && strings.Contains(n.Val.AsString(), "${") {
			n.Val = cty.StringVal(markEscaped(n.Val.AsString()))
		} else if n.Val.Type() == cty.Number && !e.spend(n.Range(), weight(n.Val)) {
			n.Val = cty.DynamicVal
		}
	case *hclsyntax.BinaryOpExpr:
		n.LHS, n.RHS = e.opaque(n.LHS, "an operator", operandSearch(n, n.RHS)), e.opaque(n.RHS, "an operator", operandSearch(n, n.LHS))
	case *hclsyntax.UnaryOpExpr:
		n.Val = e.opaque(n.Val, "an operator", referenceIn)
	case *hclsyntax.ConditionalExpr:
		n.Condition = e.opaque(n.Condition, "a condition", referenceIn)
	case *hclsyntax.IndexExpr:
		n.Key = e.opaque(n.Key, "an index", referenceIn)
	case *hclsyntax.ForExpr:
		n.CollExpr = e.metered(n.CollExpr)
		n.KeyExpr, n.CondExpr = e.opaque(n.KeyExpr, "a key", referenceIn), e.opaque(n.CondExpr, "a condition", referenceIn)
	case *hclsyntax.TemplateExpr:
		for i, part := range n.Parts {
			if _, literal := part.(*hclsyntax.LiteralValueExpr); !literal {
				n.Parts[i] = e.metered(part)
			}
		}
	case *hclsyntax.ObjectConsExpr:
		e.distinctKeys(n)
	case *hclsyntax.FunctionCallExpr:
		for i, argument := range n.Args {
			if look := looksInside(n, i); look != nil {
				n.Args[i] = e.opaque(argument, n.Name+"()", look)
			}
		}
		e.spareCall(n)
	}
}

// operandSearch returns what to search an operand with. Whether something is null does not depend on what it holds.
func operandSearch(n *hclsyntax.BinaryOpExpr, other hclsyntax.Expression) func(cty.Value) string {
	if literal, ok := other.(*hclsyntax.LiteralValueExpr); ok && literal.Val.IsNull() && (n.Op == hclsyntax.OpEqual || n.Op == hclsyntax.OpNotEqual) {
		return func(cty.Value) string { return "" }
	}
	return referenceAnywhere
}

// opaque refuses a value in which find finds a reference.
func (e *evaluator) opaque(expr hclsyntax.Expression, user string, find func(cty.Value) string) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return &guard{expr, func(value cty.Value, _ *hcl.EvalContext) bool {
		found := find(value)
		if found != "" {
			e.lookedInside(expr.Range(), user, found)
		}
		return found == ""
	}}
}

func (e *evaluator) lookedInside(at hcl.Range, user, reference string) {
	e.fail(at, fmt.Sprintf("%s cannot look inside the reference %s", user, reference),
		"A reference has no value until the server starts. It can be joined to text and put in lists and maps. For a value that is known now, use a variable.")
}

// distinctKeys refuses a map with a repeated key, of which hcl would keep the last in silence.
func (e *evaluator) distinctKeys(n *hclsyntax.ObjectConsExpr) {
	if len(n.Items) == 0 {
		return
	}
	first := n.Items[0].KeyExpr
	n.Items[0].KeyExpr = &guard{first, func(key cty.Value, ctx *hcl.EvalContext) bool {
		seen := make(map[string]hcl.Range, len(n.Items))
		for i, item := range n.Items {
			if i > 0 {
				key, _ = item.KeyExpr.Value(ctx)
			}
			at := item.KeyExpr.Range()
			name, err := toPrimitive(key, cty.String)
			switch {
			case err != nil || !name.IsKnown() || name.IsNull():
			case name.IsMarked():
				e.fail(at, "a key cannot be sensitive", "Keys are shown in every plan. Put the sensitive part in the value.")
				return false
			case referenceIn(name) != "":
				e.lookedInside(at, "a key", referenceIn(name))
				return false
			case seen[name.AsString()] != hcl.Range{}:
				e.fail(at, fmt.Sprintf("the key %q is repeated", name.AsString()), fmt.Sprintf("It is already set on line %d. Did you mean another key? Otherwise keep one.", seen[name.AsString()].Start.Line))
			default:
				seen[name.AsString()] = at
			}
		}
		return e.spend(n.Range(), len(n.Items)/8)
	}}
}
