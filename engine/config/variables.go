package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/mcpform/mcpform/engine/diag"
)

// variable is a variable block with its values.
type variable struct {
	name      string
	block     *hclsyntax.Block
	kind      cty.Type
	defaults  *typeexpr.Defaults
	sensitive bool
	// committed is the value that every clone has: the default, or unknown if there is none or it is sensitive.
	committed cty.Value
	// value is unknown if the variable is missing, or mistaken.
	value            cty.Value
	missing, checked bool
	// ofModule says that a call gives the values, in each world its own. value is then the default.
	ofModule bool
}

func (e *evaluator) declareVariables() {
	for _, block := range e.call.blocksOf("variable") {
		name, attributes := block.Labels[0], block.Body.Attributes
		e.checkBody(block.Body, "a variable", []string{"type", "default", "description", "sensitive"}, map[string][]string{"validation": nil})
		if !hclsyntax.ValidIdentifier(name) {
			e.fail(block.LabelRanges[0], fmt.Sprintf("%q cannot be the name of a variable", name), "Use letters, digits, underscores and dashes, and start with a letter.")
		}
		if first := e.variables[name]; first != nil {
			e.fail(block.DefRange(), fmt.Sprintf("variable %q is declared twice", name), fmt.Sprintf("It is also declared at %s. Keep one.", e.position(first.block.DefRange())))
			continue
		}
		v := &variable{name: name, block: block, kind: cty.DynamicPseudoType, committed: cty.DynamicVal, value: cty.DynamicVal, missing: e.caller == nil, ofModule: e.caller != nil}
		e.variables[name] = v
		if flag, ok := e.constant(attributes["sensitive"], cty.Bool); ok {
			v.sensitive = flag.True()
		}
		e.constant(attributes["description"], cty.String)
		if a := attributes["type"]; a != nil {
			kind, defaults, diags := typeexpr.TypeConstraintWithDefaults(a.Expr)
			if e.report(diags) {
				v.kind, v.defaults = kind, defaults
			}
		}
		if a := attributes["default"]; a != nil {
			if e.set(v, e.standalone(a.Expr), a.Expr.Range(), "its default"); !v.sensitive {
				v.committed = v.value
			}
		}
	}
}

// standalone evaluates an expression that may call functions but not use names.
func (e *evaluator) standalone(expr hclsyntax.Expression) cty.Value {
	if names := expr.Variables(); len(names) > 0 {
		e.fail(names[0].SourceRange(), "the value of a variable cannot use other names", `Put text in quotes. For a variable of the environment, write env("NAME").`)
		return cty.DynamicVal
	}
	if e.prepare(&hclsyntax.Attribute{Expr: expr}, false).broken {
		return cty.DynamicVal
	}
	value, diags := expr.Value(&hcl.EvalContext{Functions: e.functions})
	if !e.report(diags) {
		return cty.DynamicVal
	}
	return value
}

func (e *evaluator) set(v *variable, value cty.Value, at hcl.Range, source string) {
	v.missing, v.value = false, e.typed(v, value, at, source)
}

// typed gives a value the type and the mark of a variable. A mistake gives an unknown value.
func (e *evaluator) typed(v *variable, value cty.Value, at hcl.Range, source string) cty.Value {
	if v.sensitive {
		plain, _ := value.UnmarkDeep()
		for _, part := range cty.DeepValues(plain) {
			if text := part.IsKnown() && !part.IsNull() && part.Type() == cty.String; text && (!v.ofModule || !onlyReferences(part)) {
				e.options.Masker.Secret(part.AsString())
			}
		}
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.kind)
	switch {
	case err != nil && (v.sensitive || value.ContainsMarked()):
		e.fail(at, fmt.Sprintf("variable %q has to be a %s, and %s is not", v.name, typeexpr.TypeString(v.kind), source), "")
	case err != nil:
		e.fail(at, fmt.Sprintf("variable %q has to be a %s, and %s is not", v.name, typeexpr.TypeString(v.kind), source), strings.ToUpper(err.Error()[:1])+err.Error()[1:]+".")
	case v.sensitive && (!v.ofModule || !onlyReferences(converted)):
		return converted.Mark(sensitive{})
	default:
		return converted
	}
	return cty.DynamicVal
}

// assignVariables takes values from outside: the environment, then files, then flags.
func (e *evaluator) assignVariables() {
	for name, v := range e.variables {
		if text, ok := e.inputs.LookupEnv("MCPFORM_VAR_" + name); ok {
			e.assignText(v, text, "MCPFORM_VAR_"+name)
		}
	}
	for _, path := range e.inputs.VarFiles {
		e.assignFile(path)
	}
	for _, flag := range e.inputs.Vars {
		name, text, ok := strings.Cut(flag, "=")
		if !ok {
			e.fail(hcl.Range{}, "--var takes NAME=VALUE", "One of them has no equals sign.")
		} else if v := e.declared(name, hcl.Range{}); v != nil {
			e.assignText(v, text, "--var "+name)
		}
	}
}

