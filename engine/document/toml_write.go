package document

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// tomlWritable returns an error if a value has a part that TOML cannot express.
func tomlWritable(key string, value any) (err error) {
	Walk(Object{{key, value}}, func(path Path, leaf any) {
		switch v := leaf.(type) {
		case nil:
			err = fmt.Errorf("%s is null, which TOML cannot express", path)
		case Literal:
			_, bad := strconv.ParseInt(string(v), 10, 64)
			if _, number := v.Float(); !number || errors.Is(bad, strconv.ErrRange) && !strings.ContainsAny(string(v), ".eE") {
				err = fmt.Errorf("%s is a number too large for TOML, or text that is not Unicode", path)
			}
		}
	})
	return err
}

// tomlValue writes a value on one line, in TOML 1.0.
func tomlValue(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		if strings.Contains(v, `\`) && !strings.ContainsFunc(v, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) }) {
			return "'" + v + "'"
		}
		return tomlQuote(v)
	case []any:
		for _, item := range v {
			parts = append(parts, tomlValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for _, m := range v {
			parts = append(parts, tomlName(m.Key)+" = "+tomlValue(m.Value))
		}
		if len(parts) > 0 {
			return "{ " + strings.Join(parts, ", ") + " }"
		}
	}
	return Compact(value)
}

// tomlQuote relies on JSON's escapes being TOML's too. TOML also bars a bare DEL.
func tomlQuote(text string) string {
	return strings.ReplaceAll(Compact(text), "\x7f", `\u007f`)
}

func tomlName(key string) string {
	bare := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
	}
	if key != "" && strings.TrimFunc(key, bare) == "" {
		return key
	}
	return tomlQuote(key)
}

// prefix returns the dotted key that leads from a table above n to n's members, with its last dot.
func (n *tomlNode) prefix(from *tomlNode) string {
	if n == from {
		return ""
	}
	return n.parent.prefix(from) + tomlName(n.Key) + "."
}

// tomlLayout is the way in which new tables are laid out.
type tomlLayout struct{ eol, header, pair string }

// section writes a table with a header, after a blank line.
func (l tomlLayout) section(name string, members Object) string {
	var b strings.Builder
	b.WriteString(l.eol + l.header + "[" + name + "]" + l.eol)
	for _, m := range members {
		b.WriteString(l.pair + tomlName(m.Key) + " = " + tomlValue(m.Value) + l.eol)
	}
	return b.String()
}

// sections writes a new entry, or, given its edits, a new table of entries.
func (l tomlLayout) sections(name string, members Object, table *branch) string {
	if table == nil {
		return l.section(name, members)
	}
	var b strings.Builder
	var pairs Object
	for _, m := range members {
		if object, ok := m.Value.(Object); ok {
			b.WriteString(l.sections(name+"."+tomlName(m.Key), object, table.below[m.Key]))
		} else {
			pairs = append(pairs, m)
		}
	}
	if len(pairs) > 0 {
		return l.section(name, pairs) + b.String()
	}
	return b.String()
}
