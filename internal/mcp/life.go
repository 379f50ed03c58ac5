package mcp

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// life is one run of a supervised server. The supervisor's mutex guards its fields.
type life struct {
	*supervisor
	server Transport
	// failed takes the first reason to think the server dead, and over is closed once it is.
	failed chan error
	over   chan struct{}
	// delivering is set while the client is slow to read, when the server's answers cannot be heard.
	delivering atomic.Bool

	// flight holds the client's requests that this server has been sent and has not answered.
	flight map[string]flying
	sent   int
	// asked holds this server's requests by the id that the client sees, and renamed their own ids where those differ.
	asked   map[string]bool
	renamed map[string][]byte
	// own are the supervisor's frames, which go before the client's.
	own [][]byte
	// awaited is the key of the supervisor's open request, during which the client's requests wait:
	// were the server dead they would be lost. Its error, or nil, comes on reply.
	awaited string
	reply   chan []byte
	// ready is set once the handshake is replayed.
	ready      bool
	firstHeard time.Time
}

// flying is a request in flight.
type flying struct {
	id     []byte
	method string
	// order counts the client's messages to this server from 1.
	order int
	// request is kept only if it matters to the session.
	request []byte
}

func (s *supervisor) newLife(server Transport) *life {
	return &life{
		supervisor: s, server: server, failed: make(chan error, 1), over: make(chan struct{}), reply: make(chan []byte, 1),
		flight: map[string]flying{}, asked: map[string]bool{}, renamed: map[string][]byte{},
	}
}

// live moves frames until the server is dead or the supervisor closed, and returns which.
func (l *life) live() error {
	go l.receive()
	go l.send()
	go func() {
		if err := l.replay(); err != nil {
			l.fail(err)
		} else if err := l.watch(); err != nil {
			l.fail(err)
		}
	}()
	select {
	case cause := <-l.failed:
		return cause
	case <-l.closed:
		return io.ErrClosedPipe
	}
}

func (l *life) fail(cause error) {
	select {
	case l.failed <- cause:
	default:
	}
}

// provedHealthy reports whether the server was answering for long enough that earlier crashes no longer count.
func (l *life) provedHealthy() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return !l.firstHeard.IsZero() && time.Since(l.firstHeard) >= l.options.HealthyAfter
}

// bury closes the server and answers what it did not. It reports whether an opening server/discover ended it.
func (l *life) bury(cause error) (onDiscover bool) {
	l.mutex.Lock()
	close(l.over)
	l.restarting = true
	maps.Copy(l.orphans, l.asked)
	lost := slices.SortedFunc(maps.Values(l.flight), func(a, b flying) int { return a.order - b.order })
	opening := l.session.initialize == nil && l.session.meta == nil
	l.changed.Broadcast()
	l.mutex.Unlock()

	// A hung server takes a while to stop, and the client need not wait for that.
	closed := start(func() { _ = l.server.Close() })
	for _, request := range lost {
		if opening && request.order == 1 && request.method == "server/discover" {
			onDiscover = true
			l.answer(ErrorFrame(request.id, CodeMethodNotFound, "Method not found: the server ended on server/discover: "+cause.Error()))
		} else {
			l.answer(ErrorFrame(request.id, CodeUnavailable, "the server stopped before it answered: "+cause.Error()))
		}
	}
	<-closed
	return onDiscover
}

func (l *life) send() {
	for {
		frame, ok := l.next()
		if !ok {
			return
		}
		if err := l.server.Write(frame); err != nil {
			// Read is likely to bring the last answers, and a better cause than "broken pipe".
			if !await(l.over, lastWords) {
				l.fail(err)
			}
			return
		}
	}
}

// next waits for a frame to send. From then on the frame counts as sent, whatever becomes of the write.
func (l *life) next() (frame []byte, ok bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for !isDone(l.over) {
		if l.writing {
			l.writing = false
			l.changed.Broadcast()
		}
		if len(l.own) > 0 {
			frame, l.own = l.own[0], l.own[1:]
			return frame, true
		}
		// Answers never wait: the server may want one before it gives its own.
		i := slices.IndexFunc(l.queue, func(w waiting) bool {
			return l.ready && l.awaited == "" || len(w.messages) > 0 && w.messages[0].IsResponse()
		})
		if i < 0 {
			l.changed.Wait()
		} else if frame = sift(l.take(i).frame, l.fromClient); frame != nil {
			l.writing = true
			return frame, true
		}
	}
	return nil, false
}

// fromClient notes a message on its way to the server.
func (l *life) fromClient(message []byte) []byte {
	m, ok := Peek(message)
	if !ok {
		return message
	}
	l.sent++
	key := IDKey(m.ID)
	switch {
	case m.IsRequest():
		request := flying{id: bytes.Clone(m.ID), method: m.Method, order: l.sent}
		if l.session.matters(m) {
			request.request = bytes.Clone(message)
		}
		l.flight[key] = request
	case m.IsResponse():
		if l.orphans[key] {
			delete(l.orphans, key)
			return nil
		}
		delete(l.asked, key)
		if id := l.renamed[key]; id != nil {
			delete(l.renamed, key)
			return Replace(message, id, "id")
		}
	case m.Method == "notifications/initialized":
		l.session.initialized = bytes.Clone(message)
	default:
		if key, ok := m.Cancels(); ok {
			delete(l.flight, key)
		}
	}
	return message
}

func (l *life) receive() {
	for !isDone(l.over) {
		frame, err := l.server.Read()
		if err != nil {
			l.fail(serverCause(err))
			return
		}
		l.delivering.Store(true)
		l.deliver(sift(frame, l.fromServer))
		l.delivering.Store(false)
	}
}

// fromServer notes a message on its way to the client.
func (l *life) fromServer(message []byte) []byte {
	m, ok := Peek(message)
	key := IDKey(m.ID)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case isDone(l.over):
		return nil
	case !ok:
	case m.IsResponse():
		if l.firstHeard.IsZero() {
			l.firstHeard = time.Now()
		}
		// Some servers leave the id out of an error about a method that they do not know.
		if l.awaited != "" && (key == l.awaited || l.ready && (key == "null" || key == "")) {
			l.awaited = ""
			l.reply <- m.Failure()
			l.changed.Broadcast()
			return nil
		}
		if strings.HasPrefix(Text(m.ID), l.prefix) {
			return nil
		}
		if request := l.flight[key].request; request != nil && m.Failure() == nil {
			l.session.accept(request)
		}
		delete(l.flight, key)
	case m.IsRequest():
		// A new server counts from the start again, and must not get the answer that was meant for the old.
		if l.orphans[key] {
			id := l.ownID()
			key, message = IDKey(id), Replace(message, id, "id")
			l.renamed[key] = bytes.Clone(m.ID)
		}
		l.asked[key] = true
	default:
		if key, ok := m.Cancels(); ok {
			for seen, id := range l.renamed {
				if IDKey(id) == key {
					return Replace(message, []byte(seen+`"`), "params", "requestId")
				}
			}
		}
	}
	return message
}
