package mask

import "strings"

var (
	quoted = lazy(`"((?:[^"\\]|\\.)*)"?`)
	// name allows for a mistake in what stands between a key or a flag and its value.
	name          = lazy(`([\w.-]+)["']?[\s=:,]*$`)
	interpolation = lazy(`\$\{[^}]*\}?`)
)

// InLine returns the secrets in a line of source code, which need not be valid.
// The line before it may hold the flag that this one gives a value for.
func (m *Masker) InLine(before, line string) (secrets []string) {
	for _, s := range m.inLine(before, line) {
		secrets = append(secrets, line[s.start:s.end])
	}
	return secrets
}

// Line hides what InLine finds, and moves two offsets into the line along.
func (m *Masker) Line(before, line string, offsets [2]int) (string, [2]int) {
	hidden := m.inLine(before, line)
	for i, offset := range offsets {
		var earlier []span
		for _, s := range hidden {
			if s.start < offset {
				earlier = append(earlier, span{s.start, min(s.end, offset)})
			}
		}
		offsets[i] = len(cover(line[:offset], earlier))
	}
	return cover(line, hidden), offsets
}

func (m *Masker) inLine(before, line string) (hidden []span) {
	text, shift := before+" "+line, len(before)+1
	holed := interpolation().ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat(hole, len(s)) })
	found, unquoted := append(m.known(text), runs(text, isToken)...), []byte(holed)
	// Each line is taken by itself, so that a lone quotation mark in the first does not turn the second inside out.
	for _, part := range []span{{0, shift}, {shift, len(text)}} {
		for _, q := range quoted().FindAllStringSubmatchIndex(holed[part.start:part.end], -1) {
			open, start, end := part.start+q[0], part.start+q[2], part.start+q[3]
			key := ""
			if match := name().FindStringSubmatch(holed[max(0, open-100):open]); match != nil {
				key = match[1]
			}
			for _, s := range guess(key, holed[start:end]) {
				found = append(found, span{start + s.start, start + s.end})
			}
			clear(unquoted[open : part.start+q[1]])
		}
	}
	// The rest may be a comment, a line of a heredoc, or a value that lacks its quotation marks. It may as well be an expression.
	rest := string(unquoted[shift:])
	for _, s := range guess("", rest) {
		if value := line[s.start:s.end]; !strings.ContainsAny(value, ".({[") || strings.Contains(rest, "://") {
			found = append(found, span{shift + s.start, shift + s.end})
		}
	}
	for _, s := range found {
		if s.end > shift {
			hidden = append(hidden, span{max(0, s.start-shift), s.end - shift})
		}
	}
	return hidden
}
