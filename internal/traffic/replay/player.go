package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// grace is how long the client's next frame waits for a notification or a request that came before it in the recording.
const grace = time.Second

// A player plays one connection. Only the transport's reads and writes are on other goroutines.
type player struct {
	*run
	ctx           context.Context
	reads, writes chan []byte
	// outbox holds what is yet to be written, so that a server which does not read holds nothing up.
	outbox [][]byte
	// cause says why the server has ended, once reads is closed.
	cause error
	ended bool
	// failure ends the whole replay.
	failure error

	// waiting holds the requests in flight whose answers are to be compared, by id.
	waiting map[string]*message
	// active is when a request last went, or an answer came.
	active time.Time
	// heard counts the server's own messages by method, less those that the script has passed. missed are not waited for again.
	heard  map[string]int
	missed map[string]bool
	// questions are the lines of the server's recorded requests by method, and fresh those that it has not made again.
	questions, fresh map[string][]int32
}

func (r *run) play(ctx context.Context, lines []int32) error {
	server, err := r.Dial()
	if err != nil {
		return err
	}
	defer server.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &player{
		run: r, ctx: ctx, reads: make(chan []byte), writes: make(chan []byte), waiting: map[string]*message{},
		heard: map[string]int{}, missed: map[string]bool{}, questions: map[string][]int32{}, fresh: map[string][]int32{},
	}
	defer close(p.writes)
	go p.read(server)
	go func() {
		for frame := range p.writes {
			if frame != nil {
				_ = server.Write(frame) // A server that is gone shows in the reads.
			}
		}
	}()
	for _, n := range lines {
		if l := p.lines[n]; !l.fromClient && l.isRequest {
			method := p.alone(n).Method
			p.questions[method], p.fresh[method] = append(p.questions[method], n), append(p.fresh[method], n)
		}
	}
	for _, n := range lines {
		// The client's answers go when the server asks.
		switch m := p.paired(n); {
		case p.err != nil:
			return p.err
		case !m.fromClient:
			p.expect(m)
		case !m.IsResponse():
			p.send(m)
		}
		if p.failure != nil {
			return p.failure
		}
	}
	// The writer takes nil once it has written the rest.
	p.outbox = append(p.outbox, nil)
	p.until(func() bool { return len(p.outbox) == 0 }, func() time.Duration { return grace })
	return cmp.Or(p.err, p.failure)
}

func (p *player) read(server mcp.Transport) {
	defer close(p.reads)
	for {
		var frame []byte
		if frame, p.cause = server.Read(); p.cause != nil {
			if errors.Is(p.cause, io.EOF) {
				p.cause = mcp.ErrServerEnded
			}
			return
		}
		select {
		case p.reads <- frame:
		case <-p.ctx.Done():
			p.cause = p.ctx.Err()
			return
		}
	}
}

// until passes frames both ways until something is done, and reports whether it is. left says how long it may still take.
func (p *player) until(done func() bool, left func() time.Duration) bool {
	for !done() && !p.ended && p.failure == nil {
		var writes chan []byte
		var next []byte
		if len(p.outbox) > 0 {
			writes, next = p.writes, p.outbox[0]
		}
		select {
		case writes <- next:
			p.outbox = p.outbox[1:]
		case frame, open := <-p.reads:
			if p.ended = !open; open {
				for _, m := range split(p.Conceal(frame)) {
					p.receive(m)
				}
			}
		case <-time.After(left()):
			return false
		case <-p.ctx.Done():
		}
		if p.ctx.Err() != nil {
			p.failure = errors.New("the replay was interrupted")
		}
	}
	return done()
}

func (p *player) send(m *message) {
	frame := p.handles.renew(m)
	if frame != nil {
		p.outbox = append(p.outbox, p.Reveal(frame))
	}
	if m.IsRequest() && p.Sending != nil {
		p.Sending(m.Method, m.subject())
	}
	if !m.IsRequest() || m.peer == nil {
		return
	}
	if p.Compared++; frame == nil {
		p.handles.learn(m, &message{})
		p.differs(m, "not sent, since it goes on from an answer that was different", nil)
	} else {
		p.waiting[mcp.IDKey(m.ID)], p.active = m, time.Now()
	}
}

