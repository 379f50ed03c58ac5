package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/diag"
)

// roots are the names that an expression can start with.
var roots = []string{"var", "local", "each", "path"}

// prepared is what is known of an expression before it is evaluated.
type prepared struct {
	variables, locals []string
	// broken says that it uses a name that does not exist. It is not evaluated, so that one typo gives one error.
	broken bool
}

// prepare checks the names in an attribute and guards it, once. each says whether each.key exists there.
func (e *evaluator) prepare(attribute *hclsyntax.Attribute, each bool) *prepared {
	p := e.prepared[attribute]
	if p == nil {
		p = &prepared{}
		e.prepared[attribute] = p
		_ = hclsyntax.Walk(attribute.Expr, &nameChecker{evaluator: e, found: p, each: each})
	}
	return p
}

type nameChecker struct {
	*evaluator
	found *prepared
	each  bool
	loops []map[string]struct{}
}

func (w *nameChecker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch n := node.(type) {
	case hclsyntax.ChildScope:
		w.loops = append(w.loops, n.LocalNames)
	case *hclsyntax.ScopeTraversalExpr:
		if !slices.ContainsFunc(w.loops, func(names map[string]struct{}) bool { _, ok := names[n.Traversal.RootName()]; return ok }) {
			w.checkName(n)
		}
	case *hclsyntax.FunctionCallExpr:
		if _, ok := w.functions[n.Name]; !ok {
			w.refuse(n.NameRange, fmt.Sprintf("there is no function %q", n.Name), diag.Suggest(n.Name, slices.Collect(maps.Keys(w.functions))))
		}
	}
	return nil
}

func (w *nameChecker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if _, ok := node.(hclsyntax.ChildScope); ok {
		w.loops = w.loops[:len(w.loops)-1]
	}
	w.protect(node)
	return nil
}

func (w *nameChecker) refuse(at hcl.Range, summary, detail string) {
	w.found.broken = true
	w.fail(at, summary, detail)
}

func (w *nameChecker) checkName(n *hclsyntax.ScopeTraversalExpr) {
	root, name := n.Traversal.RootName(), ""
	if len(n.Traversal) > 1 {
		if step, ok := n.Traversal[1].(hcl.TraverseAttr); ok {
			name = step.Name
		}
	}
	var known []string
	switch root {
	case "var":
		if w.variables[name] != nil {
			w.found.variables = append(w.found.variables, name)
			return
		}
		known = slices.Collect(maps.Keys(w.variables))
	case "local":
		if w.locals[name] != nil {
			w.found.locals = append(w.found.locals, name)
			return
		}
		known = slices.Collect(maps.Keys(w.locals))
	case "each":
		if known = []string{"key", "value"}; !w.each {
			w.refuse(n.Range(), "each does not exist here", "It can be used in a block that has for_each, outside for_each itself.")
			return
		}
	case "path":
		if known = []string{"home", "project"}; w.options.Global {
			known = known[:1]
		}
	default:
		w.refuse(n.Range(), root+" is not a variable in this file", w.meant(root, name))
		return
	}
	switch {
	case slices.Contains(known, name):
	case w.partial && (root == "var" || root == "local"):
		w.found.broken = true
	case name == "":
		w.refuse(n.Range(), root+" needs a name", "Write "+root+".NAME.")
	default:
		w.refuse(n.Range(), fmt.Sprintf("%s.%s is not declared", root, name), diag.Suggest(name, known))
	}
}

// meant guesses what a bare name was meant as.
func (w *nameChecker) meant(root, name string) string {
	switch {
	case root == "env" && name != "":
		return fmt.Sprintf("To read it from the environment when the server starts, write env(%q).", name)
	case name != "":
		return diag.Suggest(root, roots)
	case w.variables[root] != nil:
		return "Did you mean var." + root + "?"
	case w.locals[root] != nil:
		return "Did you mean local." + root + "?"
	}
	advice := fmt.Sprintf("HCL evaluates ${...} itself. To read it from the environment when the server starts, write env(%q).", root)
	if root != strings.ToUpper(root) {
		advice += " For plain text, put it in quotes."
	}
	return advice
}
