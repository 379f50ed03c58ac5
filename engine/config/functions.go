package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/mcpform/mcpform/engine/disk"
)

func (e *evaluator) library() map[string]function.Function {
	library := map[string]function.Function{
		"env": referenceFunction(refEnv), "secret": referenceFunction(refSecret), "try": tryfunc.TryFunc, "can": tryfunc.CanFunc,
		"literal": stringFunction(literal), "file": e.fileFunction(e.CommitFiles && !e.options.Global), "nonsensitive": stringFunction(e.nonsensitive),

		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "int": stdlib.IntFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
		"join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"regexreplace": stdlib.RegexReplaceFunc, "replace": stdlib.ReplaceFunc, "split": stdlib.SplitFunc, "strlen": stdlib.StrlenFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,

		"chunklist": stdlib.ChunklistFunc, "coalesce": stdlib.CoalesceFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "hasindex": stdlib.HasIndexFunc, "index": stdlib.IndexFunc, "keys": stdlib.KeysFunc, "length": length,
		"lookup": stdlib.LookupFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"sethaselement": stdlib.SetHasElementFunc, "setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setsymmetricdifference": stdlib.SetSymmetricDifferenceFunc, "setunion": stdlib.SetUnionFunc,

		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": toCollection(cty.List), "tomap": toCollection(cty.Map), "toset": toCollection(cty.Set),
	}
	for name, size := range growth {
		library[name] = bounded(library[name], size)
	}
	return library
}

// looksInside returns how to find the references that an argument may not hold, or nil if the function only joins or picks it.
func looksInside(call *hclsyntax.FunctionCallExpr, argument int) func(cty.Value) string {
	switch call.Name {
	case "try", "can", "join", "concat", "merge", "flatten", "keys", "values", "reverse", "coalescelist", "tolist", "tomap", "tostring", "literal":
		return nil
	case "length":
		return referenceIn
	case "element", "slice", "chunklist", "hasindex", "index":
		if argument == 0 && !call.ExpandFinal {
			return nil
		}
	case "lookup":
		if argument != 1 && !call.ExpandFinal {
			return nil
		}
	case "zipmap":
		if argument == 1 {
			return nil
		}
	case "format", "formatlist":
		format, _ := unguarded(call.Args[0]).Value(nil)
		if argument > 0 && format.Type() == cty.String && format.IsKnown() && !format.IsNull() && onlyJoins().MatchString(format.AsString()) {
			// %v prints a collection as JSON, which does look inside.
			return func(value cty.Value) string {
				if value.Type() == cty.String || call.Name == "formatlist" || call.ExpandFinal {
					return ""
				}
				return referenceAnywhere(value)
			}
		}
	}
	return referenceAnywhere
}

var onlyJoins = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[^%]|%%|%(?:\[\d+\])?[svd])*$`) })

func stringFunction(f func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "text", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := f(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
}

func referenceFunction(kind byte) function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Name: "name", Type: cty.String}},
		VarParam: &function.Parameter{Name: "default", Type: cty.String},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			switch name := args[0].AsString(); {
			case len(args) > 2:
				return cty.NilVal, function.NewArgErrorf(2, "it takes a name and at most one default")
			case name == "":
				return cty.NilVal, function.NewArgErrorf(0, "it cannot be empty")
			case kind == refEnv && !variableName().MatchString(name):
				return cty.NilVal, function.NewArgErrorf(0, "a name has letters, digits and underscores, and does not start with a digit")
			case len(args) == 2:
				return cty.StringVal(reference(kind, name, args[1].AsString())), nil
			default:
				return cty.StringVal(reference(kind, name)), nil
			}
		},
	})
}

func literal(text string) (string, error) { return unmarkEscaped(text), nil }

func (e *evaluator) nonsensitive(text string) (string, error) {
	e.options.Masker.Public(text)
	return text, nil
}

// fileFunction returns file(). What may reach a committed file has to be in every clone.
func (e *evaluator) fileFunction(committed bool) function.Function {
	read := map[string]string{}
	return stringFunction(func(path string) (text string, err error) {
		text, known := read[path]
		if !known {
			if text, err = e.file(path, committed); err == nil {
				read[path] = text
			}
		}
		return text, err
	})
}

func (e *evaluator) file(path string, committed bool) (string, error) {
	dir := e.call.dir
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path = disk.Resolve(path)
	if _, inside := disk.Within(dir, path); !inside || !e.holds(e.call.folder, path) {
		if e.caller != nil {
			return "", errors.New("it reads only inside the module's folder")
		}
		return "", errors.New("it reads only inside the configuration's folder")
	}
	if committed && e.call.fetched == "" && e.options.Ignored(path) {
		return "", fmt.Errorf("git ignores %s, so only servers of local or user scope can read it", e.options.Display(path))
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	var file *File
	if err == nil {
		file, err = readFile(path, path, MaxBytes)
	}
	if err == nil && !utf8.Valid(file.Text) {
		err = errors.New("it is not UTF-8")
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", e.options.Display(path), disk.Cause(err))
	}
	return string(file.Text), nil
}

// length counts the characters of a string too, as Terraform's does.
var length = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType}},
	Type:   function.StaticReturnType(cty.Number),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		switch value := args[0]; {
		case value.Type() == countType:
			return cty.NumberIntVal(int64(*value.EncapsulatedValue().(*int))), nil
		case value.Type() == cty.String:
			return stdlib.Strlen(value)
		case value.Type().IsObjectType():
			return cty.NumberIntVal(int64(value.LengthInt())), nil
		default:
			return stdlib.Length(value)
		}
	},
})

// toCollection converts to a collection of any one type. For items that are all strings it skips
// cty's search for that type, which takes quadratic time.
func toCollection(of func(cty.Type) cty.Type) function.Function {
	general, ofStrings := stdlib.MakeToFunc(of(cty.DynamicPseudoType)), stdlib.MakeToFunc(of(cty.String))
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowMarked: true}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if t := args[0].Type(); t.IsTupleType() && t.Length() > 0 {
				for _, item := range t.TupleElementTypes() {
					if item != cty.String {
						return general.Call(args)
					}
				}
				return ofStrings.Call(args)
			}
			return general.Call(args)
		},
	})
}
