// Package profile is the format of the profiles of Docker's MCP gateway, and of the catalog entries in them.
// It runs nothing.
package profile

import (
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// ValueOf turns a value of package document, whose strings may be texts, into one of an ANY attribute.
// Null gives nil, and is left out of lists and maps.
func ValueOf(name string, value any) *schema.Value {
	out := &schema.Value{Name: name}
	add := func(name string, value any) {
		if inner := ValueOf(name, value); inner != nil {
			out.Block = append(out.Block, inner)
		}
	}
	switch v := value.(type) {
	case string:
		out.Text = schema.Literal(v)
	case *schema.Text:
		out.Text = v
	case bool:
		out.Type, out.Bool = schema.Type_BOOL, v
	case document.Literal:
		number, ok := v.Float()
		if !ok {
			return ValueOf(name, string(v))
		}
		out.Type, out.Number = schema.Type_NUMBER, number
	case []any:
		out.Type = schema.Type_LIST
		for _, item := range v {
			add("", item)
		}
	case document.Object:
		out.Type = schema.Type_MAP
		for _, m := range v.Sorted() {
			add(m.Key, m.Value)
		}
	default:
		return nil
	}
	return out
}

// valueFrom undoes ValueOf, and has text say what stands for each string.
func valueFrom(v *schema.Value, text func(*schema.Text) any) any {
	switch v.Type {
	case schema.Type_BOOL:
		return v.Bool
	case schema.Type_NUMBER:
		return document.Number(v.Number)
	case schema.Type_LIST:
		items := []any{}
		for _, item := range v.Block {
			items = append(items, valueFrom(item, text))
		}
		return items
	case schema.Type_MAP:
		return members(v.Block, text)
	}
	return text(v.Text)
}

func members(values []*schema.Value, text func(*schema.Text) any) document.Object {
	object := document.Object{}
	for _, v := range values {
		object = append(object, document.Member{Key: v.Name, Value: valueFrom(v, text)})
	}
	return object
}

func asText(text *schema.Text) any   { return text }
func asString(text *schema.Text) any { return text.Fill("") }

// Config returns a server's settings, with a *schema.Text for each string.
func Config(server *schema.ProfileServer) document.Object { return members(server.Config, asText) }

func object(value any) document.Object { o, _ := value.(document.Object); return o }
func list(value any) []any             { l, _ := value.([]any); return l }
func word(value any) string            { s, _ := value.(string); return s }

func words(value any) (out []string) {
	for _, item := range list(value) {
		out = append(out, word(item))
	}
	return out
}

// only returns those of some keys of an object whose values are not empty.
func only(o document.Object, keys ...string) (kept document.Object) {
	for _, key := range keys {
		value := o.Get(key)
		_, isList := value.([]any)
		_, isObject := value.(document.Object)
		if isList || isObject {
			if len(list(value))+len(object(value)) == 0 {
				continue
			}
		} else if value == nil || value == "" || value == false {
			continue
		}
		kept = append(kept, document.Member{Key: key, Value: value})
	}
	return kept
}
