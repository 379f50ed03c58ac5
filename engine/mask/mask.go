// Package mask finds what may be a secret in a text, and hides it. Every output goes through it.
package mask

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Hidden stands in for what is masked.
const Hidden = "(sensitive)"

// hole takes the place of each byte of a reference while a text is searched.
const hole = "\x00"

// Reference is the place of a variable in a text.
type Reference struct {
	Start, End int
	Name       string
	// Default is the reference's fallback, which ends one byte before End.
	Default string
}

// Text is a string in the setting that it was found in.
type Text struct {
	Value string
	// Name is its key or, for an argument, the flag before it.
	Name       string
	References []Reference
	// Foreign says that the configuration does not declare it, so less is known and more is hidden.
	Foreign bool
	// Private hides everything but references.
	Private bool
	// Also holds credentials that were found beside it, and are hidden here too.
	Also []string
}

// Masker knows one run's secrets. Its zero value knows none, and still guesses.
type Masker struct {
	mu      sync.RWMutex
	secrets []string
	public  map[string]bool
}

// Secret adds a value that is to be hidden wherever it turns up.
func (m *Masker) Secret(value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.secrets, value) {
		m.secrets = append(m.secrets, value)
	}
}

// Public overrules the guess for a value.
func (m *Masker) Public(value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.public == nil {
		m.public = map[string]bool{}
	}
	m.public[value] = true
	for _, s := range guess("", value) {
		m.public[value[s.start:s.end]] = true
	}
}

// Credentials returns the parts of a text that seem to be credentials in clear.
func (m *Masker) Credentials(t Text) []string {
	var values []string
	for _, s := range m.credentials(t, t.holed()) {
		values = append(values, t.Value[s.start:s.end])
	}
	return values
}

func (t Text) holed() string {
	if len(t.References) == 0 {
		return t.Value
	}
	b := []byte(t.Value)
	for _, r := range t.References {
		clear(b[r.Start:r.End])
	}
	return string(b)
}

func (m *Masker) credentials(t Text, holed string) []span {
	found := guess(t.Name, holed)
	for _, r := range t.References {
		if r.Default == "" {
			continue
		}
		// The default is judged under the variable's name, and again as if it stood in its place.
		const context = 256
		before := holed[max(0, r.Start-context):r.Start]
		if len(guess(r.Name, r.Default)) > 0 || slices.ContainsFunc(guess(t.Name, before+r.Default+holed[r.End:min(len(holed), r.End+context)]),
			func(s span) bool { return s.start < len(before)+len(r.Default) && s.end > len(before) }) {
			found = append(found, r.fallback())
		}
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(found, func(s span) bool { return m.public[t.Value] || m.public[t.Value[s.start:s.end]] })
}

func (r Reference) fallback() span { return span{r.End - 1 - len(r.Default), r.End - 1} }

// Hide returns a text with Hidden in the place of whatever may be secret.
func (m *Masker) Hide(t Text) string {
	holed := t.holed()
	if t.Private && !onlyScheme(holed, len(t.References) > 0) {
		return Hidden
	}
	hidden := m.credentials(t, holed)
	if t.Foreign {
		hidden = append(hidden, runs(holed, isOpaque)...)
		// Text beside a reference is no reason to refuse a value, but it may be the rest of a secret.
		if len(t.References) > 0 && SecretName(t.Name) && !onlyScheme(holed, true) {
			return Hidden
		}
	}
	for _, r := range t.References {
		if t.Private && r.Default != "" {
			hidden = append(hidden, r.fallback())
		}
	}
	return cover(t.Value, slices.Concat(hidden, m.known(t.Value), occurrences(t.Value, t.Also)))
}

// onlyScheme reports whether a text is empty, or references with at most a word such as "Bearer" and punctuation.
func onlyScheme(holed string, references bool) bool {
	if !references {
		return holed == ""
	}
	rest := strings.ToLower(holed)
	for _, scheme := range schemes {
		rest = strings.TrimPrefix(rest, scheme)
	}
	return !strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// known returns where the known secrets stand in a text.
func (m *Masker) known(text string) []span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return occurrences(text, m.secrets)
}

// shortest is the length below which a secret is not searched for in other text.
// Hiding it everywhere would garble all output, and so give it away.
const shortest = 4

func occurrences(text string, secrets []string) []span {
	var found []span
	for _, secret := range secrets {
		for at := 0; len(secret) >= shortest; {
			i := strings.Index(text[at:], secret)
			if i < 0 {
				break
			}
			at += i + len(secret)
			found = append(found, span{at - len(secret), at})
		}
	}
	return found
}

func cover(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	at := 0
	for i, s := range spans {
		if i == 0 || s.start > at {
			b.WriteString(text[at:s.start] + Hidden)
		}
		at = max(at, s.end)
	}
	return b.String() + text[at:]
}

// Message hides the secrets in a sentence: known ones, and tokens of a known shape.
func (m *Masker) Message(text string) string {
	hidden := append(m.known(text), runs(text, isToken)...)
	if strings.Contains(text, "@") {
		for _, match := range userinfo().FindAllStringIndex(text, -1) {
			hidden = append(hidden, span{match[0] + len("://"), match[1] - len("@")})
		}
	}
	return cover(text, hidden)
}

// Without hides some secrets in a sentence, but none so short that it may be one of its words.
func Without(text string, secrets []string) string {
	return cover(text, slices.DeleteFunc(occurrences(text, secrets), func(s span) bool { return s.end-s.start < shortestPart }))
}
