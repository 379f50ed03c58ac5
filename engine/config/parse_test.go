package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpform/mcpform/engine/mask"
)

func TestNesting(t *testing.T) {
	for _, c := range [][3]string{
		{"[", "1", "]"}, {"(", "1", ")"}, {"{a=", "1", "}"}, {"f(", "1", ")"}, {"!", "true", ""}, {"-", "1", ""}, {"true ? 1 : ", "2", ""},
		{`"${`, "1", `}"`}, {"[for x in ", "y", " : x]"}, {"", "a", "[*]"},
	} {
		for depth, refused := range map[int]bool{190: false, 201: true, 1_000_000: true} {
			text := "x = " + strings.Repeat(c[0], depth) + c[1] + strings.Repeat(c[2], depth) + "\n"
			if got := checkNesting([]byte(text), "f", hcl.InitialPos) != nil; got != refused {
				t.Errorf("%q nested %d deep: refused is %v", c, depth, got)
			}
		}
	}
	for name, text := range map[string]string{
		"directives":       `x = "` + strings.Repeat("%{if a}", 300) + strings.Repeat("%{endif}", 300) + `"`,
		"a sum":            "x = 1" + strings.Repeat("+1", 20_000),
		"lines in a loop":  "x = {for a in b : a =>\n" + strings.Repeat("!\n", 300) + "c}",
		"a chain of index": "x = a" + strings.Repeat("[b]", 20_000),
	} {
		if checkNesting([]byte(text+"\n"), "f", hcl.InitialPos) == nil {
			t.Errorf("%s is not refused", name)
		}
	}
	for name, text := range map[string]string{
		"a long list":     "x = [" + strings.Repeat("-1, [a ? b : c], ", 5000) + "]",
		"many attributes": strings.Repeat("x = !a ? -1 : 2 # no\n", 5000),
		"text":            `x = "` + strings.Repeat("[(", 5000) + strings.Repeat("${a}%{if a}b%{endif}", 5000) + `"`,
		"a long comment":  "/*" + strings.Repeat("[", 100_000) + "*/",
	} {
		if checkNesting([]byte(text+"\n"), "f", hcl.InitialPos) != nil {
			t.Errorf("%s is refused", name)
		}
	}
}

// FuzzParse asserts that parsing block by block gives what hcl gives for the whole file.
func FuzzParse(f *testing.F) {
	f.Add("locals {\n a = <<E\nserver \"a\" \"b\" {\n}\nE\n}\nserver \"a\" \"b\" {\n c = \"d\"\n}\n")
	f.Add("/*\nserver \"a\" \"b\" {}\nserver \"a\" \"c\" {}\n*/\nabsent \"d\" {}\n")
	f.Add("server \"a\" \"b\" {\n x = \"$${é\n}\nvariable \"v\" {\n default = [\n}\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := &File{Name: "f", Text: []byte(text)}
		c := &Config{options: Options{Masker: &mask.Masker{}}, files: map[string]*File{"f": file}}
		outline := func(bodies ...*hclsyntax.Body) (blocks []string) {
			for _, body := range bodies {
				for _, b := range body.Blocks {
					blocks = append(blocks, fmt.Sprint(b.Type, b.Labels, b.Range()))
				}
			}
			return blocks
		}
		got := outline(c.parse(file)...)
		if checkNesting(file.Text, "f", hcl.InitialPos) != nil {
			return
		}
		whole, diags := hclsyntax.ParseConfig(file.Text, "f", hcl.InitialPos)
		if want := outline(whole.Body.(*hclsyntax.Body)); !diags.HasErrors() && (c.diags != nil || fmt.Sprint(got) != fmt.Sprint(want)) {
			t.Errorf("got %v and %v, want %v", got, c.diags, want)
		}
	})
}
