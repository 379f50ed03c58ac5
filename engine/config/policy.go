package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/policy"
	"github.com/mcpform/mcpform/schema"
)

// ReadPolicy returns the policy blocks of a file. It passes over a configuration's other blocks,
// so that a trusted copy of mcpform.hcl will do.
func ReadPolicy(options Options, path string) ([]*policy.Policy, diag.List) {
	name := options.Display(path)
	c := &Config{options: options, files: map[string]*File{}}
	file, err := readFile(path, name, MaxBytes)
	if err != nil {
		c.diags.Fail(diag.Position{File: name}, "cannot read the policy "+name+": "+err.Error(), "")
		return nil, c.diags
	}
	c.files[name] = file
	for _, body := range c.parse(file) {
		c.checkBody(body, "the top level", nil, blockLabels)
		c.blocks = append(c.blocks, body.Blocks...)
	}
	policies := c.decodePolicies()
	if !slices.ContainsFunc(c.blocks, func(b *hclsyntax.Block) bool { return b.Type == "policy" }) {
		if len(c.diags) == 0 || !c.partial {
			c.diags.Fail(diag.Position{File: name}, name+" has no policy block", `Write its rules in policy { … }.`)
		}
	}
	return policies, c.diags
}

func (c *Config) decodePolicies() (policies []*policy.Policy) {
	for _, block := range c.blocksOf("policy") {
		at := block.DefRange()
		p := &policy.Policy{Source: fmt.Sprintf("%s:%d", at.Filename, at.Start.Line), Allow: map[policy.Kind][]policy.Pattern{}, Deny: map[policy.Kind][]policy.Pattern{}}
		attributes, known := block.Body.Attributes, []string{"allow_scopes", "require_pins"}
		for _, kind := range []policy.Kind{policy.Commands, policy.URLs, policy.Images} {
			allow, deny := "allow_"+string(kind), "deny_"+string(kind)
			p.Allow[kind], p.Deny[kind], known = c.patterns(kind, attributes[allow]), c.patterns(kind, attributes[deny]), append(known, allow, deny)
		}
		c.checkBody(block.Body, "the policy block", known, nil)
		if v, ok := c.constant(attributes["allow_scopes"], stringList); ok {
			p.Scopes = choices(c, attributes["allow_scopes"], "scope", stringsOf(v), schema.Scopes)
		}
		if v, ok := c.constant(attributes["require_pins"], cty.Bool); ok {
			p.RequirePins = v.True()
		}
		policies = append(policies, p)
	}
	return policies
}

// patterns returns nil for a list that is not set, which an empty one is not.
func (c *Config) patterns(kind policy.Kind, attribute *hclsyntax.Attribute) []policy.Pattern {
	v, ok := c.constant(attribute, stringList)
	if !ok {
		return nil
	}
	patterns := []policy.Pattern{}
	for i, written := range stringsOf(v) {
		if pattern, err := policy.Parse(kind, written); err != nil {
			c.fail(itemRange(attribute.Expr, strconv.Itoa(i)), fmt.Sprintf("this is no pattern for %s: %v", attribute.Name, err), "")
		} else {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// Judgeable reports whether it is known what the server runs. A lenient evaluation leaves out what lacks a variable's value.
func (s *Server) Judgeable() bool {
	return s.Launch != nil && !slices.ContainsFunc(s.unknown, func(name string) bool {
		return !slices.Contains([]string{"enabled", "name", "description", "clients", "tools", "timeout", "env", "headers", "mounts", "secrets", "config"}, name)
	})
}
