package traffic

import (
	"iter"
	"path"
)

// Query picks a page of a recording.
type Query struct {
	// Method and Tool may hold *. They and Direction are those of the request, and "" is any.
	Method, Tool string
	Direction    Direction
	// From is the first sequence number to look at, and Limit the most exchanges to return.
	From  int64
	Limit int
}

// Exchange is a request with its answer, or a message that stands alone.
type Exchange struct {
	Message *Message `json:"message"`
	// Answers holds the one that passed, if any, after those that were dropped.
	Answers []*Message `json:"answers"`
}

func (q Query) picks(m *Message) bool {
	like := func(pattern, text string) bool {
		matches, _ := path.Match(pattern, text)
		return pattern == "" || text != "" && (matches || pattern == text || pattern == "*")
	}
	return m.Sequence >= q.From && like(q.Method, m.Envelope.Method) && like(q.Tool, m.Tool) && (q.Direction == "" || q.Direction == m.Direction)
}

// Page returns exchanges in the order in which they began, and the From of the next page, or 0 if there is none.
// With an error, it returns those before the damage.
func (r *Recording) Page(q Query) (page []*Exchange, next int64, err error) {
	return q.page(r.Messages())
}

func (q Query) page(messages iter.Seq2[*Message, error]) (page []*Exchange, next int64, err error) {
	page = []*Exchange{}
	waiting := map[int64]*Exchange{}
	for m, err := range messages {
		switch {
		case err != nil:
			return page, next, err
		case m.Request != nil:
			if e := waiting[m.Request.Sequence]; e != nil {
				if e.Answers = append(e.Answers, m); !m.Dropped {
					delete(waiting, m.Request.Sequence)
				}
			}
		case next != 0 || !q.picks(m):
		case len(page) >= q.Limit:
			next = m.Sequence
		default:
			if page = append(page, &Exchange{m, []*Message{}}); m.Envelope.IsRequest() {
				waiting[m.Sequence] = page[len(page)-1]
			}
		}
		if next != 0 && len(waiting) == 0 {
			break
		}
	}
	return page, next, nil
}
