package config

import (
	"fmt"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/schema"
)

var (
	stringList = cty.List(cty.String)
	ctyTypes   = map[schema.Type]cty.Type{
		schema.Type_STRING: cty.String, schema.Type_NUMBER: cty.Number, schema.Type_BOOL: cty.Bool,
		schema.Type_LIST: stringList, schema.Type_MAP: cty.Map(cty.String), schema.Type_ANY: cty.DynamicPseudoType,
	}
)

// convert gives an attribute's value the wanted type. It returns false for a mistake, and for
// null. A list or map of strings keeps its own type, with each item converted and nulls left out of a map.
func (c *Config) convert(attribute *hclsyntax.Attribute, value cty.Value, want cty.Type) (cty.Value, bool) {
	if value.IsNull() {
		return value, false
	}
	mismatch := func(at hcl.Range, what string, have cty.Value, want cty.Type) (cty.Value, bool) {
		example := map[string]string{"string": `"text"`, "bool": "true or false", "number": "5", "list(string)": `["a", "b"]`, "map(string)": `{ KEY = "value" }`}
		found := "a " + have.Type().FriendlyName()
		switch {
		case have.IsNull():
			found = "null"
		case have.Type().IsObjectType():
			found = "a map"
		case have.Type().IsTupleType():
			found = "a list"
		}
		c.fail(at, fmt.Sprintf("%s has to be a %s, not %s", what, want.FriendlyName(), found), "Write it as "+example[typeexpr.TypeString(want)]+".")
		return cty.NilVal, false
	}
	if want.IsPrimitiveType() {
		converted, err := toPrimitive(value, want)
		if err != nil {
			return mismatch(attribute.Expr.Range(), attribute.Name, value, want)
		}
		return converted, true
	}
	inner, marks := value.Unmark()
	if !inner.CanIterateElements() || hasKeys(inner) != want.IsMapType() {
		return mismatch(attribute.Expr.Range(), attribute.Name, value, want)
	}
	var items []cty.Value
	members := map[string]cty.Value{}
	for key, item := range inner.Elements() {
		name := strconv.Itoa(len(items))
		if want.IsMapType() {
			if name = key.AsString(); item.IsNull() {
				continue
			}
		}
		converted, err := toPrimitive(item, cty.String)
		if err != nil || item.IsNull() {
			return mismatch(itemRange(attribute.Expr, name), "each item of "+attribute.Name, item, cty.String)
		}
		if items = append(items, converted.WithMarks(marks)); want.IsMapType() {
			members[name] = items[len(items)-1]
		}
	}
	if want.IsMapType() {
		return cty.ObjectVal(members), true
	}
	return cty.TupleVal(items), true
}

func toPrimitive(value cty.Value, want cty.Type) (cty.Value, error) {
	if value.Type() == want {
		return value, nil
	}
	return convert.Convert(value, want)
}

func hasKeys(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

func stringsOf(list cty.Value) []string {
	out := []string{}
	for _, item := range list.Elements() {
		item, _ = item.Unmark()
		out = append(out, item.AsString())
	}
	return out
}

// providerValue turns a converted value into what a provider gets.
func providerValue(value cty.Value, spec *schema.Attribute) *schema.Value {
	out := &schema.Value{Name: spec.Name}
	switch plain, _ := value.Unmark(); spec.Type {
	case schema.Type_STRING:
		out.Text = textOf(value)
	case schema.Type_NUMBER:
		out.Number, _ = plain.AsBigFloat().Float64()
	case schema.Type_BOOL:
		out.Bool = plain.True()
	case schema.Type_LIST:
		for _, item := range plain.Elements() {
			out.List = append(out.List, textOf(item))
		}
	case schema.Type_MAP:
		out.Map = map[string]*schema.Text{}
		for key, item := range plain.Elements() {
			out.Map[key.AsString()] = textOf(item)
		}
	case schema.Type_ANY:
		return profile.ValueOf(spec.Name, documentValue(value))
	}
	return out
}

// documentValue turns any value into one for a client's file, with a *schema.Text for each string.
func documentValue(value cty.Value) any {
	plain, marks := value.Unmark()
	switch {
	case plain.IsNull():
		return nil
	case plain.Type() == cty.String:
		return textOf(value)
	case plain.Type() == cty.Bool:
		return plain.True()
	case plain.Type() == cty.Number:
		return document.Literal(plain.AsBigFloat().Text('f', -1))
	case hasKeys(plain):
		object := document.Object{}
		for key, item := range plain.Elements() {
			object = append(object, document.Member{Key: key.AsString(), Value: documentValue(item.WithMarks(marks))})
		}
		return object
	}
	items := []any{}
	for _, item := range plain.Elements() {
		items = append(items, documentValue(item.WithMarks(marks)))
	}
	return items
}

// knownText returns the text of a string, and "" for one that is unknown or null, or for any other value.
func knownText(value cty.Value) string {
	if plain, _ := value.Unmark(); plain.Type() == cty.String && plain.IsKnown() && !plain.IsNull() {
		return plain.AsString()
	}
	return ""
}
