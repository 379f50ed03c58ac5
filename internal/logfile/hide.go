package logfile

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/mcpform/mcpform/engine/mask"
)

const (
	// shortest is the length below which text is not hidden, as in package mask.
	shortest = 4
	// shortestPart is that length for one line of a value, which may be as plain as a brace.
	shortestPart = 8
)

// hider finds hidden values in a stream. It looks past line ends, so a value is found however it was wrapped.
type hider struct {
	patterns []pattern
	known    map[string]bool
}

// pattern is one spelling of a value, for the Knuth-Morris-Pratt search, which can stop and resume anywhere.
type pattern struct {
	text string
	// border holds, for each prefix, the length of the longest shorter prefix that it ends with.
	border []int32
	// matched is how much of text the stream so far ends with.
	matched int
}

type span struct{ start, end int }

func (h *hider) add(value string) {
	if h.known == nil {
		h.known = map[string]bool{}
	}
	for _, text := range Spellings(value) {
		text = strings.NewReplacer("\r", "", "\n", "").Replace(text)
		if len(text) < shortest || h.known[text] {
			continue
		}
		h.known[text] = true
		p := pattern{text: text, border: make([]int32, len(text))}
		for i := 1; i < len(text); i++ {
			p.border[i] = int32(p.step(int(p.border[i-1]), text[i]))
		}
		h.patterns = append(h.patterns, p)
	}
}

// Spellings returns the forms in which a program may print a value, or a part that it takes from it. Some are the same.
func Spellings(value string) []string {
	if len(value) < shortest {
		return nil
	}
	forms := spellings(value)
	for _, part := range mask.Parts(value) {
		forms = append(forms, spellings(part)...)
	}
	return forms
}

func spellings(value string) []string {
	forms := []string{value, strings.TrimSpace(value), clean(value)}
	// A logger may put something before each line.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestPart {
			forms = append(forms, line)
		}
	}
	for _, escapeHTML := range []bool{false, true} {
		once := jsonEscape(value, escapeHTML)
		forms = append(forms, once, jsonEscape(once, escapeHTML), asciiEscape(once), strings.ReplaceAll(once, "/", `\/`))
	}
	// Node and Python quote with whichever mark needs no escape, and otherwise with the single one.
	unquoted := strings.ReplaceAll(jsonEscape(value, false), `\"`, `"`)
	forms = append(forms, unquoted, strings.ReplaceAll(unquoted, "'", `\'`))
	query := url.QueryEscape(value)
	percent := strings.ReplaceAll(query, "+", "%20")
	component := strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(percent) // JavaScript's
	for _, form := range []string{
		query, percent, component, strings.ReplaceAll(percent, "%2F", "/"), strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query),
		url.PathEscape(value), url.User(value).String(), (&url.URL{Path: value}).EscapedPath(),
	} {
		forms = append(forms, form, percentCode().ReplaceAllStringFunc(form, strings.ToLower))
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		forms = append(forms, whole, strings.TrimRight(whole, "="))
		// Within a longer text, as in Basic authentication, it may begin at any of three offsets.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	return forms
}

func jsonEscape(text string, escapeHTML bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // A string always can be.
	return b.String()[1 : b.Len()-len("\"\n")]
}

