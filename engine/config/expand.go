package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// expandBlock returns the servers of a block, each evaluated in the world of its scope.
// An absent block goes the same way, as a server with no provider.
func (e *evaluator) expandBlock(block *hclsyntax.Block, budget *int) []*Server {
	attributes := attributesOf(block)
	each := block.Body.Attributes["for_each"]
	for _, attribute := range attributes {
		e.prepare(attribute, each != nil && attribute != each)
	}
	scope := e.scopeOf(block, e.private)
	kind := e.kindOf(block, scope == "" || slices.Contains(e.inputs.Scopes, scope))

	var private, project []*Server
	if scope != schema.Project && slices.ContainsFunc(e.inputs.Scopes, func(s schema.Scope) bool { return s != schema.Project && (scope == "" || s == scope) }) {
		private = e.expand(block, attributes, kind, e.private, *budget)
		e.requireVariables(e.private, private, attributes)
	}
	if !e.options.Global && !e.personal(block) && slices.Contains(e.inputs.Scopes, schema.Project) {
		if scope == "" || scope == schema.Project {
			project = e.expand(block, attributes, kind, e.project, *budget)
		}
		if !e.CommitFiles {
			e.requireVariables(e.project, project, attributes)
		} else {
			e.checkCommitted(block, kind, project, attributes, *budget)
		}
	}
	*budget -= len(private) + len(project)
	return append(private, project...)
}

// attributesOf lists the attributes of a block and of the blocks in it.
func attributesOf(block *hclsyntax.Block) []*hclsyntax.Attribute {
	attributes := inOrder(block.Body)
	for _, inner := range block.Body.Blocks {
		attributes = append(attributes, attributesOf(inner)...)
	}
	return attributes
}

// inOrder lists the attributes of a body as they are written.
func inOrder(body *hclsyntax.Body) []*hclsyntax.Attribute {
	attributes := slices.AppendSeq(make([]*hclsyntax.Attribute, 0, len(body.Attributes)), maps.Values(body.Attributes))
	slices.SortFunc(attributes, func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
	return attributes
}

// scopeOf returns the scope of all of a block's servers, or "" if it is not one known scope.
func (e *evaluator) scopeOf(block *hclsyntax.Block, w *world) schema.Scope {
	attribute := block.Body.Attributes["scope"]
	if attribute == nil {
		return e.defaultScope(block)
	}
	ctx := w.context(e, true, attribute).NewChild()
	ctx.Variables = map[string]cty.Value{"each": cty.DynamicVal}
	return (&decoder{evaluator: e, ctx: ctx, server: &Server{block: block}}).scope()
}

// expand evaluates a block in one world, and returns the servers whose scope belongs to that world.
func (e *evaluator) expand(block *hclsyntax.Block, attributes []*hclsyntax.Attribute, kind *kind, w *world, budget int) []*Server {
	var servers []*Server
	if w.presence == notCalled {
		return nil
	}
	for _, one := range e.instances(block, w.context(e, true, attributes...), budget) {
		d := &decoder{evaluator: e, kind: kind, ctx: one.ctx, presence: w.presence, server: &Server{Name: one.name, config: e.Config, block: block, call: e.call}}
		if one.name == "" {
			d.server.undecided = "for_each"
		}
		d.server.Scope = d.scope()
		if scope := d.server.Scope; scope == "" || (scope == schema.Project) == (w != e.private) && slices.Contains(e.inputs.Scopes, scope) {
			servers = append(servers, d.decode())
		}
	}
	return servers
}

// instance is one round of a block's for_each.
type instance struct {
	// name is the default one, or "" if for_each is not known.
	name string
	each cty.Value
	ctx  *hcl.EvalContext
}

func (e *evaluator) instances(block *hclsyntax.Block, ctx *hcl.EvalContext, budget int) []instance {
	with := func(name string, key, value cty.Value) instance {
		each, child := cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}), ctx.NewChild()
		child.Variables = map[string]cty.Value{"each": each}
		return instance{name, each, child}
	}
	label, attribute := block.Labels[len(block.Labels)-1], block.Body.Attributes["for_each"]
	collection := cty.EmptyTupleVal
	if attribute != nil {
		collection = e.collection(attribute, ctx)
	}
	var all []instance
	switch count := max(1, weight(collection)); {
	case count > budget && e.work <= maxWork:
		e.fail(block.DefRange(), fmt.Sprintf("this goes past the limit of %d servers", MaxServers), "Split the configuration.")
		e.work = maxWork + 1
	case count > budget:
	case attribute == nil:
		all = append(all, instance{label, cty.DynamicVal, ctx})
	case !collection.IsKnown():
		all = append(all, with("", cty.UnknownVal(cty.String), cty.DynamicVal))
	default:
		for key, value := range collection.Elements() {
			if !hasKeys(collection) {
				key = value
			}
			all = append(all, with(label+"-"+key.AsString(), key, value))
		}
	}
	return all
}

