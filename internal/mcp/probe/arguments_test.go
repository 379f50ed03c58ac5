package probe

import (
	"fmt"
	"strings"
	"testing"
)

func TestArguments(t *testing.T) {
	const tool = `{"inputSchema": {"additionalProperties": false, "$defs": {"n": {"type": "integer"}, "loop": {"$ref": "#/$defs/loop"}}, "properties": {
		"text": {"type": ["string", "null"]}, "real": {"type": "number"}, "flag": {"type": "boolean"}, "map": {"type": "object"},
		"count": {"anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}, "list": {"type": "array", "items": {"type": "integer"}},
		"level": {"enum": ["1", "2"]}, "any": {"$ref": "#/$defs/loop"}}}}`
	for _, c := range []struct{ object, pairs, want string }{
		{``, ``, `{}`},
		{``, `text=007 level=1`, `{"level":"1","text":"007"}`},
		{``, `text=a=b real=2 flag=true map={"a":1}`, `{"flag":true,"map":{"a":1},"real":2,"text":"a=b"}`},
		{``, `count=9007199254740993`, `{"count":9007199254740993}`},
		{``, `count=null text=null`, `{"count":null,"text":"null"}`},
		{``, `list=[1,2] any=3`, `{"any":3,"list":[1,2]}`},
		{``, `list=1 any=x`, `{"any":"x","list":[1]}`},
		{``, `list=1 list=2`, `{"list":[1,2]}`},
		{`{"text": "a", "other": 1.0}`, `text=`, `{"other":1.0,"text":""}`},
		{``, `count=1.5`, `"count" takes a value of type null or integer`},
		{``, `flag=`, `type boolean`},
		{``, `list=x`, `type integer`},
		{``, `text=a text=b`, `more than once`},
		{``, `txet=a`, `no argument "txet"`},
		{``, `text`, `not KEY=VALUE`},
		{`null`, ``, `not a JSON object`},
	} {
		var got []byte
		in, err := ParseInput(c.object, strings.Fields(c.pairs))
		if err == nil {
			got, err = in.Arguments([]byte(tool))
		}
		if !strings.Contains(fmt.Sprint(string(got), err), c.want) {
			t.Errorf("%s %s: got %s, %v; want %s", c.object, c.pairs, got, err, c.want)
		}
	}
}
