package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
)

// callAttributes are those of a module block that are no inputs.
var callAttributes = []string{"source", "enabled", "for_each"}

// presence says whether a module is called in one world. Each state outranks those before it.
type presence int

const (
	switchedOn presence = iota
	notKnown
	switchedOff
	// notCalled is for a key that for_each has only in another world.
	notCalled
)

// family returns an evaluator and those of all the modules that it calls: one for each round of a block's for_each.
func (e *evaluator) family(budget *int) []*evaluator {
	all := []*evaluator{e}
	for _, c := range e.call.calls {
		if e.within = e.call; !e.spend(c.block.DefRange(), 10+len(c.blocks)) {
			break
		}
		e.checkInputs(c)
		var rounds []*evaluator
		byName := map[string]*evaluator{}
		for i, w := range e.worlds() {
			if w.presence == notCalled || w != e.private && e.options.Global {
				continue
			}
			called := e.instances(c.block, w.context(e, false, c.block.Body.Attributes["for_each"]), MaxServers)
			if len(called) > *budget {
				e.fail(c.block.DefRange(), fmt.Sprintf("this goes past the limit of %d modules, after for_each", maxRounds), "Use for_each on the servers instead.")
				return all
			}
			for _, one := range called {
				if byName[one.name] == nil {
					byName[one.name] = e.newModule(c)
					rounds = append(rounds, byName[one.name])
				}
				byName[one.name].enter(i, one)
			}
		}
		*budget -= len(rounds)
		for _, m := range rounds {
			if e.within = c; !e.spend(c.block.DefRange(), 100+len(c.blocks)) {
				break
			}
			m.declareVariables()
			m.declareLocals()
			all = append(all, m.family(budget)...)
		}
	}
	return all
}

func (e *evaluator) newModule(c *call) *evaluator {
	m := newEvaluator(e.Config, e.inputs, c)
	m.caller, m.prepared, m.kinds = e, e.prepared, e.kinds
	m.gate = maps.Clone(e.gate)
	for i, w := range m.worlds() {
		w.presence, w.caller = notCalled, e.worlds()[i]
	}
	return m
}

// enter notes that a module is called in one of the worlds, and works out whether it is switched on there.
func (e *evaluator) enter(world int, one instance) {
	w, attributes := e.worlds()[world], e.call.block.Body.Attributes
	w.each, w.presence = one.each, w.caller.presence
	if w.presence != switchedOff {
		value, ok := e.caller.attribute(attributes["enabled"], w.callContext(e, attributes["enabled"]), cty.Bool)
		if value, _ = value.Unmark(); ok && value.False() {
			w.presence = switchedOff
		} else if !value.IsKnown() || one.name == "" {
			w.presence = notKnown
		}
	}
	e.gate = e.gate.through(w.caller, e.caller, attributes["for_each"], attributes["enabled"])
}

// callContext returns the context of an attribute of the block that calls a module.
func (w *world) callContext(e *evaluator, attribute *hclsyntax.Attribute) *hcl.EvalContext {
	ctx := w.caller.context(e.caller, true, attribute).NewChild()
	ctx.Variables = map[string]cty.Value{"each": w.each}
	return ctx
}

// checkInputs compares a module block with the variables of its module.
func (e *evaluator) checkInputs(c *call) {
	attributes := c.block.Body.Attributes
	var names []string
	for _, block := range c.blocksOf("variable") {
		name := block.Labels[0]
		names = append(names, name)
		switch input := attributes[name]; {
		case slices.Contains(callAttributes, name):
			e.fail(block.LabelRanges[0], fmt.Sprintf("a module cannot have a variable %q", name), "The module block has an attribute of that name. Rename the variable.")
		case input == nil && block.Body.Attributes["default"] == nil:
			e.fail(c.block.DefRange(), fmt.Sprintf("module %q needs %s", c.name, name), fmt.Sprintf("Set %s. Its variable is declared at %s.", name, e.position(block.DefRange())))
		case input != nil:
			if flag, ok := e.constant(block.Body.Attributes["sensitive"], cty.Bool); ok && flag.True() {
				file, at := e.files[input.NameRange.Filename], input.Expr.Range()
				if span := [2]int{at.Start.Byte, at.End.Byte}; !slices.Contains(file.veiled, span) {
					file.veiled = append(file.veiled, span)
				}
			}
		}
	}
	for name, attribute := range attributes {
		e.prepare(attribute, name != "for_each" && attributes["for_each"] != nil)
		if !slices.Contains(names, name) && !slices.Contains(callAttributes, name) && !e.partial {
			advice := diag.Suggest(name, names)
			if name == "version" {
				advice = "Put the version in source, as ?ref=v1."
			}
			e.fail(attribute.NameRange, fmt.Sprintf("module %q has no variable %q", c.name, name), advice)
		}
	}
	for _, inner := range c.block.Body.Blocks {
		e.fail(inner.TypeRange, "a module block holds only attributes", "Write "+inner.Type+" = { … }.")
	}
}

