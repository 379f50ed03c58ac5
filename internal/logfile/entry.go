package logfile

import (
	"strings"
	"time"
	"unicode"
)

// Entry is a line of a log, taken apart.
type Entry struct {
	// Time is zero for a line without one.
	Time time.Time
	// Level is debug, info, warn or error. Servers follow no rule, so it is a guess from the first words.
	Level string
	// Own says that mcpform wrote the line, and not the server.
	Own  bool
	Text string
}

// Parse reads a line of one of mcpform's logs.
func Parse(line string) Entry {
	e := stamped(line)
	if e.Text, e.Own = strings.CutPrefix(e.Text, noteMark); !e.Own {
		e.Text = strings.TrimPrefix(e.Text, serverMark)
	}
	if e.Level = level(e.Text); e.Own && (strings.Contains(e.Text, "exited with code") || strings.Contains(e.Text, "was killed")) {
		e.Level = "error"
	}
	return e
}

// ParseForeign reads a line of a container's log, which has a time before it and may be of any length.
func ParseForeign(line string) Entry {
	e := stamped(line)
	if len(e.Text) > maxLine {
		e.Text = strings.ToValidUTF8(e.Text[:maxLine], "") + cutMark
	}
	e.Text = clean(e.Text)
	e.Level = level(e.Text)
	return e
}

func stamped(line string) Entry {
	stamp, text, _ := strings.Cut(line, " ")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		return Entry{Text: line}
	}
	return Entry{Time: at.UTC(), Text: text}
}

// level returns what the first word that names a level says.
func level(text string) string {
	const head = 100
	if _, rest, ok := strings.Cut(text, `"level":`); ok {
		text = rest
	}
	for word := range strings.FieldsFuncSeq(text[:min(len(text), head)], func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch strings.ToLower(word) {
		case "error", "err", "fatal", "panic", "critical", "exception", "traceback":
			return "error"
		case "warn", "warning":
			return "warn"
		case "info", "notice":
			return "info"
		case "debug", "trace":
			return "debug"
		}
		if strings.HasSuffix(word, "Error") || strings.HasSuffix(word, "Exception") {
			return "error"
		}
	}
	return "info"
}
