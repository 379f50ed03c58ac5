// Package control holds messages in a running proxy, and lets its user watch and steer it from other processes.
package control

import (
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

const (
	callMethod = "tools/call"
	// The latest frames are kept unread, for a watcher or a rule that comes later.
	maxRecent      = 256
	maxRecentBytes = 1 << 20
	// maxOpen bounds the unanswered requests that are remembered of one connection.
	maxOpen = 4096
)

// Proxy describes a running proxy.
type Proxy struct {
	// ID is three letters, with which the ids of its messages begin.
	ID     string `json:"id"`
	Server string `json:"server"`
	PID    int    `json:"pid"`
	// Rule is nil for passthrough.
	Rule *Rule `json:"intercept"`
	Held int   `json:"held"`
	// WatchOnly says that it is a launcher, which holds nothing.
	WatchOnly bool `json:"watch_only"`
}

// Hub is the traffic.Observer and traffic.Holder of one proxy.
type Hub struct {
	secrets masker
	stop    func()

	mu       sync.Mutex
	info     Proxy
	numbered int64
	// recent is a ring of count items from first on, of which the last unread have no parts yet.
	recent                    [maxRecent]item
	first, count, unread, fat int
	open                      map[int64]map[requestKey]openRequest
	watchers                  map[*watcher]bool
	queue
}

// item is a frame, and what is known of it.
type item struct {
	traffic.Event
	number int64
	state  State
	parts  []part
}

func (it *item) size() int { return len(it.Frame) + len(it.Original) }

// part is one message of a frame.
type part struct {
	method, tool string
	// key is that of the request which it is, answers or cancels.
	key                     requestKey
	asks, responds, cancels bool
	answers                 int64
	elapsed                 time.Duration
}

// requestKey tells the requests of a connection apart. The two directions number theirs alike.
type requestKey struct {
	direction traffic.Direction
	id        string
}

type openRequest struct {
	method, tool string
	number       int64
	time         time.Time
}

func newHub(info Proxy, secrets map[string]string) *Hub {
	return &Hub{
		info: info, secrets: newMasker(secrets), open: map[int64]map[requestKey]openRequest{}, watchers: map[*watcher]bool{},
		queue: queue{leaving: map[*byte]*hold{}, lanes: map[lane]chan struct{}{}},
	}
}

func partsOf(e traffic.Event) (parts []part) {
	for _, m := range mcp.Messages(e.Frame) {
		p := part{method: m.Method, key: requestKey{e.Direction, mcp.IDKey(m.ID)}, asks: m.IsRequest(), responds: m.IsResponse()}
		switch {
		case p.responds:
			p.key.direction = e.Direction.Reverse()
		case m.Method == callMethod:
			p.tool = mcp.TextAt(m.Params, "name")
		case m.Method == "notifications/cancelled" && !p.asks:
			p.cancels, p.key.id = true, mcp.IDKey(mcp.Field(m.Params, "requestId"))
		}
		parts = append(parts, p)
	}
	return parts
}

// Observe notes a frame that has passed or was dropped. With no rule and no watcher it does not look inside.
func (h *Hub) Observe(e traffic.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	it := item{Event: e, state: Passed}
	if was := h.left(e); was != nil {
		if it.number, it.state = was.number, was.state; e.Original == nil || was.isResponse() {
			it.parts = was.parts
		}
	} else {
		h.numbered++
		it.number = h.numbered
	}
	active := h.info.Rule != nil || len(h.watchers) > 0
	if active {
		h.catchUp()
		h.read(&it)
		h.publish(it)
	}
	for h.count > 0 && (h.count == maxRecent || h.fat+it.size() > maxRecentBytes) {
		h.fat -= h.recent[h.first].size()
		h.recent[h.first] = item{}
		h.first, h.count = (h.first+1)%maxRecent, h.count-1
	}
	if it.size() <= maxRecentBytes {
		*h.at(h.count) = it
		h.count, h.fat = h.count+1, h.fat+it.size()
	}
	if !active {
		if h.unread++; h.unread > h.count {
			// Frames have gone by unread, and may have answered what is open.
			h.unread = h.count
			clear(h.open)
		}
	}
}

func (h *Hub) at(i int) *item { return &h.recent[(h.first+i)%maxRecent] }

// catchUp reads the frames that passed while nobody cared.
func (h *Hub) catchUp() {
	for ; h.unread > 0; h.unread-- {
		h.read(h.at(h.count - h.unread))
	}
}

// read gives an item its parts, and keeps account of the open requests.
func (h *Hub) read(it *item) {
	if it.parts == nil {
		it.parts = h.correlated(it.Event)
	}
	open := h.open[it.Connection]
	for _, p := range it.parts {
		switch {
		case it.state == Withdrawn, p.responds && it.state != Dropped: // An error follows in the place of a dropped answer.
			delete(open, p.key)
		case p.asks:
			if open == nil {
				open = map[requestKey]openRequest{}
				h.open[it.Connection] = open
			}
			if len(open) >= maxOpen {
				forgetOlder(open, it.number-maxOpen/2)
			}
			open[p.key] = openRequest{p.method, p.tool, it.number, it.Time}
		}
	}
}

// forgetOlder makes room among the open requests.
func forgetOlder(open map[requestKey]openRequest, than int64) {
	for key, request := range open {
		if request.number < than {
			delete(open, key)
		}
	}
	if len(open) >= maxOpen {
		clear(open)
	}
}

// correlated returns the parts of a frame, each response with what is known of its request.
func (h *Hub) correlated(e traffic.Event) []part {
	parts := partsOf(e)
	for i := range parts {
		p := &parts[i]
		if request, ok := h.open[e.Connection][p.key]; ok && p.responds {
			p.method, p.tool, p.answers, p.elapsed = request.method, request.tool, request.number, e.Time.Sub(request.time)
		}
	}
	return parts
}

// Closed withdraws what is held of a connection.
func (h *Hub) Closed(connection int64) {
	h.mu.Lock()
	gone := h.take(Withdrawn, func(it *hold) bool { return it.Connection == connection })
	h.mu.Unlock()
	for _, it := range gone {
		h.letGo(it, traffic.Withdraw())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.open, connection)
}

// describe is called with the lock.
func (h *Hub) describe() Proxy {
	info := h.info
	info.Held = len(h.held)
	return info
}
