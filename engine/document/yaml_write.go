package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// yamlLayout is the way in which a file lays out block style.
type yamlLayout struct {
	eol  string
	unit string // how far a map is indented from its key
	list string // how far a list's dashes are
}

func yamlWritable(key string, value any) (err error) {
	Walk(Object{{key, value}}, func(path Path, leaf any) {
		if literal, ok := leaf.(Literal); ok && strings.HasPrefix(string(literal), `"`) {
			err = fmt.Errorf("%s is text that is not Unicode, which YAML cannot express", path)
		}
	})
	return err
}

// member writes a key and its value in block style, in whole lines.
func (l yamlLayout) member(m Member, indent string) string {
	if lines := l.below(m.Value, indent); lines != "" {
		return indent + yamlString(m.Key, false) + ":" + l.eol + lines
	}
	return indent + yamlString(m.Key, false) + ": " + yamlInline(m.Value, false) + l.eol
}

// below returns the lines that a value takes under a key with the given indentation. Scalars and empty values take none.
func (l yamlLayout) below(value any, indent string) string {
	if _, ok := value.([]any); ok {
		return l.lines(value, indent+l.list)
	}
	return l.lines(value, indent+l.unit)
}

func (l yamlLayout) lines(value any, indent string) string {
	var b strings.Builder
	switch v := value.(type) {
	case Object:
		for _, m := range v {
			b.WriteString(l.member(m, indent))
		}
	case []any:
		for _, item := range v {
			text := strings.TrimLeft(l.lines(item, indent+"  "), " ")
			if text == "" {
				text = yamlInline(item, false) + l.eol
			}
			b.WriteString(indent + "- " + text)
		}
	}
	return b.String()
}

// yamlInline writes a value on one line. flow says that it stands within brackets.
func yamlInline(value any, flow bool) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return yamlString(v, flow)
	case []any:
		for _, item := range v {
			parts = append(parts, yamlInline(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for _, m := range v {
			parts = append(parts, yamlFlowMember(m))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return Compact(value)
}

func yamlFlowMember(m Member) string {
	return yamlString(m.Key, true) + ": " + yamlInline(m.Value, true)
}

// yamlWords are what some reader of YAML 1.1 or 1.2 takes for a boolean, null or number, although they start with a letter.
var yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "inf", "-inf", "infinity", "-infinity", "nan"}

// yamlString leaves text bare only where every reader takes it for that text.
func yamlString(text string, flow bool) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text) // Go's escapes are YAML's too.
	}
	word := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "-")
	bare := strings.IndexFunc(word, func(r rune) bool { return unicode.IsLetter(r) || r == '/' || r == '$' }) == 0 &&
		!slices.Contains(yamlWords, strings.ToLower(text))
	if !bare || strings.Contains(text+" ", ": ") || strings.Contains(text, " #") ||
		strings.HasSuffix(text, " ") || flow && strings.ContainsAny(text, ",[]{}?:") {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}
