package screen

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/internal/traffic/control"
)

const (
	keys = "h hold  f forward  e edit  d drop  / filter  Enter detail  ? help  q quit"
	help = `
  ↑ ↓  k j     move; PgUp PgDn by a page, Home or g to the first
  End  G       follow: the oldest held message, or else the newest
  Enter        give the detail the whole screen, and back
  J K          scroll the detail
  /            filter by words; !word leaves out; Esc clears

  h            hold everything, or go back to passthrough
  t            hold only this row's tool, or its method
  f            forward the held message
  a            forward all that is held, filtered out or not
  e            edit it in $VISUAL or $EDITOR, and send the edit
  d            drop it; whoever waits for an answer gets an error

  q  Ctrl-C    quit; the proxies keep their mode

  → is from the client to the server, and ← is back.`
	// maxDepth is how deeply nested a message may be, and still be indented.
	maxDepth = 64
)

// view returns the lines of the screen.
func (m *model) view(w, h int) []string {
	rows, at := m.visible()
	was := m.shown
	if m.shown, m.target = nil, ""; w < 40 || h < 8 {
		return []string{m.cell("Too small; q quits.", w, plain)}
	}
	if at >= 0 {
		if m.shown = rows[at]; m.shown != was {
			m.scroll = 0
		}
		if held := m.shown.held(); held != nil {
			m.target = held.ID
		}
	}
	lines, body := []string{m.header(w)}, h-3
	switch {
	case m.help:
		for line := range strings.SplitSeq(help, "\n") {
			lines = append(lines, m.cell(line, w, plain))
		}
	case at < 0:
		empty := "No messages yet."
		if len(m.rows) > 0 {
			empty = "No message passes the filter. Esc clears it."
		} else if len(m.proxies) == 0 {
			empty = "Waiting for a proxy. Have a client start mcpform proxy NAME."
		}
		lines = append(lines, "", m.cell("  "+empty, w, plain))
	case m.large:
		m.page = body - 2
		lines = append(lines, m.detail(m.shown, w, body)...)
	default:
		m.page = body / 2
		m.top = max(0, min(max(m.top, at-m.page+1), at, len(rows)-m.page))
		lines = append(lines, m.columns(w, [6]string{"TIME", "ID", "SERVER", "  REQUEST", "RESPONSE", "TOOK"}, [6]string{faint, faint, faint, faint, faint, faint}))
		for i := m.top; i < m.top+m.page; i++ {
			if lines = append(lines, ""); i < len(rows) {
				lines[len(lines)-1] = m.line(rows[i], w, i == at)
			}
		}
		lines = append(lines, m.detail(m.shown, w, body-m.page-1)...)
	}
	lines = append(lines, make([]string, h)...)[:h-2]
	switch {
	case m.typing:
		return append(lines, m.cell("/"+m.Filter+"_", w, bold), m.cell("Enter keeps the filter, and Esc clears it.", w, faint))
	case len(m.status) > w:
		// A long one takes the line above too.
		status := append(m.wrap(m.status, w), "")
		return append(lines[:h-3], m.cell(status[0], w, bold), m.cell(status[1], w, bold), m.cell(keys, w, faint))
	case m.status == "" && m.Filter != "":
		return append(lines, m.cell(fmt.Sprintf("Filter: %s (%d of %d)", m.Filter, len(rows), len(m.rows)), w, plain), m.cell(keys, w, faint))
	}
	return append(lines, m.cell(m.status, w, bold), m.cell(keys, w, faint))
}

func (m *model) header(w int) string {
	var modes []string
	held, style := 0, bold
	for _, p := range m.running() {
		if modes, held = append(modes, p.Server+": "+p.Mode()), held+p.Held; p.Rule != nil {
			style = yellow
		}
	}
	return m.cell(cmp.Or(strings.Join(modes, " · "), "No proxy is running"), w-10, style) + m.cell(fmt.Sprintf("%5d held", held), 10, style)
}

