package report

import (
	"fmt"
	"strings"
)

// GitHub returns the lines of GitHub Actions' workflow commands: an annotation for each finding.
// The runner reads commands in any line of a log, so the user's text is only ever inside one.
func (r *Report) GitHub() (lines []string) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, f := range r.Findings {
		properties, message := "", f.Text
		if f.File != "" {
			// The log shows only the message.
			properties, message = "file="+property.Replace(f.File)+",", f.place()+": "+message
		}
		if f.Line > 0 {
			properties += fmt.Sprintf("line=%d,col=%d,", f.Line, max(1, f.Column))
		}
		lines = append(lines, fmt.Sprintf("::%s %stitle=%s::%s", f.Rule.level(), properties, property.Replace("mcpform: "+rules[f.Rule].title), data.Replace(message)))
	}
	return append(lines, r.Tally())
}