// collection evaluates for_each to a map, or to strings. Anything else gives an unknown value.
func (e *evaluator) collection(attribute *hclsyntax.Attribute, ctx *hcl.EvalContext) cty.Value {
	value, at := e.value(attribute, ctx), attribute.Expr.Range()
	switch {
	case !value.IsKnown():
	case value.IsMarked() || !hasKeys(value) && value.ContainsMarked():
		e.fail(at, "for_each cannot be sensitive", "Its keys become names, which every plan shows.")
	case value.IsNull() || !value.CanIterateElements():
		e.fail(at, "for_each has to be a map, or a set or list of strings", `Write it as ["a", "b"] or { a = …, b = … }.`)
	case hasKeys(value) || value.LengthInt() > MaxServers:
		return value
	case !value.IsWhollyKnown():
	case referenceAnywhere(value) != "":
		e.lookedInside(at, "for_each", referenceAnywhere(value))
	default:
		if keys, ok := e.convert(attribute, value, stringList); ok {
			return keys
		}
	}
	return cty.DynamicVal
}

// requireVariables asks for the variables without which servers could not be worked out.
func (e *evaluator) requireVariables(w *world, servers []*Server, attributes []*hclsyntax.Attribute) {
	if e.inputs.Lenient || !slices.ContainsFunc(servers, func(s *Server) bool { return s.undecided != "" }) {
		return
	}
	e.askFor(w, attributes)
	e.insist(servers[0].block)
}

func (e *evaluator) askFor(w *world, attributes []*hclsyntax.Attribute) {
	for v := range w.variablesOf(e, func(v *variable) bool { return v.missing }, attributes...) {
		e.fail(v.block.DefRange(), fmt.Sprintf("variable %q has no value", v.name),
			fmt.Sprintf("Give it one with --var %[1]s=VALUE, --var-file FILE or MCPFORM_VAR_%[1]s, or a default.", v.name))
	}
}

// insist makes sure that a server that could not be worked out stops the run, so that it is never taken for removed.
func (e *evaluator) insist(block *hclsyntax.Block) {
	if !e.partial && !e.diags.Failed() {
		e.fail(block.DefRange(), "the value of this block cannot be worked out", "Look for an expression that gives an unknown value.")
	}
}

// checkCommitted makes sure that a block puts the same into committed files here as in a fresh clone.
func (e *evaluator) checkCommitted(block *hclsyntax.Block, kind *kind, servers []*Server, attributes []*hclsyntax.Attribute, budget int) {
	outside := func(v *variable) bool { return v.missing || v.sensitive || !v.value.RawEquals(v.committed) }
	undecided := func(s *Server) bool { return s.undecided != "" }
	if len(e.private.variablesOf(e, outside, attributes...))+len(e.project.variablesOf(e, outside, attributes...)) == 0 {
		if slices.ContainsFunc(servers, undecided) {
			e.insist(block)
		}
		return
	}
	var fresh []*Server
	if scope := e.scopeOf(block, e.committed); scope == "" || scope == schema.Project {
		fresh = e.expand(block, attributes, kind, e.committed, budget)
	}
	enabled := func(list []*Server) []*Server {
		return slices.DeleteFunc(slices.Clone(list), func(s *Server) bool { return !s.enabled && s.undecided == "" })
	}
	if slices.EqualFunc(enabled(fresh), enabled(servers), sameServer) {
		return
	}
	for _, attribute := range attributes {
		for v, input := range e.committed.variablesOf(e, outside, attribute) {
			why := "is set from outside"
			if v.sensitive {
				why = "is sensitive"
			} else if v.missing {
				why = "has no default, so it is set from outside"
			}
			switch {
			case attribute.Name == "description":
			case input != nil:
				e.fail(input.Expr.Range(), fmt.Sprintf("variable %q %s, and would change a committed file", v.name, why),
					fmt.Sprintf(`It reaches the server at %s, and project files hold only what the committed HCL says. Pass env("NAME") or secret("NAME"), or have the module give that server scope = "local" or "user".`, e.position(block.DefRange())))
			default:
				e.fail(attribute.Expr.Range(), fmt.Sprintf("variable %q %s, and would change a committed file", v.name, why),
					`Project files hold only what the committed HCL says. Use env("NAME"), or give the server scope = "local" or "user".`)
			}
		}
	}
	e.insist(block)
}

func sameServer(a, b *Server) bool {
	return a.undecided == "" && b.undecided == "" && a.Name == b.Name && a.Timeout == b.Timeout && a.Record == b.Record && a.PinTools == b.PinTools &&
		reflect.DeepEqual([]any{a.Clients, a.Tools, a.Launcher}, []any{b.Clients, b.Tools, b.Launcher}) && proto.Equal(a.values, b.values) &&
		maps.EqualFunc(a.Passthrough, b.Passthrough, func(a, b document.Object) bool { return reflect.DeepEqual(a, b) })
}
