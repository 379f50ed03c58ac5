package mcp

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// maxBackoff caps the wait before a restart.
	maxBackoff = 30 * time.Second
	// flushTime is how long Close waits for a running server to take the frames that were written last.
	flushTime = 100 * time.Millisecond
)

// SuperviseOptions says how a server is kept alive. A time of zero means its default.
type SuperviseOptions struct {
	// MaxRestarts is how often a crashed server is started again. Zero means never.
	MaxRestarts int
	// Log, if set, is told of each crash and restart.
	Log func(format string, args ...any)

	// Backoff is the wait before the first restart, and doubles with each (250 ms).
	Backoff time.Duration
	// HealthyAfter is how long a server must last for its restarts to be forgotten (5 minutes).
	HealthyAfter time.Duration
	// CheckInterval is the time between the health checks of an idle server (10 s). If negative there are none.
	CheckInterval time.Duration
	// CheckDeadline is how long a health check may take (10 s).
	CheckDeadline time.Duration
	// StartDeadline is how long a restarted server may take over its first answer (1 minute).
	StartDeadline time.Duration
}

type supervisor struct {
	*inbox
	dial    Dial
	options SuperviseOptions
	// prefix begins the ids of the supervisor's own requests. It is random, so that no client's can collide.
	prefix   string
	finished <-chan struct{}

	// mutex guards what follows, and the fields of each life. changed is signalled when a frame may be able to move.
	mutex   sync.Mutex
	changed sync.Cond
	// queue holds the client's frames that no server has been sent yet, and queued their size.
	queue  []waiting
	queued int
	// refusal is what Write returns once no server will come.
	refusal             error
	restarting, writing bool
	session             session
	// orphans are the requests of dead servers that the client may still answer.
	orphans map[string]bool
	serial  int
}

// waiting is a frame of the client's, with its envelopes.
type waiting struct {
	frame    []byte
	messages []Message
}

// Supervise dials a server, and dials again when it crashes or, while idle, stops answering health checks.
//
// The handshake is replayed, so the client carries on. Requests in flight get a CodeUnavailable error and are never
// sent twice; frames that arrive during a restart wait. When the restarts are used up Read returns the cause.
func Supervise(dial Dial, options SuperviseOptions) (Transport, error) {
	options.Backoff = cmp.Or(options.Backoff, 250*time.Millisecond)
	options.HealthyAfter = cmp.Or(options.HealthyAfter, 5*time.Minute)
	options.CheckInterval = cmp.Or(options.CheckInterval, 10*time.Second)
	options.CheckDeadline = cmp.Or(options.CheckDeadline, 10*time.Second)
	options.StartDeadline = cmp.Or(options.StartDeadline, time.Minute)
	if options.Log == nil {
		options.Log = func(string, ...any) {}
	}
	server, err := dial()
	if err != nil {
		return nil, err
	}
	s := &supervisor{inbox: newInbox(), dial: dial, options: options, prefix: fmt.Sprintf("mcpform-%016x-", rand.Uint64()), orphans: map[string]bool{}}
	s.changed.L = &s.mutex
	s.finished = start(func() { s.run(server) })
	return s, nil
}

func (s *supervisor) Close() error {
	await(start(s.flush), flushTime)
	s.close()
	s.refuse(io.ErrClosedPipe)
	<-s.finished
	return nil
}

func (s *supervisor) flush() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.refusal == nil && !s.restarting && (len(s.queue) > 0 || s.writing) {
		s.changed.Wait()
	}
}

func (s *supervisor) Write(frame []byte) error {
	messages := Messages(frame)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.refusal == nil && s.queued > MaxFrame {
		s.changed.Wait()
	}
	if s.refusal != nil {
		return s.refusal
	}
	if s.restarting && len(messages) == 1 && s.withdraw(messages[0]) {
		return nil
	}
	s.queue = append(s.queue, waiting{frame, messages})
	s.queued += len(frame)
	s.changed.Broadcast()
	return nil
}

// withdraw takes the request that m cancels out of the queue, so that a call that was given up has no effect later.
func (s *supervisor) withdraw(m Message) bool {
	key, ok := m.Cancels()
	if !ok {
		return false
	}
	i := slices.IndexFunc(s.queue, func(w waiting) bool {
		return len(w.messages) == 1 && w.messages[0].IsRequest() && IDKey(w.messages[0].ID) == key
	})
	if i >= 0 {
		s.take(i)
	}
	return i >= 0
}

// take removes a frame from the queue.
func (s *supervisor) take(i int) waiting {
	w := s.queue[i]
	if i == 0 && len(s.queue) > 1 {
		s.queue[0], s.queue = waiting{}, s.queue[1:]
	} else {
		s.queue = slices.Delete(s.queue, i, i+1)
	}
	s.queued -= len(w.frame)
	s.changed.Broadcast()
	return w
}

// refuse makes Write fail from now on, and returns the frames that were never sent.
func (s *supervisor) refuse(cause error) (unsent []waiting) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	unsent, s.queue, s.refusal = s.queue, nil, cause
	s.changed.Broadcast()
	return unsent
}

// ownID returns a new id for a request that the client did not make. The mutex is held.
func (s *supervisor) ownID() []byte {
	s.serial++
	return fmt.Appendf(nil, `"%s%d"`, s.prefix, s.serial)
}

// run sees one server after another to its end.
func (s *supervisor) run(server Transport) {
	var cause error
	for restarts := 0; ; server, cause = s.redial() {
		if cause == nil {
			l := s.newLife(server)
			cause = l.live()
			if l.provedHealthy() {
				restarts = 0
			}
			if l.bury(cause) && !isDone(s.closed) {
				s.options.Log("the server does not know server/discover (%v); starting it again", cause)
				continue
			}
		}
		if isDone(s.closed) {
			return
		}
		if restarts >= s.options.MaxRestarts {
			s.giveUp(cause, restarts)
			return
		}
		wait := min(s.options.Backoff<<min(restarts, 16), maxBackoff)
		restarts++
		s.options.Log("%v; restart %d of %d in %s", cause, restarts, s.options.MaxRestarts, wait)
		if await(s.closed, wait) {
			return
		}
	}
}

// redial dials, but does not let a dial that hangs hold up Close for long.
func (s *supervisor) redial() (Transport, error) {
	var server Transport
	var err error
	dialled := start(func() { server, err = s.dial() })
	select {
	case <-dialled:
		return server, err
	case <-s.closed:
		await(start(func() {
			if <-dialled; err == nil {
				_ = server.Close()
			}
		}), lastWords)
		return nil, io.ErrClosedPipe
	}
}

func (s *supervisor) giveUp(cause error, restarts int) {
	if restarts > 0 {
		cause = fmt.Errorf("%w (gave up after restart %d of %d)", cause, restarts, restarts)
	}
	s.options.Log("%v", cause)
	for _, w := range s.refuse(cause) {
		for _, m := range w.messages {
			if m.IsRequest() {
				s.answer(ErrorFrame(m.ID, CodeUnavailable, "the server is not running: "+cause.Error()))
			}
		}
	}
	s.end(cause)
}
