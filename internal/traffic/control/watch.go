package control

import (
	"context"
	"time"
)

// A watcher that falls further behind than this misses messages.
const (
	maxBehind      = 4096
	maxBehindBytes = 16 << 20
)

// gathering is how long messages collect between two updates, so that a busy proxy wakes a watcher seldom.
const gathering = 10 * time.Millisecond

// Update is news of one proxy.
type Update struct {
	Proxy Proxy `json:"proxy"`
	// Messages are new, or have a new state.
	Messages []Message `json:"messages,omitempty"`
	// Missed counts those that the watcher was too slow for. Messages then ends with all that are held.
	Missed int `json:"missed,omitempty"`
	// Ended says that the proxy is gone.
	Ended bool `json:"-"`
}

// watcher is what one watcher has yet to be told, under the hub's lock.
type watcher struct {
	items        []item
	size, missed int
	news         chan struct{}
}

func (h *Hub) publish(it item) {
	for w := range h.watchers {
		if len(w.items) > 0 && (len(w.items) >= maxBehind || w.size+it.size() > maxBehindBytes) {
			w.missed++
		} else {
			w.items, w.size = append(w.items, it), w.size+it.size()
		}
	}
	h.wake()
}

func (h *Hub) wake() {
	for w := range h.watchers {
		select {
		case w.news <- struct{}{}:
		default:
		}
	}
}

// watch sends the recent and the held messages, and then each change. When ctx ends it sends what is left.
func (h *Hub) watch(ctx context.Context, send func(Update) error) {
	w := &watcher{news: make(chan struct{}, 1)}
	h.mu.Lock()
	h.catchUp()
	for i := range h.count {
		w.items = append(w.items, *h.at(i))
	}
	w.items, h.watchers[w] = append(w.items, itemsOf(h.held)...), true
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watchers, w)
	}()
	for {
		last := ctx.Err() != nil
		h.mu.Lock()
		items, u := w.items, Update{Proxy: h.describe(), Missed: w.missed}
		if w.items, w.size, w.missed = nil, 0, 0; u.Missed > 0 {
			items = append(items, itemsOf(h.held)...)
		}
		h.mu.Unlock()
		if u.Messages = h.show(items, maxWatched); send(u) != nil || last {
			return
		}
		select {
		case <-w.news:
			time.Sleep(gathering)
		case <-ctx.Done():
		}
	}
}