func (e *evaluator) declared(name string, at hcl.Range) *variable {
	v := e.variables[name]
	if e.inputs.Offered != nil {
		e.inputs.Offered(name, v != nil)
	} else if v == nil && !e.partial {
		e.fail(at, fmt.Sprintf("a value is given for variable %q, which is not declared", name), diag.Suggest(name, slices.Collect(maps.Keys(e.variables))))
	}
	return v
}

// assignText takes text as it is for a simple type, and as HCL for a collection.
func (e *evaluator) assignText(v *variable, text, source string) {
	value, at := cty.DynamicVal, v.block.DefRange()
	switch {
	case !utf8.ValidString(text):
		e.fail(at, source+" is not UTF-8", "")
	case v.kind.IsPrimitiveType() || v.kind == cty.DynamicPseudoType:
		value = cty.StringVal(text)
	case e.report(checkNesting([]byte(text), source, hcl.InitialPos)):
		expr, diags := hclsyntax.ParseExpression([]byte(text), source, hcl.InitialPos)
		if diags.HasErrors() || len(expr.Variables()) > 0 {
			e.fail(at, fmt.Sprintf("variable %q has to be a %s, and %s is not", v.name, typeexpr.TypeString(v.kind), source),
				`Write it as HCL, in quotes for your shell: '["a", "b"]' or '{ key = "value" }'.`)
		} else {
			value = e.standalone(expr)
		}
	}
	e.set(v, value, at, source)
}

func (e *evaluator) assignFile(path string) {
	file, err := readFile(path, e.options.Display(path), MaxBytes)
	if err != nil {
		e.fail(hcl.Range{}, fmt.Sprintf("cannot read %s: %v", e.options.Display(path), err), "")
		return
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		e.assignJSON(file)
		return
	}
	whole := piece{text: file.Text, start: hcl.InitialPos}
	if whole.parse(file.Name); !e.report(firstOfEachLine(whole.diags)) {
		return
	}
	for _, block := range whole.body.Blocks {
		e.fail(block.TypeRange, "a file of variables holds no blocks", `Write one NAME = "value" on each line.`)
	}
	for name, attribute := range whole.body.Attributes {
		if v := e.declared(name, attribute.NameRange); v != nil {
			e.set(v, e.standalone(attribute.Expr), attribute.Expr.Range(), "this value")
		}
	}
}

func (e *evaluator) assignJSON(file *File) {
	at := hcl.Range{Filename: file.Name}
	values := e.standalone(&hclsyntax.FunctionCallExpr{Name: "jsondecode", NameRange: at, OpenParenRange: at, CloseParenRange: at, Args: []hclsyntax.Expression{
		// The guard keeps the text from being read as HCL's, in which ${NAME} would be a reference.
		&guard{&hclsyntax.LiteralValueExpr{SrcRange: at, Val: cty.StringVal(string(file.Text))}, func(cty.Value, *hcl.EvalContext) bool { return true }},
	}})
	if !values.IsKnown() {
		return
	}
	if values.IsNull() || !hasKeys(values) {
		e.fail(at, file.Name+" has to hold an object", `Write {"NAME": "value"}.`)
		return
	}
	for name, value := range values.AsValueMap() {
		if v := e.declared(name, at); v != nil {
			e.set(v, value, at, "this value")
		}
	}
}

// validate runs a variable's validation blocks, once.
func (e *evaluator) validate(v *variable) {
	if v.checked || e.private.presence >= switchedOff {
		return
	}
	v.checked = true
	for _, block := range v.block.Body.Blocks {
		if block.Type != "validation" {
			continue
		}
		e.checkBody(block.Body, "a validation", []string{"condition", "error_message"}, nil)
		condition, message := block.Body.Attributes["condition"], block.Body.Attributes["error_message"]
		if condition == nil || message == nil {
			e.fail(block.DefRange(), "a validation needs condition and error_message", "Set both.")
			continue
		}
		ctx := e.private.context(e, false, condition, message)
		holds, ok := e.attribute(condition, ctx, cty.Bool)
		if holds, _ = holds.Unmark(); !ok || holds.True() {
			continue
		}
		detail := "The message is left out, since it holds a sensitive value."
		if text, ok := e.attribute(message, ctx, cty.String); ok && !text.IsMarked() {
			detail = text.AsString()
		}
		at := condition.Expr.Range()
		if v.ofModule && e.call.block.Body.Attributes[v.name] != nil {
			at, detail = e.call.block.Body.Attributes[v.name].Expr.Range(), fmt.Sprintf("%s The rule is at %s.", detail, e.position(at))
		}
		e.fail(at, fmt.Sprintf("the value of variable %q is not valid", v.name), detail)
	}
}
