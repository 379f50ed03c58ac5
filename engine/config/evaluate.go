package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Providers describes and renders kinds of server. Render may run while Describe is called.
type Providers interface {
	// Program returns the program of a provider that is installed and not built in, or "".
	Program(name string) string
	Describe(name string) (*schema.Provider, error)
	Render([]*schema.Server) ([]*schema.Result, error)
}

// Inputs is what an evaluation takes from outside the files.
type Inputs struct {
	// Offered is set if the values are meant for several configurations. It is told of each one, and one that is not declared is no error.
	Offered func(name string, declared bool)
	// Vars holds NAME=VALUE pairs.
	Vars, VarFiles []string
	LookupEnv      func(string) (string, bool)
	// Scopes are the scopes to evaluate. Variables and files that only others use are not asked for.
	Scopes []schema.Scope
	// Lenient passes over what depends on a variable that has no value.
	Lenient   bool
	Providers Providers
	// Modules finds those that come from git. If it is nil, they are passed over.
	Modules Locate
}

// evaluator holds the names of the configuration, or of one round of a module block.
type evaluator struct {
	*Config
	call *call
	// caller is nil for the configuration.
	caller *evaluator
	// gate holds the variables that decide whether a module is called.
	gate      uses
	inputs    Inputs
	functions map[string]function.Function
	variables map[string]*variable
	locals    map[string]*hclsyntax.Attribute
	prepared  map[*hclsyntax.Attribute]*prepared
	kinds     map[string]*kind

	private, project, committed *world
}

func newEvaluator(c *Config, inputs Inputs, of *call) *evaluator {
	e := &evaluator{Config: c, call: of, inputs: inputs, variables: map[string]*variable{}, locals: map[string]*hclsyntax.Attribute{}}
	e.functions = e.library()
	e.private = e.newWorld(false, c.options.Home, c.options.Dir)
	e.private.empty.Functions = maps.Clone(e.functions)
	e.private.empty.Functions["file"] = e.fileFunction(false)
	e.project = e.newWorld(false, reference(refPath, "home"), reference(refPath, "project"))
	e.committed = e.newWorld(true, reference(refPath, "home"), reference(refPath, "project"))
	return e
}

func (e *evaluator) worlds() [3]*world { return [3]*world{e.private, e.project, e.committed} }

// Evaluate works out what the configuration declares. It can be called once.
// If there are errors, the result holds what could be made out, and is fit only to be checked further.
func (c *Config) Evaluate(inputs Inputs) (*Declared, diag.List) {
	e := newEvaluator(c, inputs, c.readModules(inputs.Modules))
	e.prepared, e.kinds = map[*hclsyntax.Attribute]*prepared{}, map[string]*kind{}
	e.declareVariables()
	e.assignVariables()
	e.declareLocals()

	var servers []*Server
	budget, renderer := MaxServers, &renderer{providers: inputs.Providers}
	family := e.family(new(maxRounds))
	for _, m := range family {
		c.within = m.call
		for _, block := range m.call.blocks {
			if block.Type == "server" || block.Type == "absent" {
				expanded := m.expandBlock(block, &budget)
				servers = append(servers, expanded...)
				renderer.add(expanded)
			}
		}
	}
	c.within = nil
	if overrides := e.overrides(family); overrides != nil {
		// An override of a team's local server takes its place.
		servers = append(slices.DeleteFunc(servers, func(s *Server) bool {
			return s.Scope == schema.Local && s.block.Type == "server" && !c.personal(s.block) && slices.ContainsFunc(overrides, func(o *Server) bool { return o.Name == s.Name })
		}), overrides...)
		renderer.add(overrides)
	}
	declared := e.collect(servers)
	renderer.finish(c)
	return declared, c.take()
}

func (e *evaluator) declareLocals() {
	for _, block := range e.call.blocksOf("locals") {
		e.checkBody(block.Body, "locals", slices.Collect(maps.Keys(block.Body.Attributes)), nil)
		for name, attribute := range block.Body.Attributes {
			if first := e.locals[name]; first != nil {
				e.fail(attribute.NameRange, "local."+name+" is declared twice", fmt.Sprintf("It is also declared at %s. Keep one.", e.position(first.NameRange)))
			} else {
				e.locals[name] = attribute
			}
		}
	}
	// With all scopes in view, what is unused is checked too.
	for _, name := range slices.Sorted(maps.Keys(e.locals)) {
		if e.prepare(e.locals[name], false); len(e.inputs.Scopes) == len(schema.Scopes) {
			e.private.local(e, name)
		}
	}
	for _, v := range e.variables {
		if len(e.inputs.Scopes) == len(schema.Scopes) {
			e.validate(v)
		}
	}
}

// collect sorts the evaluated blocks into servers and absences, and refuses two for one entry.
func (e *evaluator) collect(all []*Server) *Declared {
	type identity struct {
		scope schema.Scope
		name  string
	}
	declared, seen := &Declared{}, make(map[identity]*Server, len(all))
	for _, s := range all {
		if !s.enabled && (s.Override == nil || s.Override.Of == schema.Local) {
			declared.Disabled = append(declared.Disabled, s)
			continue
		}
		first, absent := seen[identity{s.Scope, s.Name}], s.block.Type == "absent"
		switch {
		case first == nil || s.Name == "" || s.Scope == "":
			seen[identity{s.Scope, s.Name}] = s
		case absent != (first.block.Type == "absent"):
			e.fail(s.block.DefRange(), fmt.Sprintf("%q is both declared and absent in %s scope", s.Name, s.Scope), fmt.Sprintf("The other block is at %s. Keep one.", first.place()))
		case first.block == s.block && first.call == s.call:
			e.fail(s.block.DefRange(), fmt.Sprintf("for_each declares %q twice in %s scope", s.Name, s.Scope), "Make name depend on each.key.")
		case s.call != e.call || first.call != e.call:
			// It points at what the user can change.
			own := s.block
			if first.call == e.call {
				own = first.block
			} else if s.call != e.call {
				own = s.call.outermost().block
			}
			e.fail(own.DefRange(), fmt.Sprintf("server %q is declared twice in %s scope", s.Name, s.Scope),
				fmt.Sprintf("One is at %s, and one at %s. A module's servers keep their names, so rename one, or have the module take its name from a variable.", first.place(), s.place()))
		case !absent:
			e.fail(s.block.DefRange(), fmt.Sprintf("server %q is declared twice in %s scope", s.Name, s.Scope), fmt.Sprintf("It is also declared at %s. Rename one, or give it another scope.", first.At("")))
		}
		if absent {
			declared.Absent = append(declared.Absent, Absent{s.Name, s.Scope, s.At("")})
		} else {
			declared.Servers = append(declared.Servers, s)
		}
	}
	return declared
}
