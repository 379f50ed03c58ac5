package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpform/mcpform/engine/diag"
)

// markdownSize keeps a summary within the 65,536 characters of a comment on a pull request.
const markdownSize = 60_000

// Markdown returns the lines of a summary for a pull request. The user's text is only ever in code, where
// links, HTML, mentions and GitLab's quick actions mean nothing. There is no table, since a pipe would end a cell.
func (r *Report) Markdown() []string {
	lines, size := []string{"### mcpform check", "", r.Tally()}, 200 // For these lines, and the last.
	for i, f := range r.Findings {
		heading := "**" + rules[f.Rule].title + "**"
		if f.File != "" {
			place := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(f.place())
			ticks := fence(place, 1)
			if strings.ContainsAny(place, "` ") {
				place = " " + place + " "
			}
			heading += " at " + ticks + place + ticks
		}
		ticks := fence(f.Text, 3)
		block := slices.Concat([]string{"", heading, "", ticks + "text"}, strings.Split(f.Text, "\n"), []string{ticks})
		for _, line := range block {
			size += printedSize(line) + 1
		}
		if size > markdownSize {
			return append(lines, "", "And "+diag.Count(len(r.Findings)-i, "more finding")+". Run `mcpform check` to see all.")
		}
		lines = append(lines, block...)
	}
	return lines
}

// fence returns more backticks than a text has in a row.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// printedSize is the most that a line can take, once its invisible characters are spelled out.
func printedSize(line string) (size int) {
	for _, r := range line {
		if size++; !unicode.IsGraphic(r) {
			size += len(`\ud800\udc00`)
		}
	}
	return size
}
