package config

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
)

// MaxDiagnostics keeps a mistake that for_each repeats, or a file of noise, from taking minutes to report.
const MaxDiagnostics = 1000

func (c *Config) fail(at hcl.Range, summary, detail string) {
	if len(c.diags) < MaxDiagnostics {
		detail = strings.TrimSpace(detail + c.calledAt(at))
		// What the excerpt hides, a message may quote.
		before, line, _ := c.lineAt(at)
		secrets := c.options.Masker.InLine(before, line)
		hide := func(text string) string { return c.options.Masker.Message(mask.Without(spell(text), secrets)) }
		d := diag.Diagnostic{Severity: diag.Error, Summary: hide(summary), Detail: hide(detail), Position: c.position(at)}
		if !slices.Contains(c.diags, d) {
			c.diags = append(c.diags, d)
		}
	}
}

func (c *Config) take() diag.List {
	diags := c.diags
	c.diags = nil
	return diags
}

// report adds hcl's diagnostics, and returns whether there were none.
func (c *Config) report(diags hcl.Diagnostics) bool {
	for _, d := range diags {
		var at hcl.Range
		if d.Subject != nil {
			at = *d.Subject
		}
		detail, _, _ := strings.Cut(d.Detail, "\ngoroutine ") // cty adds its stack to a function's failure.
		switch {
		case d.Summary == "Extra characters after interpolation expression":
			detail = `HCL evaluates ${...} itself. To read a variable from the environment when the server starts, write env("NAME"), or env("NAME", "default").`
		case d.Summary == "Invalid escape sequence":
			detail += ` Double each backslash in a path: "C:\\tools".`
		case c.files[at.Filename] == nil || holdsSensitive(d.EvalContext):
			// hcl quotes values, and a function may have changed one beyond recognition.
			detail = "The details are left out, since they could show a sensitive value."
		}
		c.fail(at, d.Summary, detail)
	}
	return len(diags) == 0
}

// holdsSensitive reports whether the block that is being evaluated uses anything sensitive.
func holdsSensitive(ctx *hcl.EvalContext) bool {
	return ctx != nil && (holdsSensitive(ctx.Parent()) || slices.ContainsFunc(roots, func(root string) bool {
		value, ok := ctx.Variables[root]
		return ok && value.ContainsMarked()
	}))
}

// position returns a range's place with its line, masked. Files of variables have no excerpt.
func (c *Config) position(r hcl.Range) diag.Position {
	p := diag.Position{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column}
	file := c.files[r.Filename]
	if file == nil || r.Start.Byte > len(file.Text) {
		return p
	}
	const reach = 120
	at := r.Start.Byte
	before, line, start := c.lineAt(r)
	excerpt, marks := c.options.Masker.Line(before, line, [2]int{at - start, min(len(line), max(at, r.End.Byte)-start)})
	if i := slices.IndexFunc(file.veiled, func(v [2]int) bool { return v[0] <= start+len(line) && start < v[1] }); i >= 0 {
		shown := min(len(line), max(0, file.veiled[i][0]-start))
		excerpt, marks = line[:shown]+mask.Hidden, [2]int{min(at-start, shown), shown + len(mask.Hidden)}
	}
	from, to := max(0, marks[0]-reach), min(len(excerpt), marks[0]+reach)
	p.Excerpt, p.Underline = excerpt[from:to], [2]int{marks[0] - from, min(marks[1], to) - from}
	return p
}

// lineAt returns the line on which a range begins, the one before it, and where it starts in its file.
func (c *Config) lineAt(r hcl.Range) (before, line string, start int) {
	file, at := c.files[r.Filename], r.Start.Byte
	if file == nil || at > len(file.Text) {
		return "", "", 0
	}
	start = max(0, at-4096)
	start += bytes.LastIndexByte(file.Text[start:at], '\n') + 1
	own, _, _ := bytes.Cut(file.Text[start:min(len(file.Text), at+4096)], []byte("\n"))
	earlier := bytes.TrimRight(file.Text[max(0, start-200):start], "\n")
	return string(earlier[bytes.LastIndexByte(earlier, '\n')+1:]), string(own), start
}

// veil keeps the defaults of sensitive variables out of excerpts. body is nil for a piece that did not parse.
func (f *File) veil(p *piece, body *hclsyntax.Body) {
	if !bytes.Contains(p.text, []byte("sensitive")) {
		return
	}
	if body == nil {
		if i := bytes.Index(p.text, []byte("default")); i >= 0 {
			f.veiled = append(f.veiled, [2]int{p.start.Byte + i + len("default "), p.start.Byte + len(p.text)})
		}
		return
	}
	for _, block := range body.Blocks {
		if value := block.Body.Attributes["default"]; value != nil && block.Body.Attributes["sensitive"] != nil {
			f.veiled = append(f.veiled, [2]int{value.Expr.Range().Start.Byte, value.Expr.Range().End.Byte})
		}
	}
}

// itemRange narrows an expression to one key or index, if it is written out there.
func itemRange(expr hclsyntax.Expression, key string) hcl.Range {
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if k, _ := unguarded(item.KeyExpr).Value(nil); k.RawEquals(cty.StringVal(key)) {
				return item.ValueExpr.Range()
			}
		}
	case *hclsyntax.TupleConsExpr:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(e.Exprs) {
			return e.Exprs[i].Range()
		}
	}
	return expr.Range()
}

// checkBody reports the attributes and blocks that do not belong in a body.
func (c *Config) checkBody(body *hclsyntax.Body, where string, attributes []string, blocks map[string][]string) {
	form := func(name string) string {
		for _, label := range blocks[name] {
			name += ` "` + label + `"`
		}
		return name + " { … }"
	}
	suggest := func(name string) string {
		return diag.Suggest(name, slices.AppendSeq(slices.Clone(attributes), maps.Keys(blocks)))
	}
	for name, attribute := range body.Attributes {
		if _, isBlock := blocks[name]; isBlock {
			c.fail(attribute.NameRange, name+" is a block, not an attribute", "Write "+form(name)+", without =.")
		} else if !slices.Contains(attributes, name) {
			c.fail(attribute.NameRange, fmt.Sprintf("%s has no attribute %q", where, name), suggest(name))
		}
	}
	for _, block := range body.Blocks {
		switch labels, known := blocks[block.Type]; {
		case slices.Contains(attributes, block.Type):
			c.fail(block.TypeRange, block.Type+" is an attribute, not a block", "Write "+block.Type+" = { … }.")
		case !known:
			c.fail(block.TypeRange, fmt.Sprintf("%s has no block %q", where, block.Type), suggest(block.Type))
		case len(labels) != len(block.Labels):
			c.fail(block.DefRange(), fmt.Sprintf("%s takes %s", block.Type, [...]string{"no label", "one label", "two labels"}[len(labels)]), "Write "+form(block.Type)+".")
		}
	}
}
