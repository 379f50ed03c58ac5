package replay

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/internal/traffic"
)

// A Change is one place where two messages differ. A side that has nothing there is nil.
type Change struct {
	Path     string          `json:"path"`
	Recorded json.RawMessage `json:"recorded,omitempty"`
	Replayed json.RawMessage `json:"replayed,omitempty"`
}

// Excerpts cuts two long values down to so many characters, from near where they begin to differ.
func (c Change) Excerpts(length int) (recorded, replayed string) {
	const lead = 40
	x, y, same := []rune(string(c.Recorded)), []rune(string(c.Replayed)), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	cut := func(text []rune) string {
		if same > lead && max(len(x), len(y)) > length {
			text = append([]rune{'…'}, text[same-lead:]...)
		}
		if len(text) > length {
			return string(text[:length]) + "…"
		}
		return string(text)
	}
	return cut(x), cut(y)
}

// absent stands for a member or an element that is not there, which null is not.
type absent struct{}

type differ struct {
	ignore []Pattern
	// sameText may accept a text in place of a recorded one that is not equal to it.
	sameText func(recorded, live string) bool
	changes  []Change
}

func (d differ) compare(recorded, live *message) []Change {
	d.walk(nil, recorded.content(), live.content())
	return d.changes
}

func (d *differ) walk(path []segment, a, b any) {
	if slices.ContainsFunc(d.ignore, func(p Pattern) bool { return p.matches(path) }) {
		return
	}
	switch a := a.(type) {
	case map[string]any:
		if b, ok := b.(map[string]any); ok {
			d.members(path, a, b, false)
			return
		}
	case []any:
		if b, ok := b.([]any); ok {
			d.elements(path, a, b)
			return
		}
	case json.Number:
		if b, ok := b.(json.Number); ok && normalNumber(a) == normalNumber(b) {
			return
		}
	case string:
		b, ok := b.(string)
		if ok && (a == b || d.sameText != nil && d.sameText(a, b)) {
			return
		}
		// Many tools answer with JSON in a text.
		if ok && d.sameText == nil && isDocument(a) && isDocument(b) {
			d.walk(path, decode([]byte(a)), decode([]byte(b)))
			return
		}
	default:
		if a == b {
			return
		}
	}
	d.changes = append(d.changes, Change{spell(path), side(a), side(b)})
}

func side(value any) json.RawMessage {
	if value == (absent{}) {
		return nil
	}
	return traffic.Encode(value)
}

func isDocument(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

func (d *differ) members(path []segment, a, b map[string]any, element bool) {
	at := func(object map[string]any, key string) any {
		if value, ok := object[key]; ok {
			return value
		}
		return absent{}
	}
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		d.walk(append(path, segment{key, element}), at(a, key), at(b, key))
	}
}

func (d *differ) elements(path []segment, a, b []any) {
	// What a server offers is compared by name, so that one new tool is one difference.
	if len(path) == 2 && path[0].text == "result" && slices.Contains([]string{"tools", "prompts", "resources", "resourceTemplates"}, path[1].text) {
		if x, y := byName(a), byName(b); len(x) == len(a) && len(y) == len(b) {
			d.members(path, x, y, true)
			return
		}
	}
	at := func(array []any, i int) any {
		if i < len(array) {
			return array[i]
		}
		return absent{}
	}
	for i := range max(len(a), len(b)) {
		d.walk(append(path, segment{strconv.Itoa(i), true}), at(a, i), at(b, i))
	}
}

func byName(array []any) map[string]any {
	named := map[string]any{}
	for _, element := range array {
		object, _ := element.(map[string]any)
		if name, ok := object["name"].(string); ok {
			named[name] = element
		}
	}
	return named
}

// normalNumber spells equal numbers alike, as 1.0 and 1, and loses no digit.
func normalNumber(n json.Number) string {
	unsigned, negative := strings.CutPrefix(strings.ToLower(string(n)), "-")
	mantissa, power, scaled := strings.Cut(unsigned, "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if scaled && err != nil {
		return string(n)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	exponent += int64(len(whole) - len(digits))
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0"
	}
	if negative {
		digits = "-" + digits
	}
	return digits + "e" + strconv.FormatInt(exponent, 10)
}
