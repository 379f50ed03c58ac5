package profile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Locator gives the position of one key of an attribute.
type Locator func(attribute, key string) diag.Position

// Check compares a profile's config and secrets with what its snapshots take. One server whose config
// is amiss keeps the gateway from starting at all.
func Check(p *schema.Profile, at Locator) (diags diag.List) {
	var secrets []string
	for _, server := range p.Servers {
		snapshot := SnapshotOf(server)
		for _, secret := range list(snapshot.Get("secrets")) {
			secrets = append(secrets, word(object(secret).Get("name")))
		}
		var properties document.Object
		var required []any
		for _, item := range list(snapshot.Get("config")) {
			properties, required = append(properties, object(object(item).Get("properties"))...), append(required, list(object(item).Get("required"))...)
		}
		c := checker{&diags, at("config", server.Name)}
		c.value("config."+server.Name, &schema.Value{Type: schema.Type_MAP, Block: server.Config},
			document.Object{{Key: "properties", Value: properties}, {Key: "required", Value: required}})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		if !slices.Contains(secrets, name) {
			diags.Fail(at("secrets", name), fmt.Sprintf("no server of this profile takes a secret %q", name), diag.Suggest(name, secrets))
		}
	}
	return diags
}

type checker struct {
	*diag.List
	at diag.Position
}

// value checks one against the part of JSON Schema that catalogs use.
func (c checker) value(path string, v *schema.Value, rules document.Object) {
	kind := word(rules.Get("type"))
	want, known := map[string]schema.Type{
		"string": schema.Type_STRING, "integer": schema.Type_NUMBER, "number": schema.Type_NUMBER, "boolean": schema.Type_BOOL, "array": schema.Type_LIST, "object": schema.Type_MAP,
	}[kind]
	choices, plain := list(rules.Get("enum")), valueFrom(v, asString)
	switch {
	case known && v.Type != want, kind == "integer" && v.Number != math.Trunc(v.Number):
		c.Fail(c.at, fmt.Sprintf("%s has to be of type %s", path, kind), word(rules.Get("description")))
	case choices != nil && plain != "" && !slices.ContainsFunc(choices, func(choice any) bool { return document.Equal(choice, plain) }):
		c.Fail(c.at, fmt.Sprintf("%s has to be one of %s", path, document.Compact(choices)), "")
	case v.Type == schema.Type_LIST:
		for i, item := range v.Block {
			c.value(fmt.Sprintf("%s[%d]", path, i), item, object(rules.Get("items")))
		}
	case v.Type == schema.Type_MAP && rules.Has("properties"):
		c.members(path, v, object(rules.Get("properties")), words(rules.Get("required")))
	}
}

func (c checker) members(path string, v *schema.Value, properties document.Object, required []string) {
	var keys []string
	set := members(v.Block, asString)
	for _, m := range properties {
		keys = append(keys, m.Key)
		value, isSet := set.Lookup(m.Key)
		if rules := object(m.Value); slices.Contains(required, m.Key) && (value == "" || !isSet && !rules.Has("default")) {
			c.Fail(c.at, fmt.Sprintf("%s needs %s", path, m.Key), word(rules.Get("description")))
		}
	}
	for _, member := range v.Block {
		if properties.Has(member.Name) {
			c.value(path+"."+member.Name, member, object(properties.Get(member.Name)))
		} else {
			c.Fail(c.at, fmt.Sprintf("%s takes no %q", path, member.Name), diag.Suggest(member.Name, keys))
		}
	}
}

// Credential returns the path of a string in a value that looks like a credential and is not marked sensitive, or "".
func Credential(masker *mask.Masker, value any) (where string) {
	document.Walk(value, func(path document.Path, leaf any) {
		text, ok := leaf.(*schema.Text)
		if !ok {
			// A snapshot's templates only say where a credential goes.
			if strings.Contains(word(leaf), "{{") || strings.Contains(word(leaf), "${") {
				return
			}
			text = schema.Literal(word(leaf))
		}
		if len(path) > 0 && !text.Sensitive() && masker.Credentials(mask.Text{Name: path[len(path)-1].Key, Value: text.Fill("")}) != nil {
			where = path.String()
		}
	})
	return where
}
