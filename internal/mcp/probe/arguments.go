package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
)

// Parameter is one property of a tool's input schema.
type Parameter struct {
	Name string
	// Types holds JSON Schema's names of what it takes. It is empty if the schema does not say.
	Types    []string
	Required bool
	// items holds the types of an array's elements.
	items []string
}

// Parameters returns what a tool takes, in the server's order.
func Parameters(tool json.RawMessage) []Parameter {
	root := mcp.Field(tool, "inputSchema")
	var required []string
	_ = json.Unmarshal(mcp.Field(root, "required"), &required) // It is optional.
	var all []Parameter
	mcp.Members(mcp.Field(root, "properties"), func(name string, schema json.RawMessage) {
		p := Parameter{Name: name, Required: slices.Contains(required, name)}
		for _, choice := range choices(root, schema) {
			p.Types = addTypes(p.Types, choice)
			for _, item := range choices(root, mcp.Field(choice, "items")) {
				p.items = addTypes(p.items, item)
			}
		}
		all = append(all, p)
	})
	return all
}

// choices returns a schema with those that it refers to or is made of. Their number is bounded, since references may loop.
func choices(root, schema json.RawMessage) []json.RawMessage {
	const most = 64
	all := []json.RawMessage{schema}
	for i := 0; i < len(all) && len(all) < most; i++ {
		if path, ok := strings.CutPrefix(mcp.TextAt(all[i], "$ref"), "#/"); ok {
			all = append(all, mcp.Field(root, strings.Split(path, "/")...))
		}
		for _, key := range []string{"anyOf", "oneOf", "allOf"} {
			all = append(all, mcp.ItemsAt(all[i], key)...)
		}
	}
	return all
}

// addTypes adds the types that a schema names, or else those of the values that it lists.
func addTypes(types []string, schema json.RawMessage) []string {
	declared := mcp.Field(schema, "type")
	var names []string
	for _, name := range append(mcp.ItemsAt(declared), declared) {
		names = append(names, mcp.Text(name))
	}
	if declared == nil {
		for _, value := range append(mcp.ItemsAt(schema, "enum"), mcp.Field(schema, "const")) {
			names = append(names, typeOf(string(value)))
		}
	}
	for _, name := range names {
		if name != "" && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// typeOf returns the type of a JSON value, or "" for other text.
func typeOf(text string) string {
	if !json.Valid([]byte(text)) {
		return ""
	}
	switch strings.TrimSpace(text)[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if strings.ContainsAny(text, ".eE") {
		return "number"
	}
	return "integer"
}

// typed reads a word as one of some types. Where text will do it stays text, so that 007 or null is not changed.
func typed(word string, types []string) (json.RawMessage, bool) {
	is := typeOf(word)
	if slices.Contains(types, "string") || len(types) == 0 && is == "" {
		quoted, _ := json.Marshal(word)
		return quoted, true
	}
	return json.RawMessage(word), len(types) == 0 || slices.Contains(types, is) || is == "integer" && slices.Contains(types, "number")
}

// Input is the arguments of a call as a user gives them.
type Input struct {
	object map[string]json.RawMessage
	words  map[string][]string
}

// ParseInput takes a JSON object, which may be empty text, and KEY=VALUE pairs that go over it.
// Errors, here and in Arguments, quote no value, since one may be a secret.
func ParseInput(object string, pairs []string) (Input, error) {
	in := Input{map[string]json.RawMessage{}, map[string][]string{}}
	if object != "" && (typeOf(object) != "object" || json.Unmarshal([]byte(object), &in.object) != nil) {
		return in, diag.New("the input is not a JSON object", `Write it as '{"key": "value"}'.`)
	}
	for i, pair := range pairs {
		key, word, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return in, diag.New(fmt.Sprintf("the tool's argument %d is not KEY=VALUE", i+1), "Quote a value that has spaces, or pass all arguments with --input JSON.")
		}
		in.words[key] = append(in.words[key], word)
	}
	return in, nil
}

// Arguments returns the JSON object for a call of a tool, with each pair typed by the tool's input schema.
func (in Input) Arguments(tool json.RawMessage) (json.RawMessage, error) {
	parameters := map[string]Parameter{}
	for _, p := range Parameters(tool) {
		parameters[p.Name] = p
	}
	closed := string(mcp.Field(tool, "inputSchema", "additionalProperties")) == "false" && mcp.Field(tool, "inputSchema", "patternProperties") == nil
	object := map[string]json.RawMessage{}
	maps.Copy(object, in.object)
	for _, key := range slices.Sorted(maps.Keys(in.words)) {
		p, known := parameters[key]
		if !known && closed {
			return nil, diag.New(fmt.Sprintf("the tool has no argument %q", key), diag.Suggest(key, slices.Collect(maps.Keys(parameters))))
		}
		var err error
		if object[key], err = p.value(key, in.words[key]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(object)
}

// value reads the words that were given for one key. Those of an array may be its elements.
func (p Parameter) value(key string, words []string) (json.RawMessage, error) {
	wrong := func(types []string) error {
		return diag.New(fmt.Sprintf("the argument %q takes a value of type %s", key, strings.Join(types, " or ")), "Write it as in JSON.")
	}
	array := slices.Contains(p.Types, "array")
	if len(words) == 1 {
		if array && typeOf(words[0]) == "array" {
			return json.RawMessage(words[0]), nil
		}
		if value, ok := typed(words[0], p.Types); ok {
			return value, nil
		} else if !array {
			return nil, wrong(p.Types)
		}
	}
	if !array {
		return nil, diag.New(fmt.Sprintf("the argument %q is given more than once", key), "Only an array takes several values.")
	}
	values := make([]json.RawMessage, len(words))
	for i, word := range words {
		var ok bool
		if values[i], ok = typed(word, p.items); !ok {
			return nil, wrong(p.items)
		}
	}
	return json.Marshal(values)
}