// asciiEscape spells what is not ASCII as Python's JSON does.
func asciiEscape(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= unicode.MaxASCII {
			b = append(b, byte(unit))
		} else {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return string(b)
}

// step returns how much of the pattern is matched after one more byte.
func (p *pattern) step(matched int, c byte) int {
	for matched > 0 && (matched == len(p.text) || p.text[matched] != c) {
		matched = int(p.border[matched-1])
	}
	if p.text[matched] == c {
		matched++
	}
	return matched
}

// search carries the stream on through a text, and adds the places where the pattern stands.
// The text may be cut at its stops, the last of which is its end, so a beginning of at least some length there is added too.
func (p *pattern) search(text string, stops []int, found []span, least int) []span {
	at := 0
	for _, stop := range stops {
		for ; at < stop; at++ {
			if p.matched == 0 {
				skip := strings.IndexByte(text[at:stop], p.text[0])
				if skip < 0 {
					break
				}
				at += skip
			}
			if c := text[at]; c != '\n' && c != '\r' {
				if p.matched = p.step(p.matched, c); p.matched == len(p.text) {
					found = appendSpan(found, back(text, at+1, p.matched))
					p.matched = int(p.border[p.matched-1])
				}
			}
		}
		if at = stop; p.matched >= least {
			found = appendSpan(found, back(text, stop, p.matched))
		}
	}
	return found
}

// appendSpan joins a span to the last if they overlap, so that a flood of one letter makes one span.
func appendSpan(spans []span, s span) []span {
	if n := len(spans) - 1; n >= 0 && spans[n].start <= s.start && s.start <= spans[n].end {
		spans[n].end = max(spans[n].end, s.end)
		return spans
	}
	return append(spans, s)
}

// back returns the span of the n bytes before end, not counting line ends.
func back(text string, end, n int) span {
	start := end
	for ; start > 0 && n > 0; start-- {
		if c := text[start-1]; c != '\n' && c != '\r' {
			n--
		}
	}
	return span{start, end}
}

// fork returns a hider that can read on without moving this one.
func (h *hider) fork() *hider { return &hider{patterns: slices.Clone(h.patterns)} }

// whole masks a text that is no part of the stream. A message may quote the start of a server's words, and so
// have a value that is cut off at a quotation mark, an ellipsis or its end.
func (h *hider) whole(text string, message bool) string {
	var (
		found []span
		stops []int
	)
	least := math.MaxInt
	if message {
		least = shortestPart
		for i, r := range text {
			if r == '"' || r == '…' {
				stops = append(stops, i)
			}
		}
	}
	stops = append(stops, len(text))
	for _, p := range h.patterns {
		p.matched = 0
		found = p.search(text, stops, found, least)
	}
	return coverSpans(text, found)
}

// lines masks the next whole lines of the stream. Where the rest of a value cannot be seen,
// at a cut or at the end, whatever begins like one is hidden.
func (h *hider) lines(raw string) []string {
	if raw == "" {
		return nil
	}
	var (
		b     strings.Builder
		stops []int
		cut   []int
	)
	for i, line := range strings.Split(raw[:len(raw)-1], "\n") {
		if len(line) > maxLine {
			b.WriteString(clean(strings.ToValidUTF8(line[:maxLine], "")))
			stops, cut = append(stops, b.Len()), append(cut, i)
		} else {
			b.WriteString(clean(line))
		}
		b.WriteByte('\n')
	}
	text := b.String()[:b.Len()-1]
	stops = append(stops, len(text))
	var found []span
	for i := range h.patterns {
		found = h.patterns[i].search(text, stops, found, shortest)
	}
	lines := strings.Split(cover(text, found), "\n")
	for _, i := range cut {
		lines[i] += cutMark
	}
	return lines
}

// cover hides spans of a text, and tokens of a known shape. Every line end stays.
func cover(text string, spans []span) string { return coverShapes(coverSpans(text, spans)) }

func coverSpans(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var joined []span
	for _, s := range spans {
		joined = appendSpan(joined, s)
	}
	var b strings.Builder
	at := 0
	for _, s := range joined {
		b.WriteString(text[at:s.start])
		for line := range strings.Lines(text[s.start:s.end]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				b.WriteString(mask.Hidden)
			}
			b.WriteString(line[len(content):])
		}
		at = s.end
	}
	b.WriteString(text[at:])
	return b.String()
}

func coverShapes(text string) string {
	var shapes mask.Masker
	var out strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		out.WriteString(shapes.Message(content))
		out.WriteString(line[len(content):])
	}
	return out.String()
}

var (
	percentCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[0-9A-F]{2}`) })
	colourCode  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`) })
)

// clean drops colours and control characters, so that a log is safe to print. It comes
// before masking, since they could stand in the middle of a value.
func clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return -1
		}
		return r
	}, text)
}
