package control

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/traffic"
)

// A message that would be held past these bounds is dropped: to let it pass would defeat the rule,
// and to stop reading would hide that its sender has left.
const (
	maxHeld      = 1000
	maxHeldBytes = 128 << 20
)

// deliveryTime is how long a command waits for a side that does not read. The message stays on its way.
const deliveryTime = 2 * time.Second

// queue is the held messages of a hub, under its lock.
type queue struct {
	held []*hold
	// leaving has those that are no longer held and not yet observed, by the first byte of their frames.
	leaving map[*byte]*hold
	// kept and keptBytes count a message from when it is held until it is delivered.
	kept, keptBytes int
	// lanes has, where messages are being delivered, a channel that is closed when the last one is.
	lanes map[lane]chan struct{}
}

type hold struct {
	item
	release func(frame []byte, why string)
	why     string
}

func (it *hold) isResponse() bool { return len(it.parts) == 1 && it.parts[0].responds }

// lane is one direction of a connection, within which order is kept.
type lane struct {
	connection int64
	direction  traffic.Direction
}

// Hold keeps a frame that matches the rule. Any other waits for those that were forwarded before it came.
func (h *Hub) Hold(e traffic.Event, release func(frame []byte, why string)) bool {
	h.mu.Lock()
	var cancelled []*hold
	if (h.info.Rule != nil || len(h.held) > 0) && len(e.Frame) > 0 {
		h.catchUp()
		e.Time = time.Now()
		parts := h.correlated(e)
		cancelled = h.take(Withdrawn, func(it *hold) bool {
			return len(parts) == 1 && parts[0].cancels && it.Connection == e.Connection &&
				len(it.parts) == 1 && !it.parts[0].cancels && it.parts[0].key == parts[0].key && parts[0].key.id != ""
		})
		if len(cancelled) == 0 && h.info.Rule.matches(e.Direction, parts) {
			it, fits := h.keep(item{Event: e, parts: parts}, release)
			if h.mu.Unlock(); !fits {
				h.letGo(it, nil)
			}
			return true
		}
	}
	ahead := h.lanes[lane{e.Connection, e.Direction}]
	h.mu.Unlock()
	for _, it := range cancelled {
		h.letGo(it, traffic.Withdraw())
	}
	if ahead != nil {
		<-ahead
	}
	return false
}

func (h *Hub) keep(arrived item, release func([]byte, string)) (it *hold, fits bool) {
	h.numbered++
	it = &hold{item: arrived, release: release}
	it.number, it.state = h.numbered, Held
	if h.kept, h.keptBytes = h.kept+1, h.keptBytes+len(it.Frame); h.kept > maxHeld || h.keptBytes > maxHeldBytes {
		it.state, h.leaving[&it.Frame[0]] = Dropped, it
		it.why = fmt.Sprintf(", which holds at most %d messages and %d MiB", maxHeld, maxHeldBytes>>20)
		return it, false
	}
	h.held = append(h.held, it)
	h.publish(it.item)
	return it, true
}

// take ends the hold of the chosen messages, and returns them in order. Each is then to be let go.
func (h *Hub) take(state State, chosen func(*hold) bool) (taken []*hold) {
	h.held = slices.DeleteFunc(h.held, func(it *hold) bool {
		if !chosen(it) {
			return false
		}
		it.state, h.leaving[&it.Frame[0]], taken = state, it, append(taken, it)
		return true
	})
	return taken
}

// left returns the hold that an event ends, if it does.
func (h *Hub) left(e traffic.Event) *hold {
	frame := e.Frame
	if e.Original != nil {
		frame = e.Original
	}
	if len(h.leaving) == 0 || len(frame) == 0 {
		return nil
	}
	it := h.leaving[&frame[0]]
	delete(h.leaving, &frame[0])
	return it
}

// letGo is called without the lock, since the tap tells its observers, and may wait for the receiver.
func (h *Hub) letGo(it *hold, frame []byte) {
	it.release(frame, it.why)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept, h.keptBytes = h.kept-1, h.keptBytes-len(it.Frame)
}

// deliver lets a message go after those before it in its lane. The channel is closed when it has gone.
func (h *Hub) deliver(it *hold, frame []byte) <-chan struct{} {
	way := lane{it.Connection, it.Direction}
	ahead, done := h.lanes[way], make(chan struct{})
	h.lanes[way] = done
	go func() {
		defer close(done)
		if ahead != nil {
			<-ahead
		}
		h.letGo(it, frame)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.lanes[way] == done {
			delete(h.lanes, way)
		}
	}()
	return done
}

// settle carries out an order that ends holds, and returns the ids of the messages.
func (h *Hub) settle(o order) (ids []string, err error) {
	var edit []byte
	if o.Action == modify {
		if edit, err = h.edited(o.IDs, o.Frame); err != nil {
			return nil, err
		}
	}
	h.mu.Lock()
	chosen, err := h.find(o.IDs)
	switch {
	case o.Action == intercept:
		h.info.Rule = o.Rule
		h.wake()
		// What the new rule would not hold goes on.
		chosen = slices.DeleteFunc(slices.Clone(h.held), func(it *hold) bool { return o.Rule.matches(it.Direction, it.parts) })
	case o.All:
		chosen = slices.Clone(h.held)
	}
	var deliveries []<-chan struct{}
	for _, it := range chosen {
		state, frame := Passed, it.Frame
		if o.Action == drop {
			state, frame = Dropped, nil
		} else if edit != nil && !bytes.Equal(edit, frame) {
			state, frame = Modified, edit
		}
		h.take(state, func(other *hold) bool { return other == it })
		ids, deliveries = append(ids, h.id(it.number)), append(deliveries, h.deliver(it, frame))
	}
	h.mu.Unlock()
	patience := time.After(deliveryTime)
	for _, done := range deliveries {
		select {
		case <-done:
		case <-patience:
			return ids, nil
		}
	}
	return ids, err
}

// find returns held messages in the order of some ids, or none if one is not held.
func (h *Hub) find(ids []string) (found []*hold, err error) {
	for _, id := range ids {
		i := slices.IndexFunc(h.held, func(it *hold) bool { return h.id(it.number) == id })
		if i < 0 {
			return nil, notHeld(id)
		}
		if !slices.Contains(found, h.held[i]) {
			found = append(found, h.held[i])
		}
	}
	return found, nil
}

func notHeld(id string) error {
	return diag.New(fmt.Sprintf("no message %q is held", id), "It may have gone on, or its sender given up. mcpform traffic held lists those that are.")
}

// IsNotHeld reports whether an order failed since the message with an id is not held.
func IsNotHeld(err error, id string) bool { return err != nil && err.Error() == notHeld(id).Error() }

// list returns the held messages with some ids, or all.
func (h *Hub) list(ids []string) ([]item, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found, err := h.find(ids)
	if len(ids) == 0 {
		found = h.held
	}
	return itemsOf(found), err
}

func itemsOf(holds []*hold) (items []item) {
	for _, it := range holds {
		items = append(items, it.item)
	}
	return items
}
