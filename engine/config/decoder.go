package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// decoder evaluates one server of a block.
type decoder struct {
	*evaluator
	kind   *kind
	ctx    *hcl.EvalContext
	server *Server
	// presence is that of the server's module.
	presence presence
}

func (d *decoder) get(attribute *hclsyntax.Attribute, want cty.Type) (cty.Value, bool) {
	value, ok := d.attribute(attribute, d.ctx, want)
	if !value.IsKnown() && d.server.undecided == "" && attribute.Name != "description" {
		d.server.undecided = attribute.Name
	}
	if !value.IsKnown() {
		d.server.unknown = append(d.server.unknown, attribute.Name)
	}
	return value, ok
}

// plain is get for a setting that mcpform itself acts on, and that may therefore be shown.
func (d *decoder) plain(name string, want cty.Type) (cty.Value, bool) {
	return d.shown(d.server.block.Body.Attributes[name], want)
}

func (d *decoder) shown(attribute *hclsyntax.Attribute, want cty.Type) (cty.Value, bool) {
	value, ok := d.get(attribute, want)
	if !ok {
		return value, false
	}
	switch name := attribute.Name; {
	case want == cty.Bool:
		value, _ = value.Unmark()
		return value, true
	case value.ContainsMarked():
		d.fail(attribute.Expr.Range(), name+" cannot be sensitive", "Plans and lists show it.")
	case referenceAnywhere(value) != "":
		d.lookedInside(attribute.Expr.Range(), name, referenceAnywhere(value))
	default:
		return value, true
	}
	d.server.undecided = attribute.Name
	return value, false
}

func (d *decoder) scope() schema.Scope {
	value, ok := d.plain("scope", cty.String)
	if !ok && value.IsNull() {
		return d.defaultScope(d.server.block)
	} else if !ok {
		return ""
	}
	attribute := d.server.block.Body.Attributes["scope"]
	for _, scope := range choices(d.Config, attribute, "scope", []string{value.AsString()}, schema.Scopes) {
		if !d.refuseScope(d.server.block, scope, attribute.Expr.Range()) {
			return scope
		}
	}
	d.server.undecided = "scope"
	return ""
}

func (d *decoder) name() {
	if value, ok := d.plain("name", cty.String); ok {
		d.server.Name = value.AsString()
	} else if !value.IsNull() {
		d.server.Name = ""
	}
}

func (d *decoder) clients() {
	if value, ok := d.plain("clients", stringList); ok {
		d.server.Clients = choices(d.Config, d.server.block.Body.Attributes["clients"], "client", stringsOf(value), d.options.Clients)
	}
}

func (d *decoder) decode() *Server {
	s, attributes := d.server, d.server.block.Body.Attributes
	s.Provider = s.block.Labels[0]
	enabled, set := d.plain("enabled", cty.Bool)
	if s.enabled = (!set || enabled.True()) && d.presence != switchedOff; !s.enabled {
		// What is switched off may lean on that: enabled = var.url != null.
		s.undecided = ""
		return s
	}
	if d.presence == notKnown {
		s.undecided = "enabled"
	}
	d.name()
	if s.undecided == "" && (strings.TrimSpace(s.Name) == "" || strings.ContainsFunc(s.Name, unicode.IsControl)) {
		d.diags.Fail(s.At("name"), "a name cannot be empty or hold control characters", "Set name to what the clients should call the server.")
	}
	if s.block.Type == "absent" {
		return s
	}
	if value, ok := d.plain("description", cty.String); ok {
		s.Description = value.AsString()
	}
	d.clients()
	if value, ok := d.plain("tools", stringList); ok {
		s.Tools = stringsOf(value)
	}
	if value, ok := d.plain("timeout", cty.String); ok {
		var err error
		if s.Timeout, err = time.ParseDuration(value.AsString()); err != nil || s.Timeout < time.Second {
			d.fail(attributes["timeout"].Expr.Range(), "timeout has to be a duration of at least a second", `Write it with a unit, as "90s" or "5m".`)
			s.Timeout = 0
		}
	}
	if value, ok := d.plain("launcher", cty.Bool); ok {
		s.Launcher = new(value.True())
	}
	if value, ok := d.plain("record", cty.Bool); ok {
		s.Record = value.True()
	}
	if value, ok := d.plain("pin_tools", cty.Bool); ok {
		s.PinTools = value.True()
	}
	d.clientBlocks()
	d.providerValues()
	return s
}

