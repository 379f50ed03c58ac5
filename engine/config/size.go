package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// metered counts a value towards the limit on work.
func (e *evaluator) metered(expr hclsyntax.Expression) hclsyntax.Expression {
	return &guard{expr, func(value cty.Value, _ *hcl.EvalContext) bool {
		return e.spend(expr.Range(), weight(value))
	}}
}

func (e *evaluator) spend(at hcl.Range, work int) bool {
	if e.work <= maxWork && e.work+work > maxWork {
		e.tooLarge(at)
	}
	e.work += work
	return e.work <= maxWork
}

func (e *evaluator) tooLarge(at hcl.Range) {
	e.fail(at, "this goes past the limit on the size of values",
		fmt.Sprintf("Loops may take %d steps in all, and a value may have as many parts, nested %d deep. 32 bytes of text count as one.", maxWork, MaxDepth))
}

// weight is the size of a value, without what its items hold.
func weight(value cty.Value) int {
	switch plain, _ := value.Unmark(); {
	case !plain.IsKnown() || plain.IsNull():
		return 0
	case plain.Type() == cty.String:
		return len(plain.AsString()) / 32
	case plain.Type() == cty.Number:
		// Writing out a huge exponent takes more than linear time.
		exponent := plain.AsBigFloat().MantExp(nil) / 100
		return exponent * exponent
	case plain.CanIterateElements():
		return plain.LengthInt()
	}
	return 0
}

// fits reports whether a whole value is within the limits. Locals that each use the last one
// twice make a huge value out of a few lines, and share its memory until something walks it.
func fits(value cty.Value) bool {
	size := 0
	for path, part := range cty.DeepValues(value) {
		if size += weight(part); size > maxWork || len(path) > MaxDepth {
			return false
		}
	}
	return true
}

// growth estimates the size of the result, for the functions that can make something huge out of small arguments.
var growth = map[string]func(args []cty.Value) int{
	"setproduct": func(args []cty.Value) int {
		product := len(args) + 1
		for _, set := range args {
			product = min(product*weight(set), maxWork+1)
		}
		return product
	},
	"jsondecode": func(args []cty.Value) int {
		if err := json.Unmarshal([]byte(knownText(args[0])), new(json.RawMessage)); err != nil && strings.Contains(err.Error(), "max depth") {
			return maxWork + 1
		}
		return 0
	},
	"indent": func(args []cty.Value) int {
		spaces := 0
		_ = gocty.FromCtyValue(args[0], &spaces) // The function itself refuses anything else.
		return min(spaces, maxWork*64) * (strings.Count(knownText(args[1]), "\n") + 1) / 32
	},
	"replace": func(args []cty.Value) int {
		return strings.Count(knownText(args[0]), knownText(args[1])) * len(knownText(args[2])) / 32
	},
	"regexreplace": func(args []cty.Value) int { return weight(args[0]) * weight(args[2]) },
	"join":         func(args []cty.Value) int { return weight(args[0]) * weight(args[len(args)-1]) },
	"format":       padding,
	"formatlist":   func(args []cty.Value) int { return padding(args) * max(1, weight(args[len(args)-1])) },
}

var widths = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+# ]*(\d*)(?:\.(\d+))?`) })

func padding(args []cty.Value) (size int) {
	for _, match := range widths().FindAllStringSubmatch(knownText(args[0]), -1) {
		for _, digits := range match[1:] {
			width, _ := strconv.ParseInt(digits, 10, 32) // Too large a number gives the largest.
			size += int(width) / 32
		}
	}
	return size
}

func bounded(f function.Function, size func([]cty.Value) int) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if size(args) > maxWork {
				return cty.NilVal, errors.New("its result would go past the limit on the size of values")
			}
			return f.Call(args)
		},
	})
}

// spareCall deals with cty's walk over every argument of every call, which under for_each makes a large
// collection cost its square. lookup and length are given only what they need, and for the rest it counts as work.
func (e *evaluator) spareCall(call *hclsyntax.FunctionCallExpr) {
	const large = 64
	for i, argument := range call.Args {
		if call.Name == "try" || call.Name == "can" {
			return
		}
		call.Args[i] = &narrowed{argument, func(value cty.Value, ctx *hcl.EvalContext) cty.Value {
			plain, marks := value.Unmark()
			size := weight(plain)
			switch {
			case size < large || !plain.CanIterateElements():
				return value
			case i == 0 && call.Name == "length" && !call.ExpandFinal && (!plain.Type().IsSetType() || !plain.Type().ElementType().HasDynamicTypes()):
				return cty.CapsuleVal(countType, &size).WithMarks(marks)
			case i == 0 && call.Name == "lookup" && len(call.Args) == 3 && hasKeys(plain):
				if key, _ := call.Args[1].Value(ctx); knownText(key) != "" {
					return pick(plain, knownText(key)).WithMarks(marks)
				}
			}
			if !e.spend(argument.Range(), size/4) {
				return cty.DynamicVal
			}
			return value
		}}
	}
}

// countType stands for a collection of which only the length is needed.
var countType = cty.Capsule("count", reflect.TypeFor[int]())

// pick returns a map or an object with only one of its keys, if it has that.
func pick(collection cty.Value, key string) cty.Value {
	switch t := collection.Type(); {
	case t.IsObjectType() && t.HasAttribute(key):
		return cty.ObjectVal(map[string]cty.Value{key: collection.GetAttr(key)})
	case t.IsObjectType():
		return cty.EmptyObjectVal
	case collection.HasIndex(cty.StringVal(key)).True():
		return cty.MapVal(map[string]cty.Value{key: collection.Index(cty.StringVal(key))})
	default:
		return cty.MapValEmpty(t.ElementType())
	}
}

// narrowed is an expression whose value is cut down before its parent sees it.
type narrowed struct {
	hclsyntax.Expression
	narrow func(cty.Value, *hcl.EvalContext) cty.Value
}

func (n *narrowed) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := n.Expression.Value(ctx)
	return n.narrow(value, ctx), diags
}
