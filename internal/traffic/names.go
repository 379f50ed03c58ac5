package traffic

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
)

// A secret is recorded as {{mcpform:NAME}}, or as {{mcpform:NAME|FORM}} where it was encoded.
// The opener in ordinary text is recorded with no name.
const (
	opener, closer = "{{mcpform:", "}}"
	// bareForm is a secret that was a JSON number, and otherForm a piece or spelling of one that cannot be made again.
	bareForm, otherForm = "number", "other"
	// shortest is the length below which a value is not looked for, as in logs.
	shortest = 4
)

type form struct{ name, text string }

// forms returns the spellings of a value that can be made again from it. Their names are stored.
func forms(value string) []form {
	quoted, query := quote(value), url.QueryEscape(value)
	all := []form{{"", value}, {"trimmed", strings.TrimSpace(value)}, {"json", string(quoted[1 : len(quoted)-1])},
		{"query", query}, {"percent", strings.ReplaceAll(query, "+", "%20")}, {"path", url.PathEscape(value)}, {"user", url.User(value).String()}}
	for i, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		name, whole := []string{"base64", "base64url"}[i], encoding.EncodeToString([]byte(value))
		all = append(all, form{name, whole}, form{name + "-unpadded", strings.TrimRight(whole, "=")})
		for offset := range min(3, len(value)) {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			all = append(all, form{fmt.Sprint(name, "-", offset), encoded[(offset*8+5)/6 : (offset+len(value))*8/6]})
		}
	}
	return all
}

// Hider replaces known secrets by their names.
type Hider struct {
	text *strings.Replacer
	// numbers holds what stands for each value, should it come as a JSON number.
	numbers map[string]string
}

// NewHider takes values by their names, such as secret:db or env:TOKEN.
func NewHider(secrets map[string]string) *Hider {
	h, marks := &Hider{numbers: map[string]string{}}, map[string]string{}
	mark := func(name, form string) string {
		return opener + strings.TrimSuffix(strings.ReplaceAll(url.PathEscape(name), "%2F", "/")+"|"+form, "|") + closer
	}
	add := func(name string, f form) {
		if len(f.text) >= shortest && marks[f.text] == "" {
			marks[f.text] = mark(name, f.name)
		}
	}
	// Of two names for one value, the one that says best where it is from wins.
	rank := func(name string) int {
		kind, _, _ := strings.Cut(name, ":")
		return -slices.Index([]string{"env", "secret"}, kind)
	}
	names := slices.SortedFunc(maps.Keys(secrets), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	names = slices.DeleteFunc(names, func(name string) bool { return len(secrets[name]) < shortest })
	for _, name := range names {
		h.numbers[secrets[name]] = cmp.Or(h.numbers[secrets[name]], mark(name, bareForm))
		for _, f := range forms(secrets[name]) {
			add(name, f)
		}
	}
	for _, name := range names {
		for _, text := range logfile.Spellings(secrets[name]) {
			add(name, form{otherForm, text})
		}
	}
	var pairs []string
	marks[opener] = opener + closer
	for _, text := range slices.SortedFunc(maps.Keys(marks), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, text, marks[text])
	}
	h.text = strings.NewReplacer(pairs...)
	return h
}

// Text hides the secrets in a text.
func (h *Hider) Text(text string) string { return h.text.Replace(text) }

// JSON hides the secrets in valid JSON, however its strings are escaped. Only the strings that hold one change.
func (h *Hider) JSON(value []byte) []byte {
	if len(h.numbers) == 0 && !mayHoldName(value) {
		return value
	}
	return mapScalars(value, func(token []byte) []byte {
		if token[0] != '"' {
			if mark := h.numbers[string(token)]; mark != "" {
				return quote(mark)
			}
			return nil
		}
		switch text := mcp.Text(token); text {
		case "jsonrpc", "method", "params", "result", "error": // These give nothing away, and make it a message.
		default:
			if hidden := h.Text(text); hidden != text {
				return quote(hidden)
			}
		}
		return nil
	})
}

func mayHoldName(value []byte) bool {
	return bytes.Contains(value, []byte(opener)) || bytes.Contains(value, []byte(`\u00`))
}

// mapScalars replaces each string and number of valid JSON for which f returns something.
func mapScalars(value []byte, f func(token []byte) []byte) []byte {
	var out []byte
	copied := 0
	for start, end := 0, 1; start < len(value); start, end = end, end+1 {
		switch c := value[start]; {
		case c == '"':
			for ; end < len(value) && value[end] != '"'; end++ {
				if value[end] == '\\' {
					end++
				}
			}
			end = min(end+1, len(value))
		case c == '-' || '0' <= c && c <= '9':
			for end < len(value) && strings.IndexByte("0123456789.eE+-", value[end]) >= 0 {
				end++
			}
		default:
			continue
		}
		if token := f(value[start:end]); token != nil {
			out, copied = append(append(out, value[copied:start]...), token...), end
		}
	}
	if out == nil {
		return value
	}
	return append(out, value[copied:]...)
}

// Resolver returns the value of a name: secret:REFERENCE, env:VARIABLE, or value:PLACE for one that stood in the launch itself.
// The names in an imported recording are its author's choice.
type Resolver func(name string) (string, error)

// Reveal puts the values of secrets back into a recorded message. A name that cannot be resolved stays, and gives the error.
func Reveal(raw []byte, resolve Resolver) (revealed []byte, err error) {
	if !mayHoldName(raw) {
		return raw, nil
	}
	revealed = mapScalars(raw, func(token []byte) []byte {
		text := mcp.Text(token)
		if !strings.Contains(text, opener) {
			return nil
		}
		plain, failed := RevealText(text, resolve)
		if err = cmp.Or(err, failed); strings.HasSuffix(text, "|"+bareForm+closer) && strings.Trim(plain, "0123456789.eE+-") == "" && isJSON([]byte(plain)) {
			return []byte(plain)
		}
		return quote(plain)
	})
	return revealed, err
}

// RevealText is Reveal for a text, such as a word of a header's command.
func RevealText(text string, resolve Resolver) (revealed string, err error) {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(text, opener)
		mark, after, found := strings.Cut(rest, closer)
		if !found {
			return b.String() + text, err
		}
		value, failed := valueOf(mark, resolve)
		if failed != nil {
			value, err = opener+mark+closer, cmp.Or(err, failed)
		}
		b.WriteString(before + value)
		text = after
	}
}

func valueOf(mark string, resolve Resolver) (string, error) {
	if mark == "" {
		return opener, nil
	}
	name, wanted, _ := strings.Cut(mark, "|")
	name, err := url.PathUnescape(name)
	if err != nil {
		return "", fmt.Errorf("%q is not the name of a secret", mark)
	}
	value, err := resolve(name)
	if err != nil || wanted == "" || wanted == bareForm {
		return value, err
	}
	for _, f := range forms(value) {
		if f.name == wanted {
			return f.text, nil
		}
	}
	return "", fmt.Errorf("%s was recorded in part, or in a spelling that cannot be made again", name)
}
