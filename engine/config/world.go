package config

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// world is one set of values for var and path, with the locals that follow from them. There are three:
// private for user and local scope, where paths are real; project, where they are references; and
// committed, which is project as a fresh clone sees it. Locals are evaluated when they are first needed.
type world struct {
	committed bool
	path      cty.Value
	locals    map[string]*local
	// empty is the context of a block that uses no variable or local.
	empty *hcl.EvalContext

	// The rest is for a module: the same world of its caller, and what the call gives there.
	caller   *world
	each     cty.Value
	inputs   map[string]*local
	presence presence
}

// uses is a set of variables. Each has the attribute of the outermost module block through which it came, or nil.
type uses map[*variable]*hclsyntax.Attribute

type local struct {
	value cty.Value
	// variables holds those that the value depends on.
	variables uses
	done      bool
}

func (e *evaluator) newWorld(committed bool, home, project string) *world {
	path := cty.ObjectVal(map[string]cty.Value{"home": cty.StringVal(home), "project": cty.StringVal(project)})
	return &world{committed: committed, path: path, locals: map[string]*local{}, inputs: map[string]*local{}, empty: &hcl.EvalContext{Functions: e.functions, Variables: map[string]cty.Value{"path": path}}}
}

// context returns a context with just the variables and locals that some attributes use. Nil attributes are passed over.
func (w *world) context(e *evaluator, each bool, attributes ...*hclsyntax.Attribute) *hcl.EvalContext {
	var variables, locals map[string]cty.Value
	for _, attribute := range attributes {
		if attribute == nil {
			continue
		}
		p := e.prepare(attribute, each)
		if variables == nil && len(p.variables)+len(p.locals) > 0 {
			variables, locals = map[string]cty.Value{}, map[string]cty.Value{}
		}
		for _, name := range p.variables {
			v := e.variables[name]
			if variables[name] = v.value; v.ofModule {
				variables[name] = w.input(e, v).value
			} else if w.committed {
				variables[name] = v.committed
			}
			e.validate(v)
		}
		for _, name := range p.locals {
			locals[name] = w.local(e, name).value
		}
	}
	if variables == nil {
		return w.empty
	}
	ctx := w.empty.NewChild()
	ctx.Variables = map[string]cty.Value{"var": cty.ObjectVal(variables), "local": cty.ObjectVal(locals)}
	return ctx
}

func (w *world) local(e *evaluator, name string) *local {
	attribute := e.locals[name]
	if l := w.locals[name]; l != nil {
		if !l.done {
			e.fail(attribute.NameRange, "local."+name+" depends on itself", "Break the circle.")
		}
		return l
	}
	l := &local{value: cty.DynamicVal}
	w.locals[name] = l
	if value := e.value(attribute, w.context(e, false, attribute)); fits(value) {
		l.value = value
	} else {
		e.tooLarge(attribute.Expr.Range())
	}
	l.variables, l.done = w.dependencies(e, attribute), true
	return l
}

// dependencies returns the variables that an attribute uses, through the locals that have been evaluated too.
func (w *world) dependencies(e *evaluator, attribute *hclsyntax.Attribute) uses {
	p := e.prepared[attribute]
	if p == nil || len(p.variables)+len(p.locals) == 0 {
		return nil
	}
	found := uses{}
	for _, name := range p.variables {
		if v := e.variables[name]; !v.ofModule {
			found[v] = nil
		} else if l := w.inputs[name]; l != nil {
			maps.Copy(found, l.variables)
		}
	}
	for _, name := range p.locals {
		if l := w.locals[name]; l != nil {
			maps.Copy(found, l.variables)
		}
	}
	return found
}

// variablesOf returns the variables that pass a test, of those that some attributes use and those that switch their module on.
func (w *world) variablesOf(e *evaluator, test func(*variable) bool, attributes ...*hclsyntax.Attribute) (found uses) {
	add := func(used uses) {
		for v, input := range used {
			if !test(v) {
				continue
			}
			if found == nil {
				found = uses{}
			}
			found[v] = input
		}
	}
	add(e.gate)
	for _, attribute := range attributes {
		add(w.dependencies(e, attribute))
	}
	return found
}

// value evaluates a prepared attribute. A mistake is reported, and gives an unknown value.
func (e *evaluator) value(attribute *hclsyntax.Attribute, ctx *hcl.EvalContext) cty.Value {
	if e.prepared[attribute].broken {
		return cty.DynamicVal
	}
	if text, ok := attribute.Expr.(*hclsyntax.TemplateExpr); ok && text.IsStringLiteral() && text.Parts[0].(*hclsyntax.LiteralValueExpr).Val.Type() == cty.String {
		return text.Parts[0].(*hclsyntax.LiteralValueExpr).Val // Most are, and a template is slow to say so.
	}
	value, diags := attribute.Expr.Value(ctx)
	if !e.report(diags) {
		return cty.DynamicVal
	}
	return value
}

var unset = cty.NullVal(cty.DynamicPseudoType)

// attribute evaluates an attribute to a type. It returns false if the attribute is unset, null, unknown or mistaken.
func (e *evaluator) attribute(attribute *hclsyntax.Attribute, ctx *hcl.EvalContext, want cty.Type) (cty.Value, bool) {
	if attribute == nil {
		return unset, false
	}
	value := e.value(attribute, ctx)
	if !value.IsWhollyKnown() {
		return cty.DynamicVal, false
	}
	if want == cty.DynamicPseudoType {
		return value, !value.IsNull()
	}
	converted, ok := e.convert(attribute, value, want)
	if !ok && !value.IsNull() {
		return cty.DynamicVal, false
	}
	return converted, ok
}
