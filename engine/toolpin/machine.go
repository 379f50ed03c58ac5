package toolpin

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
)

// Machine is what a server may repeat of the machine that it runs on. Pins hold stand-ins in its place.
type Machine struct {
	hide func(string) string
	// early stand-ins have a secret within their value, and so go in before the secrets are hidden.
	early, late []standIn
	values      map[string]string
}

type standIn struct{ name, value string }

// NewMachine returns a machine whose secrets hide takes out of a text.
func NewMachine(hide func(string) string) *Machine {
	return &Machine{hide: hide, values: map[string]string{}}
}

// Know says what a stand-in means here, if a pin has it. Its first meaning counts.
func (m *Machine) Know(name, value string) {
	if _, known := m.values[name]; !known {
		m.values[name] = value
	}
}

// Replace also keeps the value out of pins. Of two stand-ins for one value, the first is used.
func (m *Machine) Replace(name, value string) {
	const shortest = 4
	if m.Know(name, value); len(value) < shortest {
		return
	}
	list := &m.late
	if m.hide(value) != value {
		list = &m.early
	}
	*list = append(*list, standIn{name, value})
	slices.SortStableFunc(*list, func(a, b standIn) int { return len(b.value) - len(a.value) })
}

// Mentions reports whether a text has something of this machine.
func (m *Machine) Mentions(text string) bool { return m.scrub(text) != text }

// scrub returns a text as every machine has it.
func (m *Machine) scrub(text string) string {
	for _, s := range m.early {
		text = s.replace(text)
	}
	text = m.hide(text)
	for _, s := range m.late {
		text = s.replace(text)
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		b.WriteString(guess(content) + line[len(content):])
	}
	return b.String()
}

// guess hides the secrets that are known only by their shape. Any words can be given such a shape, so a mark shows when they
// change: the line's digest if it has a token, and its length if it has only a URL's password, which a digest would help to guess.
func guess(line string) string {
	var shapes mask.Masker
	guessed := shapes.Message(line)
	if guessed == line {
		return line
	} else if withoutURLs := strings.ReplaceAll(line, "@", " "); shapes.Message(withoutURLs) == withoutURLs {
		return fmt.Sprintf("%s @[length:%d]", guessed, len(line))
	}
	sum := sha256.Sum256([]byte(line))
	return fmt.Sprintf("%s @[digest:%x]", guessed, sum[:12])
}

// replace puts the stand-in wherever its value is not just a part of a longer word, as /root is of /rootfs.
func (s standIn) replace(text string) string {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, s.value)
		if b.WriteString(before); !found {
			return b.String()
		}
		if text = after; inWord(utf8.DecodeLastRuneInString(before)) || inWord(utf8.DecodeRuneInString(after)) {
			b.WriteString(s.value)
		} else {
			b.WriteString(s.name)
		}
	}
}

// Here returns a pin as this machine would have made it. A text that by chance has one of this
// machine's paths or secrets is thereby treated the same on both sides of a comparison.
func (m *Machine) Here(pinned *Set) *Set {
	names := slices.Sorted(maps.Keys(m.values))
	again := func(text string) string {
		for _, name := range names {
			text = standIn{name: m.values[name], value: name}.replace(text)
		}
		return m.scrub(text)
	}
	s := &Set{Instructions: again(pinned.Instructions), Tools: map[string]any{}, Only: pinned.Only}
	for name, definition := range pinned.Tools {
		s.Tools[again(name)] = normal(definition, "", again)
	}
	return s
}

// Checker judges what a running server says against its pin.
type Checker struct {
	machine *Machine
	pinned  *Set
}

// Checker returns one for a pin.
func (m *Machine) Checker(pinned *Set) *Checker { return &Checker{m, m.Here(pinned)} }

// Tool says what is wrong with a tool as the server lists it, or returns "".
func (c *Checker) Tool(raw []byte) string {
	name, definition, err := c.machine.read(raw)
	if pinned, ok := c.pinned.Tools[name]; !ok {
		return "is not pinned"
	} else if err != nil || !document.Equal(pinned, definition) {
		return "differs from its pin"
	}
	return ""
}

// Instructions reports whether they are the pinned ones.
func (c *Checker) Instructions(text string) bool {
	return c.machine.scrub(text) == c.pinned.Instructions
}
