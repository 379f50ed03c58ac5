package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

// ListQuery is the input of a route that lists, or is embedded in it.
type ListQuery struct {
	Page   int    `query:"page" minimum:"1" maximum:"1000000000" default:"1"`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
	Sort   string `query:"sort" doc:"A field, as name or target.id. With a minus before it, it descends."`
	Filter string `query:"filter" doc:"A JSON object of fields and values. An array of values means any of them."`
	Search string `query:"search" maxLength:"1000" doc:"Words that all have to occur, in any case."`
}

// Page is a part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	Page  int `json:"page"`
	Limit int `json:"limit"`
	Total int `json:"total"`
}

// list answers a query from all the items, which it does not change. They are structs or pointers to them,
// in the order that holds without a sort. searched names the fields that a search looks in, as JSON does.
func list[T any](q ListQuery, items []T, searched ...string) (*Reply[Page[T]], error) {
	keep, err := q.matcher(reflect.TypeFor[T](), searched)
	if err != nil {
		return nil, err
	}
	all := reflect.ValueOf(items)
	kept := make([]int, 0, len(items))
	for i := range items {
		if keep(all.Index(i)) {
			kept = append(kept, i)
		}
	}
	if name, descends := strings.CutPrefix(q.Sort, "-"); q.Sort != "" {
		by, err := findField(reflect.TypeFor[T](), name)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(kept, func(a, b int) int {
			if descends {
				a, b = b, a
			}
			return compareValues(by.of(all.Index(a)), by.of(all.Index(b)))
		})
	}
	page := Page[T]{Items: []T{}, Page: q.Page, Limit: q.Limit, Total: len(kept)}
	first := int(min(int64(q.Page-1)*int64(q.Limit), int64(len(kept))))
	for _, i := range kept[first:min(first+q.Limit, len(kept))] {
		page.Items = append(page.Items, items[i])
	}
	return reply(page, nil)
}

// matcher returns whether an item passes the filter and the search.
func (q ListQuery) matcher(item reflect.Type, searched []string) (func(reflect.Value) bool, error) {
	var filter map[string]any
	decoder := json.NewDecoder(strings.NewReader(q.Filter))
	if decoder.UseNumber(); q.Filter != "" && (!json.Valid([]byte(q.Filter)) || decoder.Decode(&filter) != nil) {
		return nil, diag.New("the filter is not a JSON object", `Write it like {"status":"running"}.`)
	}
	var tests []func(reflect.Value) bool
	for name, value := range filter {
		f, err := findField(item, name)
		if err != nil {
			return nil, err
		}
		wanted := wordsOf(reflect.ValueOf(value))
		tests = append(tests, func(v reflect.Value) bool {
			return slices.ContainsFunc(wordsOf(f.of(v)), func(word string) bool { return slices.Contains(wanted, word) })
		})
	}
	if words := strings.Fields(strings.ToLower(q.Search)); len(words) > 0 {
		fields := make([]fieldPath, len(searched))
		for i, name := range searched {
			var err error
			if fields[i], err = findField(item, name); err != nil {
				return nil, fail(codeInternal, err)
			}
		}
		tests = append(tests, func(v reflect.Value) bool {
			var texts []string
			for _, f := range fields {
				texts = append(texts, wordsOf(f.of(v))...)
			}
			text := strings.ToLower(strings.Join(texts, " "))
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
		})
	}
	return func(v reflect.Value) bool {
		return !slices.ContainsFunc(tests, func(test func(reflect.Value) bool) bool { return !test(v) })
	}, nil
}

// fieldPath leads from an item to one of its fields.
type fieldPath []int

// findField looks up a field by its name in JSON. Dots lead into objects.
func findField(t reflect.Type, name string) (path fieldPath, err error) {
	for part := range strings.SplitSeq(name, ".") {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		fields := map[string]reflect.StructField{}
		if t.Kind() == reflect.Struct {
			for _, f := range reflect.VisibleFields(t) {
				if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); tag != "" && tag != "-" {
					fields[tag] = f
				}
			}
		}
		f, ok := fields[part]
		if !ok {
			return nil, diag.New(fmt.Sprintf("there is no field %.100q to sort or filter by", name), diag.Suggest(part, slices.Collect(maps.Keys(fields))))
		}
		t, path = f.Type, append(path, f.Index...)
	}
	return path, nil
}

// of returns the field of an item, or no value if a pointer on the way is nil.
func (p fieldPath) of(item reflect.Value) reflect.Value {
	v, _ := reflect.Indirect(item).FieldByIndexErr(p)
	return reflect.Indirect(v)
}

// wordsOf returns a value as text, and an array as the text of each element.
func wordsOf(v reflect.Value) (words []string) {
	switch v.Kind() {
	case reflect.Invalid:
		return []string{""}
	case reflect.String:
		return []string{v.String()}
	case reflect.Interface, reflect.Pointer:
		return wordsOf(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return []string{string(v.Bytes())}
		}
		for i := range v.Len() {
			words = append(words, wordsOf(v.Index(i))...)
		}
		return words
	}
	if at, ok := reflect.TypeAssert[time.Time](v); ok {
		return []string{at.Format(time.RFC3339Nano)}
	}
	return []string{fmt.Sprint(v)}
}

func compareValues(a, b reflect.Value) int {
	switch {
	case !a.IsValid() || !b.IsValid():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return strings.Compare(strings.ToLower(a.String()), strings.ToLower(b.String()))
	case a.Type() == reflect.TypeFor[time.Time]():
		return a.Interface().(time.Time).Compare(b.Interface().(time.Time))
	}
	return slices.Compare(wordsOf(a), wordsOf(b))
}
