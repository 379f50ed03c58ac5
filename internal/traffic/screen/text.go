package screen

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/mcpform/mcpform/internal/traffic"
)

// The terminal's codes for styles. Without colour only the cursor's is used.
const (
	plain, bold, faint, cursor = "", "1", "2", "7"
	red, green, yellow, purple = "31", "32", "1;33", "35"
)

// Arrow draws a direction, with the client on the left.
func Arrow(d traffic.Direction) string {
	if d == traffic.ToServer {
		return "→"
	}
	return "←"
}

func columns(r rune) int {
	if r < 0x300 {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// cut splits a text after as much as fits in some columns, and says how many that takes.
func cut(text string, room int) (head, rest string, used int) {
	for i, r := range text {
		if used+columns(r) > room {
			return text[:i], text[i:], used
		}
		used += columns(r)
	}
	return text, "", used
}

// cell makes any text harmless, and exactly so wide. All that is drawn goes through it.
func (m *model) cell(text string, room int, style string) string {
	if room <= 0 {
		return ""
	}
	text, rest, used := cut(m.Clean(text), room)
	if rest != "" {
		text, _, used = cut(text, room-1)
		text, used = text+"…", used+1
	}
	if text += strings.Repeat(" ", room-used); style == plain || !m.Color && style != cursor {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// wrap breaks a text into harmless lines that fit, each further piece indented as its line is.
func (m *model) wrap(text string, room int) (lines []string) {
	room = max(room, 4)
	for line := range strings.Lines(text) {
		line = m.Clean(strings.TrimSuffix(line, "\n"))
		indent := strings.Repeat(" ", min(len(line)-len(strings.TrimLeft(line, " "))+2, room/2))
		head, rest, _ := cut(line, room)
		for lines = append(lines, head); rest != ""; lines = append(lines, indent+head) {
			head, rest, _ = cut(rest, room-len(indent))
		}
	}
	return lines
}