// input returns a module's variable in one world: what the call gives it there, or else its default.
func (w *world) input(e *evaluator, v *variable) *local {
	if l := w.inputs[v.name]; l != nil {
		return l
	}
	attributes := e.call.block.Body.Attributes
	l, given := &local{value: v.value, variables: uses{}}, attributes[v.name]
	w.inputs[v.name] = l
	if given != nil {
		// A module that is switched off may lean on that: enabled = var.url != null. What is written out still names its servers.
		if l.value = cty.DynamicVal; w.presence == notCalled || w.presence == switchedOff && !writtenOut(given) {
			return l
		}
		if value, at := e.caller.value(given, w.callContext(e, given)), given.Expr.Range(); fits(value) {
			l.value = e.typed(v, value, at, "this value")
		} else {
			e.tooLarge(at)
		}
		l.variables = l.variables.through(w.caller, e.caller, given, attributes["for_each"])
	}
	if v.sensitive && !onlyReferences(l.value) {
		if l.variables[v] = given; w.committed {
			l.value = cty.DynamicVal
		}
	}
	return l
}

func writtenOut(attribute *hclsyntax.Attribute) bool {
	value, diags := attribute.Expr.Value(nil)
	return !diags.HasErrors() && !value.IsNull()
}

// onlyReferences reports whether a value has nothing to hide, so that a sensitive input can be env("TOKEN") in a committed file.
func onlyReferences(value cty.Value) bool {
	if value.IsMarked() || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
		return !value.IsMarked() && value.IsNull()
	}
	only := true
	splitReferences(value.AsString(), func(text string) { only = only && text == "" }, func(_ byte, _ string, fallback *string) { only = only && fallback == nil })
	return only
}

// through adds the variables that some attributes of a module block use. Nil attributes are passed over.
func (u uses) through(w *world, caller *evaluator, attributes ...*hclsyntax.Attribute) uses {
	if u == nil {
		u = uses{}
	}
	for _, attribute := range attributes {
		for v, input := range w.dependencies(caller, attribute) {
			if input == nil {
				input = attribute
			}
			if u[v] == nil {
				u[v] = input
			}
		}
	}
	return u
}

// Module returns the name of the module that a server comes from, and the configuration's block that leads to it. It is "" for any other server.
func (s *Server) Module() (name string, at diag.Position) {
	if s.call == nil || s.call.block == nil {
		return "", at
	}
	return s.call.name, s.config.position(s.call.outermost().block.DefRange())
}

func (c *call) outermost() *call {
	for c.caller.block != nil {
		c = c.caller
	}
	return c
}

// calledAt names the call that is being evaluated, for a mistake in a module's file, whose cause may be an input.
func (c *Config) calledAt(at hcl.Range) string {
	for up := c.within; up != nil && up.block != nil; up = up.caller {
		if slices.ContainsFunc(up.blocks, func(b *hclsyntax.Block) bool { return b.TypeRange.Filename == at.Filename }) {
			return fmt.Sprintf(" This is module %q, called at %s.", up.name, c.position(up.block.DefRange()))
		}
	}
	return ""
}

// place says where a server is declared, and by which call.
func (s *Server) place() string {
	if name, _ := s.Module(); name != "" {
		return fmt.Sprintf("%s (module %q, called at %s)", s.At(""), name, s.config.position(s.call.block.DefRange()))
	}
	return s.At("").String()
}

// bound is an expression that keeps the context of the place where it was written.
type bound struct {
	hclsyntax.Expression
	ctx *hcl.EvalContext
}

func (b *bound) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return b.Expression.Value(b.ctx)
}

// bind returns a block whose attributes can be evaluated among a module's, and still mean the configuration's names.
func (e *evaluator) bind(block *hclsyntax.Block, ctx *hcl.EvalContext) *hclsyntax.Block {
	outer, body := *block, *block.Body
	outer.Body, body.Attributes, body.Blocks = &body, hclsyntax.Attributes{}, nil
	for name, attribute := range block.Body.Attributes {
		copied := *attribute
		copied.Expr = &bound{attribute.Expr, ctx}
		body.Attributes[name], e.prepared[&copied] = &copied, &prepared{broken: e.prepared[attribute].broken}
	}
	for _, inner := range block.Body.Blocks {
		body.Blocks = append(body.Blocks, e.bind(inner, ctx))
	}
	return &outer
}
