// Package diag collects the problems of a run, so that all of them are reported at once.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Severity says whether a diagnostic stops the run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic says what is wrong, where, and what to do about it. Its text is already masked.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail,omitempty"`
	Position
	Kind Kind `json:"-"`
}

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Excerpt is the line itself. Clients' files hold tokens, so they never have one.
	Excerpt string `json:"excerpt,omitempty"`
	// Underline holds the byte offsets in Excerpt of the part at fault.
	Underline [2]int `json:"-"`
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// List is a set of diagnostics. One that holds an error can be returned as an error.
type List []Diagnostic

// New returns an error with advice and no position.
func New(summary, detail string) error {
	return At(Position{}, summary, detail)
}

// At returns an error with advice and a position.
func At(at Position, summary, detail string) error {
	return List{{Error, summary, detail, at, ""}}
}

// Fail adds an error.
func (l *List) Fail(at Position, summary, detail string) {
	*l = append(*l, Diagnostic{Error, summary, detail, at, ""})
}

// Warn adds a warning.
func (l *List) Warn(at Position, summary, detail string) {
	*l = append(*l, Diagnostic{Warning, summary, detail, at, ""})
}

// Add adds the diagnostics that err carries, or else err itself. A nil error adds nothing.
func (l *List) Add(err error) {
	from := len(*l)
	if list, ok := errors.AsType[List](err); ok {
		*l = append(*l, list...)
	} else if err != nil {
		l.Fail(Position{}, err.Error(), "")
	}
	if m, ok := errors.AsType[marked](err); ok {
		m.kind.set((*l)[from:])
	}
}

// AddWarning is Add for an error that does not stop the run.
func (l *List) AddWarning(err error) {
	from := len(*l)
	l.Add(err)
	for i := range (*l)[from:] {
		(*l)[from+i].Severity = Warning
	}
}

// Failed reports whether the list holds an error.
func (l List) Failed() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns the list if it holds an error, and nil otherwise.
func (l List) Err() error {
	if l.Failed() {
		return l
	}
	return nil
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = strings.TrimPrefix(d.String()+": "+d.Summary, ": ")
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the list in order of position, warnings first, without repeats.
func (l List) Sorted() List {
	sorted := append(List{}, l...)
	slices.SortFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(sorted)
}

// Suggest offers the choice that word is probably a misspelling of, or else lists the choices.
func Suggest[S ~string](word string, choices []S) string {
	word = word[:min(len(word), 100)]
	best, least := "", max(2, len(word)/3)+1
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range names {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(name), nil)
		if len(word) > 2 && (strings.HasPrefix(name, word) || strings.HasPrefix(word, name)) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = name, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(names) == 0:
		return "There are none to choose from."
	case len(names) > 30:
		names = append(names[:30], "…")
	}
	return "Choose from: " + strings.Join(names, ", ") + "."
}

// Unknown returns an error for the first word that is not among the choices, or nil. summary has a %q for that word.
func Unknown[S ~string](words, choices []S, summary string) error {
	for _, word := range words {
		if !slices.Contains(choices, word) {
			return New(fmt.Sprintf(summary, word), Suggest(string(word), choices))
		}
	}
	return nil
}

// Count words a number of things, as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
