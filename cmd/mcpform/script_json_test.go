package main

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v3"
)

// cmdJSON is `json FILE PATH [WANT]`: FILE, or stdout, has a value at PATH, and that equals WANT.
// WANT is JSON, or else a bare string. `! json FILE PATH` demands that there is no such value.
// A FILE that ends in .jsonc, .toml or .yaml is read as that.
//
// PATH is steps joined by dots: a key, an index, `@len` for a length, or `KEY=VALUE` for the first element
// of an array that has this field. Brackets protect a step with dots: projects.[$WORK/project].mcpServers.
func cmdJSON(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) == 2 || len(args) == 3 && !neg, "json FILE PATH [WANT]")
	usage(ts, !strings.HasSuffix(args[1], "."), "PATH does not end with a dot")
	got, found := lookup(readJSON(ts, args[0]), args[1])
	if found == neg {
		ts.Fatalf("%s: found is %t in\n%s", args[1], found, ts.ReadFile(args[0]))
	}
	if len(args) == 2 || got == args[2] {
		return
	}
	var want any
	if json.Unmarshal([]byte(args[2]), &want) != nil || !reflect.DeepEqual(got, want) {
		text, _ := json.Marshal(got)
		ts.Fatalf("%s is %s, want %s", args[1], text, args[2])
	}
}

// cmdJSONEnv is `jsonenv NAME FILE PATH`: it sets a variable to the string at PATH.
func cmdJSONEnv(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 3, "jsonenv NAME FILE PATH")
	value, _ := lookup(readJSON(ts, args[1]), args[2])
	text, ok := value.(string)
	if !ok {
		ts.Fatalf("no string at %s", args[2])
	}
	ts.Setenv(args[0], text)
}

// cmdConforms is `conforms SCHEMA FILE [PATH]`: the JSON is valid by `mcpform schema SCHEMA`.
func cmdConforms(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) == 2 || len(args) == 3, "conforms SCHEMA FILE [PATH]")
	value, found := readJSON(ts, args[1]), true
	if len(args) == 3 {
		value, found = lookup(value, args[2])
	}
	text, stderr, code := aside(ts, "schema", args[0])
	if !found || code != 0 {
		ts.Fatalf("no such value or schema: %s", stderr)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	ts.Check(err)
	compiler := jsonschema.NewCompiler()
	ts.Check(compiler.AddResource("schema.json", document))
	compiled, err := compiler.Compile("schema.json")
	ts.Check(err)
	if err := compiled.Validate(value); (err != nil) != neg {
		ts.Fatalf("unexpected result of validation: %v", err)
	}
}

func readJSON(ts *testscript.TestScript, file string) any {
	data := []byte(strings.TrimPrefix(ts.ReadFile(file), byteOrderMark))
	var value any
	var err error
	switch filepath.Ext(file) {
	case ".jsonc":
		data = jsonc.ToJSON(data)
	case ".toml":
		ts.Check(toml.Unmarshal(data, &value))
		data, err = json.Marshal(value)
	case ".yaml":
		ts.Check(yaml.Unmarshal(data, &value))
		data, err = json.Marshal(value)
	}
	ts.Check(err)
	ts.Check(json.Unmarshal(data, &value))
	return value
}

func lookup(value any, path string) (any, bool) {
	for path != "" {
		var step string
		if path[0] == '[' {
			step, path, _ = strings.Cut(path[1:], "]")
			path = strings.TrimPrefix(path, ".")
		} else {
			step, path, _ = strings.Cut(path, ".")
		}
		var found bool
		if value, found = memberOf(value, step); !found {
			return nil, false
		}
	}
	return value, true
}

func memberOf(value any, step string) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		if step == "@len" {
			return float64(len(value)), true
		}
		member, found := value[step]
		return member, found
	case []any:
		if step == "@len" {
			return float64(len(value)), true
		}
		key, want, byField := strings.Cut(step, "=")
		for i, element := range value {
			if field, _ := memberOf(element, key); step == strconv.Itoa(i) || byField && field == want {
				return element, true
			}
		}
	}
	return nil, false
}
