package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/internal/traffic/control"
)

// Past these bounds the oldest rows go, but for those that are held, which their proxies bound.
const (
	maxRows  = 2000
	maxBytes = 32 << 20
)

// A status stays for a while, and longer for each of its bytes.
const statusTime, readingTime = 3 * time.Second, 60 * time.Millisecond

// lost is the state of a message that was held, and whose fate the screen has missed.
const lost control.State = "gone"

// row is a request and its response, or a message on its own.
type row struct {
	first, response *control.Message
	// hidden says that the filter keeps it out.
	hidden bool
}

func (r *row) messages() []*control.Message {
	return slices.DeleteFunc([]*control.Message{r.first, r.response}, func(m *control.Message) bool { return m == nil })
}

func (r *row) lead() *control.Message { return cmp.Or(r.first, r.response) }

func (r *row) held() *control.Message {
	for _, m := range [...]*control.Message{r.first, r.response} {
		if m != nil && m.State == control.Held {
			return m
		}
	}
	return nil
}

func (r *row) size() (size int) {
	for _, m := range r.messages() {
		size += len(m.Raw) + len(m.Original)
	}
	return size
}

// model is all that the screen shows.
type model struct {
	Options
	proxies map[string]control.Proxy
	rows    []*row
	byID    map[string]*row
	size    int
	// chosen is the row that the user has moved to. Without one the cursor is on the oldest held message, or else the newest.
	chosen *row
	// shown is the row that the cursor was last drawn on, and target the id of its held message then. Keys act on these.
	shown               *row
	target              string
	top, scroll, page   int
	typing, help, large bool
	// status is news for the last lines, which goes with the next key or at its time.
	status string
	until  time.Time
}

func (m *model) say(status string) {
	m.status, m.until = status, time.Now().Add(statusTime+time.Duration(len(status))*readingTime)
}

// Matches reports whether some messages have all the words of a filter between them, and none of those that begin with !.
func Matches(filter string, messages ...*control.Message) bool {
	if filter == "" {
		return true
	}
	var b strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&b, "%s %s %s %s %s %s %s %s ", m.ID, m.Server, m.Direction, m.State, m.Kind, m.Title(), m.Summary, m.Raw)
	}
	text := strings.ToLower(b.String())
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool {
		word, not := strings.CutPrefix(word, "!")
		return word != "" && strings.Contains(text, word) == not
	})
}

func (m *model) setFilter(filter string) {
	m.Filter = filter
	for _, r := range m.rows {
		r.hidden = !Matches(filter, r.messages()...)
	}
}

func (m *model) update(u control.Update) {
	if m.proxies[u.Proxy.ID] = u.Proxy; u.Ended {
		delete(m.proxies, u.Proxy.ID)
		m.say(u.Proxy.Server + " has ended.")
	}
	if u.Missed > 0 {
		m.say(fmt.Sprintf("The screen was too slow for %d messages of %s.", u.Missed, u.Proxy.Server))
	}
	if u.Ended || u.Missed > 0 {
		for _, r := range m.rows {
			if held := r.held(); held != nil && held.Proxy == u.Proxy.ID {
				held.State = lost
			}
		}
	}
	for _, message := range u.Messages {
		m.add(&message)
	}
	left := len(m.rows)
	m.rows = slices.DeleteFunc(m.rows, func(r *row) bool {
		if left <= maxRows && m.size <= maxBytes || r == m.chosen {
			return false
		}
		if left, m.size = left-1, m.size-r.size(); r.held() != nil {
			// The row stays without its text, if that is what takes the room.
			for _, message := range r.messages() {
				if m.size > maxBytes {
					message.Raw, message.Original = nil, nil
				}
			}
			m.size += r.size()
			return false
		}
		for _, message := range r.messages() {
			delete(m.byID, message.ID)
		}
		return true
	})
}

func (m *model) add(message *control.Message) {
	r := m.byID[message.ID]
	if request := m.byID[message.Answers]; r == nil && request != nil && request.response == nil && message.IsResponse() {
		r = request
	}
	if r == nil {
		r = &row{}
		m.rows = append(m.rows, r)
	}
	if m.size -= r.size(); message.IsResponse() {
		r.response = message
	} else {
		r.first = message
	}
	m.byID[message.ID], m.size, r.hidden = r, m.size+r.size(), !Matches(m.Filter, r.messages()...)
}

// visible returns the rows that pass the filter, and the place of the cursor, which is -1 if there are none.
func (m *model) visible() (rows []*row, cursor int) {
	rows = slices.DeleteFunc(slices.Clone(m.rows), func(r *row) bool { return r.hidden })
	if cursor = slices.Index(rows, m.chosen); cursor < 0 {
		cursor = slices.IndexFunc(rows, func(r *row) bool { return r.held() != nil })
	}
	if cursor < 0 {
		cursor = len(rows) - 1
	}
	return rows, cursor
}

func (m *model) move(by int) {
	if rows, cursor := m.visible(); cursor >= 0 {
		m.chosen = rows[max(0, min(cursor+by, len(rows)-1))]
	}
}

func (m *model) running() []control.Proxy {
	return slices.SortedFunc(maps.Values(m.proxies), func(a, b control.Proxy) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.ID, b.ID))
	})
}