// expect waits for what the server sent at this point, since what the client did next may depend on it.
func (p *player) expect(m *message) {
	if m.answers() != nil {
		if m.peer != nil {
			p.await(m.peer)
		}
	} else if m.Method != "" && m.Method != "ping" && !p.missed[m.Method] {
		p.heard[m.Method]--
		end := time.Now().Add(min(grace, p.Timeout))
		p.missed[m.Method] = !p.until(func() bool { return p.heard[m.Method] >= 0 }, func() time.Duration { return time.Until(end) })
	}
}

func (p *player) await(request *message) {
	id := mcp.IDKey(request.ID)
	answered := func() bool { return p.waiting[id] == nil || p.waiting[id].sequence != request.sequence }
	if p.until(answered, func() time.Duration { return p.Timeout - time.Since(p.active) }) {
		return
	}
	delete(p.waiting, id)
	p.handles.learn(request, &message{})
	switch {
	case p.failure != nil:
	case p.ended && !p.reached:
		p.failure = p.cause
	case p.ended:
		p.differs(request, "no answer: "+p.cause.Error(), nil)
	default:
		p.differs(request, fmt.Sprintf("no answer within %v", p.Timeout), nil)
	}
}

// receive takes a message of the server's, with its secrets concealed.
func (p *player) receive(live *message) {
	id := live.answers()
	if id == nil {
		if p.heard[live.Method]++; live.IsRequest() {
			p.answer(live)
		}
		return
	}
	request := p.waiting[mcp.IDKey(id)]
	if request == nil {
		p.reached = p.reached || live.Failure() == nil
		return
	}
	delete(p.waiting, mcp.IDKey(id))
	changes := differ{ignore: p.Ignore}.compare(request.peer, p.handles.learn(request, live))
	code := mcp.CodeOf(live.Error)
	switch {
	case changes == nil:
		p.Same++
	case !p.reached && (code == mcp.CodeUnavailable || code == mcp.CodeNeedsLogin):
		p.failure = errors.New(mcp.TextAt(live.Error, "message"))
	default:
		p.differs(request, "", changes)
	}
	p.reached, p.active = true, time.Now()
}

// answer gives the server's request the recorded answer to the same question, or else to the next of its method.
func (p *player) answer(live *message) {
	if live.Method == "ping" {
		p.outbox = append(p.outbox, mcp.ResultFrame(live.ID, []byte("{}")))
		return
	}
	same := func(n int32) bool { return differ{ignore: p.Ignore}.compare(p.alone(n), live) == nil }
	fresh, n := p.fresh[live.Method], int32(none)
	i := slices.IndexFunc(fresh, same)
	if i < 0 {
		if again := slices.IndexFunc(p.questions[live.Method], same); again >= 0 {
			n = p.questions[live.Method][again]
		} else if len(fresh) > 0 {
			i = 0
		}
	}
	if i >= 0 {
		n = fresh[i]
		copy(fresh[1:], fresh[:i]) // They mostly come in order, and then nothing moves.
		p.fresh[live.Method] = fresh[1:]
	}
	if n != none {
		q := p.paired(n)
		if changes := (differ{ignore: p.Ignore}).compare(q, live); changes != nil {
			p.differs(q, "", changes)
		}
		if q.peer != nil {
			p.outbox = append(p.outbox, with(p.Reveal(q.peer.frame), live.ID, "id"))
		}
		return
	}
	p.differs(live, "the server asked for this, and the recording has no answer", nil)
	p.outbox = append(p.outbox, mcp.ErrorFrame(live.ID, mcp.CodeMethodNotFound, "the recording has no answer to this request"))
}
