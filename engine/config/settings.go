package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/policy"
	"github.com/mcpform/mcpform/schema"
)

// Settings is the mcpform block.
type Settings struct {
	Clients []string
	// Exclusive lists the scopes in which a server that is not declared is drift.
	Exclusive   []schema.Scope
	CommitFiles bool
	// Policies holds the policy blocks.
	Policies []*policy.Policy
}

// DefaultSettings are those of a configuration with no mcpform block.
func DefaultSettings() Settings {
	return Settings{Clients: []string{"claude-code"}, CommitFiles: true}
}

func (c *Config) decodeSettings() {
	c.Settings = DefaultSettings()
	c.Policies = c.decodePolicies()
	seen := map[string]*hclsyntax.Attribute{}
	for _, block := range c.blocksOf("mcpform") {
		c.checkBody(block.Body, "the mcpform block", []string{"required_version", "clients", "exclusive", "commit_files"}, nil)
		for name, attribute := range block.Body.Attributes {
			if first := seen[name]; first != nil {
				c.fail(attribute.NameRange, name+" is set twice", fmt.Sprintf("It is also set at %s. Keep one.", c.position(first.NameRange)))
			}
			seen[name] = attribute
		}
	}
	if v, ok := c.constant(seen["required_version"], cty.String); ok {
		c.checkVersion(v.AsString(), seen["required_version"])
	}
	if v, ok := c.constant(seen["commit_files"], cty.Bool); ok {
		c.CommitFiles = v.True()
	}
	if v, ok := c.constant(seen["clients"], stringList); ok {
		c.Clients = choices(c, seen["clients"], "client", stringsOf(v), c.options.Clients)
	}
	if v, ok := c.constant(seen["exclusive"], stringList); ok {
		c.Exclusive = choices(c, seen["exclusive"], "scope", stringsOf(v), schema.Scopes)
		for _, scope := range c.Exclusive {
			if at := seen["exclusive"].Expr.Range(); scope == schema.User && !c.options.Global {
				c.fail(at, "a repository cannot be exclusive in user scope", "It would remove the user's own servers. Only the global configuration (mcpform -g) can.")
			} else if scope != schema.User && c.options.Global {
				c.fail(at, fmt.Sprintf("the global configuration has no %s scope", scope), `It belongs to no project. Write exclusive = ["user"].`)
			}
		}
	}
}

func (c *Config) blocksOf(kind string) []*hclsyntax.Block {
	return (&folder{blocks: c.blocks}).blocksOf(kind)
}

// constant evaluates an attribute that may not use variables or functions.
func (c *Config) constant(attribute *hclsyntax.Attribute, want cty.Type) (cty.Value, bool) {
	if attribute == nil {
		return cty.NilVal, false
	}
	value, diags := attribute.Expr.Value(nil)
	if diags.HasErrors() {
		c.fail(attribute.Expr.Range(), attribute.Name+" has to be written out", "It cannot use variables, locals or functions.")
		return cty.NilVal, false
	}
	return c.convert(attribute, value, want)
}

func (c *Config) checkVersion(constraint string, attribute *hclsyntax.Attribute) {
	wanted, err := version.NewConstraint(constraint)
	if err != nil {
		c.fail(attribute.Expr.Range(), "required_version is not a version constraint", `Write it as ">= 0.1", "~> 0.1" or ">= 0.1, < 1.0".`)
	} else if have, err := version.NewVersion(c.options.Version); err == nil && !wanted.Check(have.Core()) {
		c.fail(attribute.Expr.Range(), fmt.Sprintf("this configuration needs mcpform %s, and this is %s", constraint, c.options.Version), "Install a version that fits.")
	}
}

// choices returns the words that are among the known ones, each once, and reports the others.
func choices[S ~string](c *Config, attribute *hclsyntax.Attribute, what string, words []string, known []S) []S {
	chosen := []S{}
	for i, word := range words {
		if !slices.Contains(known, S(word)) {
			c.fail(itemRange(attribute.Expr, strconv.Itoa(i)), fmt.Sprintf("there is no %s %q", what, word), diag.Suggest(word, known))
		} else if !slices.Contains(chosen, S(word)) {
			chosen = append(chosen, S(word))
		}
	}
	return chosen
}