func (m *model) columns(w int, texts, styles [6]string) string {
	widths := [6]int{9, 8, min(w/9, 17), 0, 0, 7}
	if w < 70 {
		widths[0], widths[2] = 0, 0
	}
	rest := w - widths[0] - widths[1] - widths[2] - widths[5]
	widths[3], widths[4] = rest-rest*2/5, rest*2/5
	texts[5] = fmt.Sprintf("%6s", texts[5])
	var b strings.Builder
	for i, room := range widths {
		if room == 0 {
			continue
		}
		if b.WriteString(m.cell(texts[i], room-1, styles[i])); styles[i] == cursor {
			b.WriteString(m.cell("", 1, cursor))
		} else {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// badge returns the word for a message that did not simply pass, and the style of the message.
func badge(message *control.Message) (word, style string) {
	switch {
	case message.State == control.Held:
		return "HELD ", yellow
	case message.State != control.Passed:
		return string(message.State) + " ", purple
	case message.Kind == control.Failure:
		return "error ", red
	case message.Kind == control.Result:
		return "", green
	}
	return "", plain
}

func (m *model) line(r *row, w int, current bool) string {
	lead := r.lead()
	title := strings.TrimPrefix(lead.Title(), "tools/call ") // The room is better spent on the arguments.
	texts := [6]string{lead.Time.Local().Format("15:04:05"), lead.ID, lead.Server, Arrow(lead.Direction.Reverse()) + " " + title}
	styles := [6]string{faint, faint, plain, faint, faint, plain}
	if r.first != nil {
		word, style := badge(lead)
		texts[3], styles[3] = Arrow(lead.Direction)+" "+word+title+" "+lead.Summary, style
	}
	if r.response != nil {
		word, style := badge(r.response)
		texts[4], texts[5], styles[4] = word+r.response.Summary, r.response.Took(), style
	} else if lead.Kind == control.Request && (lead.State == control.Passed || lead.State == control.Modified) {
		texts[4] = "…"
	}
	if current {
		styles = [6]string{cursor, cursor, cursor, cursor, cursor, cursor}
	}
	return m.columns(w, texts, styles)
}

// detail draws the messages of a row side by side.
func (m *model) detail(r *row, w, h int) []string {
	messages := r.messages()
	room, longest := (w+1)/len(messages)-1, 0
	bodies := make([][]string, len(messages))
	for i, message := range messages {
		text := pretty(message.Raw)
		if message.Raw == nil {
			text = fmt.Sprintf("%s\n\nIts %d bytes are not kept here.", message.Summary, message.Size)
		} else if message.Original != nil {
			text += "\n\nBefore the edit:\n" + pretty(message.Original)
		}
		bodies[i] = m.wrap(text, room)
		longest = max(longest, len(bodies[i]))
	}
	m.scroll = max(0, min(m.scroll, longest-h+1))
	lines := make([]string, h)
	for i, message := range messages {
		if i > 0 {
			for j := range lines {
				lines[j] += m.cell(map[bool]string{true: "┬", false: "│"}[j == 0], 1, faint)
			}
		}
		_, style := badge(message)
		title := fmt.Sprintf("─ %s %s %s, %s ", message.ID, Arrow(message.Direction), message.Kind, message.State)
		if message.Connection > 1 && i == 0 {
			title += fmt.Sprintf("─ client %d ", message.Connection)
		}
		if more := len(bodies[i]) - m.scroll - h + 1; more > 0 {
			title += fmt.Sprintf("─ %d more ", more)
		}
		title, _, _ = cut(title+strings.Repeat("─", room), room)
		lines[0] += m.cell(title, room, style)
		for j := range h - 1 {
			text := ""
			if m.scroll+j < len(bodies[i]) {
				text = bodies[i][m.scroll+j]
			}
			lines[j+1] += m.cell(text, room, plain)
		}
	}
	return lines
}

// pretty indents JSON, and keeps the spelling of its strings and numbers. Indents grow with the square of the depth, so deep JSON gets none.
func pretty(raw []byte) string {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder := jsontext.NewDecoder(strings.NewReader(string(raw)), lenient...)
	for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
		if decoder.StackDepth() > maxDepth {
			return string(raw)
		}
	}
	value := jsontext.Value(raw).Clone()
	_ = value.Indent(append(lenient, jsontext.WithIndent("  "))...) // What is not JSON stays as it is.
	return string(value)
}
