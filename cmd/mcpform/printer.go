package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
)

// printer writes to the terminal. The text of files and servers goes through it as an argument,
// never as the format, so that it cannot send escape sequences.
type printer struct {
	*bufio.Writer
	color bool
}

func newPrinters() (out, errs *printer) {
	open := func(file *os.File) *printer {
		color := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
		return &printer{bufio.NewWriterSize(colorable.NewColorable(file), 64<<10), color}
	}
	return open(os.Stdout), open(os.Stderr)
}

// tint is a terminal's code for a colour.
type tint string

const (
	plain  tint = ""
	bold   tint = "1"
	faint  tint = "2"
	red    tint = "31"
	alarm  tint = "1;31"
	green  tint = "32"
	yellow tint = "33"
	purple tint = "35"
	cyan   tint = "36"
)

// tinted is text to be printed in a colour.
type tinted struct {
	tint tint
	text string
}

func (t tint) of(text string) tinted { return tinted{t, text} }

func (p *printer) print(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case tinted:
			if safe[i] = clean(v.text); p.color && v.tint != plain {
				safe[i] = "\x1b[" + string(v.tint) + "m" + clean(v.text) + "\x1b[0m"
			}
		case string:
			safe[i] = clean(v)
		case int:
			safe[i] = v
		default:
			safe[i] = clean(fmt.Sprint(v))
		}
	}
	_, _ = fmt.Fprintf(p, format, safe...) // Flush reports a failure.
}

func (p *printer) line(format string, args ...any) { p.print(format+"\n", args...) }

// unsafe reports whether a character can move the cursor, recolour or reorder text, or hide.
func unsafe(r rune) bool {
	return r < ' ' || r >= 0x7f && (unicode.IsControl(r) || unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) || r == utf8.RuneError)
}

// escape writes the unsafe characters of a text as JSON does, but for those in keep.
func escape(text, keep string) string {
	return document.Escape(text, func(r rune) bool { return unsafe(r) && !strings.ContainsRune(keep, r) })
}

func clean(text string) string { return escape(text, "") }

// table prints rows in aligned columns. A cell is a string or a tinted.
func (p *printer) table(indent string, rows [][]any) {
	var widths []int
	cells := make([][]tinted, len(rows))
	for i, row := range rows {
		for j, cell := range row {
			t, ok := cell.(tinted)
			if !ok {
				t.text = fmt.Sprint(cell)
			}
			if cells[i] = append(cells[i], t); j == len(widths) {
				widths = append(widths, 0)
			}
			if j < len(row)-1 {
				widths[j] = max(widths[j], width(t.text))
			}
		}
	}
	for _, row := range cells {
		for len(row) > 1 && row[len(row)-1].text == "" {
			row = row[:len(row)-1]
		}
		p.print("%s", indent)
		for j, cell := range row[:len(row)-1] {
			p.print("%s%s", cell, strings.Repeat(" ", widths[j]-width(cell.text)+2))
		}
		p.line("%s", row[len(row)-1])
	}
}

// headings returns the first row of a table.
func headings(titles ...string) (row []any) {
	for _, title := range titles {
		row = append(row, faint.of(title))
	}
	return row
}

func width(text string) int { return utf8.RuneCountInString(clean(text)) }

// count writes a number with its noun.
func count(n int, noun string) string { return diag.Count(n, noun) }

// some joins the first few names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// abridged cuts a text after so many characters.
func abridged(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// shorten puts a text on one line, and abridges it.
func shorten(text string, most int) string {
	return abridged(strings.Join(strings.Fields(text), " "), most)
}