func (d *decoder) clientBlocks() {
	s := d.server
	for _, block := range s.block.Body.Blocks {
		if block.Type != "client" || len(block.Labels) != 1 {
			continue
		}
		name, fields := block.Labels[0], slices.Sorted(maps.Keys(block.Body.Attributes))
		if !slices.Contains(d.options.Clients, name) {
			d.fail(block.LabelRanges[0], fmt.Sprintf("there is no client %q", name), diag.Suggest(name, d.options.Clients))
		} else if s.Passthrough[name] != nil {
			d.fail(block.DefRange(), fmt.Sprintf("there are two blocks for client %q", name), "Merge them.")
		}
		for _, inner := range block.Body.Blocks {
			d.fail(inner.TypeRange, "a client block holds only attributes", "Write "+inner.Type+" = { … }.")
		}
		object := document.Object{}
		for _, field := range fields {
			attribute := block.Body.Attributes[field]
			if value, ok := d.get(attribute, cty.DynamicPseudoType); ok && fits(value) {
				d.refuseSensitiveNumber(attribute, value, "a client block")
				object = append(object, document.Member{Key: field, Value: documentValue(value)})
			} else if ok {
				d.tooLarge(attribute.Expr.Range())
			} else if value.IsNull() {
				object = append(object, document.Member{Key: field})
			}
		}
		if s.Passthrough == nil {
			s.Passthrough = map[string]document.Object{}
		}
		s.Passthrough[name] = object
	}
}

// refuseSensitiveNumber keeps a number from losing its mark on its way into an entry, which only text can carry.
func (d *decoder) refuseSensitiveNumber(attribute *hclsyntax.Attribute, value cty.Value, where string) {
	plain, marked := value.UnmarkDeepWithPaths()
	for _, m := range marked {
		part, err := m.Path.Apply(plain)
		if err != nil {
			part = plain
		}
		for _, leaf := range cty.DeepValues(part) {
			if leaf.Type() == cty.Number {
				d.fail(attribute.Expr.Range(), "a number in "+where+" cannot be sensitive", "Only text can be masked. Use tostring(), or a variable that is not sensitive.")
			}
		}
	}
}

func (d *decoder) providerValues() {
	s := d.server
	if d.kind == nil {
		return
	}
	s.values, s.renderable = &schema.Server{Provider: s.Provider, Name: s.Name}, true
	s.values.Values = d.values(s.block.Body, d.kind.Attributes)
}

func (d *decoder) values(body *hclsyntax.Body, specs []*schema.Attribute) (values []*schema.Value) {
	for _, spec := range specs {
		if spec.Type == schema.Type_BLOCK {
			values = append(values, d.nested(body, spec)...)
			continue
		}
		attribute := body.Attributes[spec.Name]
		value, ok := d.get(attribute, ctyTypes[spec.Type])
		if ok && len(spec.Choices) > 0 {
			value, ok = d.shown(attribute, cty.String)
			ok = ok && len(choices(d.Config, attribute, spec.Name, []string{value.AsString()}, spec.Choices)) > 0
		}
		if ok && spec.Type == schema.Type_ANY {
			if ok = fits(value); ok {
				d.refuseSensitiveNumber(attribute, value, spec.Name)
			} else {
				d.tooLarge(attribute.Expr.Range())
			}
		}
		if ok {
			values = append(values, providerValue(value, spec))
		} else if spec.Required {
			if d.server.renderable = false; attribute != nil && value.IsNull() {
				d.fail(attribute.Expr.Range(), spec.Name+" cannot be null", "To leave the server out, set enabled = false.")
			}
		}
	}
	return values
}

func (d *decoder) nested(body *hclsyntax.Body, spec *schema.Attribute) (values []*schema.Value) {
	for _, block := range body.Blocks {
		if block.Type != spec.Name {
			continue
		}
		var names []string
		for _, attribute := range spec.Attributes {
			if names = append(names, attribute.Name); attribute.Required && block.Body.Attributes[attribute.Name] == nil {
				d.fail(block.DefRange(), spec.Name+" needs "+attribute.Name, attribute.Description)
			}
		}
		if d.checkBody(block.Body, spec.Name, names, nil); values != nil {
			d.fail(block.DefRange(), "there are two "+spec.Name+" blocks", "Merge them.")
		}
		values = []*schema.Value{{Name: spec.Name, Block: d.values(block.Body, spec.Attributes)}}
	}
	return values
}
