package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Override is what makes a server a personal version of a team's.
type Override struct {
	// Of is the scope of the team's server.
	Of schema.Scope
	// Off says that the server is only to be switched off, and has no launch.
	Off bool
	// NamesClients says that the override itself sets clients.
	NamesClients bool
}

// member is one of the team's servers, evaluated only as far as its name and scope.
type member struct {
	owner *evaluator
	block *hclsyntax.Block
	instance
	scope schema.Scope
}

// overrides returns the servers that the override blocks make, all of local scope.
func (e *evaluator) overrides(family []*evaluator) []*Server {
	blocks := e.blocksOf("override")
	if len(blocks) == 0 || !slices.Contains(e.inputs.Scopes, schema.Local) {
		return nil
	}
	team := map[string]member{}
	for _, m := range family {
		m.members(team)
	}
	var servers []*Server
	for _, block := range blocks {
		if base, ok := team[block.Labels[0]]; ok {
			servers = append(servers, e.overrideMember(block, base))
		} else if _, undecided := team[""]; !e.partial && (!undecided || !e.inputs.Lenient) {
			e.fail(block.LabelRanges[0], fmt.Sprintf("the team declares no server %q to override", block.Labels[0]),
				diag.Suggest(block.Labels[0], slices.Collect(maps.Keys(team)))+fmt.Sprintf(" If it is to go, this has to go first: mcpform remove %s --scope local.", block.Labels[0]))
		}
	}
	return servers
}

// members adds the servers of the configuration, or of one module, by name.
func (e *evaluator) members(team map[string]member) {
	for _, block := range e.call.blocksOf("server") {
		if e.personal(block) || e.private.presence == notCalled {
			continue
		}
		attributes := block.Body.Attributes
		ctx := e.private.context(e, true, attributes["for_each"], attributes["name"], attributes["scope"])
		for _, one := range e.instances(block, ctx, MaxServers) {
			d := &decoder{evaluator: e, ctx: one.ctx, server: &Server{Name: one.name, config: e.Config, block: block}}
			d.name()
			scope := d.scope()
			if other, taken := team[d.server.Name]; !taken || slices.Index(schema.Scopes, scope) < slices.Index(schema.Scopes, other.scope) {
				team[d.server.Name] = member{e, block, one, scope}
			}
		}
	}
}

// overrideMember evaluates an override. Over a module's server, each of the two blocks keeps its own names.
func (e *evaluator) overrideMember(block *hclsyntax.Block, base member) *Server {
	if base.owner == e {
		return e.override(block, base)
	}
	attributes := attributesOf(block)
	for _, attribute := range attributes {
		e.prepare(attribute, base.block.Body.Attributes["for_each"] != nil)
	}
	ctx := e.private.context(e, true, attributes...).NewChild()
	if ctx.Variables = (map[string]cty.Value{"each": base.each}); !e.inputs.Lenient {
		e.askFor(e.private, attributes)
	}
	if enabled := block.Body.Attributes["enabled"]; base.owner.private.presence == switchedOff {
		if on, ok := e.attribute(enabled, ctx, cty.Bool); ok && on.RawEquals(cty.True) {
			e.fail(enabled.Expr.Range(), fmt.Sprintf("%q cannot be switched on, since module %q is off", block.Labels[0], base.owner.call.name), "Switch the module on.")
		}
	}
	return base.owner.override(e.bind(block, ctx), base)
}

// override evaluates a team's block with an override's attributes over it.
func (e *evaluator) override(block *hclsyntax.Block, base member) *Server {
	kind := e.kindOf(base.block, true)
	merged := *block
	merged.Labels, merged.Body = base.block.Labels, e.mergeBodies(base.block.Body, block.Body, kind)
	if kind != nil {
		fixed := func(name string) bool { return name == "scope" || name == "name" || name == "for_each" }
		e.checkBody(block.Body, "an override of "+kind.where, slices.DeleteFunc(slices.Clone(kind.attributes), fixed), kind.blocks)
	}
	attributes := attributesOf(&merged)
	ctx := e.private.context(e, true, attributes...).NewChild()
	ctx.Variables = map[string]cty.Value{"each": base.each}
	s := (&decoder{evaluator: e, kind: kind, ctx: ctx, presence: e.private.presence, server: &Server{Name: block.Labels[0], Scope: schema.Local, config: e.Config, call: e.call, block: &merged}}).decode()
	s.Override = &Override{Of: base.scope, Off: !s.enabled, NamesClients: block.Body.Attributes["clients"] != nil}
	if !s.enabled {
		(&decoder{evaluator: e, ctx: ctx, server: s}).clients()
	}
	e.requireVariables(e.private, []*Server{s}, attributes)
	return s
}

// mergeBodies puts one body over another: maps key by key, and blocks of the same kind and label attribute by attribute.
func (e *evaluator) mergeBodies(under, over *hclsyntax.Body, kind *kind) *hclsyntax.Body {
	merged := *over
	merged.Attributes, merged.Blocks = maps.Clone(under.Attributes), slices.Clone(under.Blocks)
	for _, name := range []string{"scope", "name", "for_each"} {
		if kind != nil {
			delete(merged.Attributes, name)
		}
	}
	for name, attribute := range over.Attributes {
		own, team := e.prepare(attribute, under.Attributes["for_each"] != nil), merged.Attributes[name]
		if merged.Attributes[name] = attribute; team == nil || !kind.isMap(name) {
			continue
		}
		both, theirs := *attribute, e.prepare(team, true)
		at := attribute.Expr.Range()
		both.Expr = &hclsyntax.FunctionCallExpr{Name: "merge", Args: []hclsyntax.Expression{team.Expr, attribute.Expr}, NameRange: at, OpenParenRange: at, CloseParenRange: at}
		e.prepared[&both] = &prepared{slices.Concat(own.variables, theirs.variables), slices.Concat(own.locals, theirs.locals), own.broken || theirs.broken}
		merged.Attributes[name] = &both
	}
	for _, inner := range over.Blocks {
		i := slices.IndexFunc(merged.Blocks, func(b *hclsyntax.Block) bool { return b.Type == inner.Type && slices.Equal(b.Labels, inner.Labels) })
		if i < 0 {
			merged.Blocks = append(merged.Blocks, inner)
			continue
		}
		both := *inner
		both.Body = e.mergeBodies(merged.Blocks[i].Body, inner.Body, nil)
		merged.Blocks[i] = &both
	}
	return &merged
}

func (k *kind) isMap(name string) bool {
	return k != nil && slices.ContainsFunc(k.Attributes, func(a *schema.Attribute) bool {
		return a.Name == name && (a.Type == schema.Type_MAP || a.Type == schema.Type_ANY)
	})
}

// personal reports whether a block is in the user's own, uncommitted file.
func (c *Config) personal(block *hclsyntax.Block) bool {
	return c.files[block.TypeRange.Filename].personal
}

// refuseScope reports a scope that a file cannot have, and returns whether it did.
func (c *Config) refuseScope(block *hclsyntax.Block, scope schema.Scope, at hcl.Range) bool {
	switch {
	case c.options.Global && scope != schema.User:
		c.fail(at, fmt.Sprintf("the global configuration has no %s scope", scope), "It belongs to no project. Declare this in a project's "+MainFile+".")
	case c.personal(block) && scope == schema.Project:
		c.fail(at, LocalFile+" cannot change a committed file", "Give the server local or user scope, or move it to "+MainFile+".")
	default:
		return false
	}
	return true
}
