package document

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Invisible reports whether a reader would miss a character, or take it for a plain space.
func Invisible(r rune) bool {
	if r < 0x7f {
		return r < ' '
	}
	const blankBraille = 0x2800
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Escape writes the chosen characters of a text as JSON does.
func Escape(text string, chosen func(rune) bool) string {
	if !strings.ContainsFunc(text, chosen) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if !chosen(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Reveal escapes the invisible characters in JSON text, which then means the same.
func Reveal(text string) string {
	return Escape(text, func(r rune) bool { return r != '\n' && Invisible(r) })
}
