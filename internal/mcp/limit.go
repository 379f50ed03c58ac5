package mcp

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

// maxLate bounds the memory of calls that timed out, since a server that honours the cancellation never answers.
const maxLate = 4096

type limitCalls struct {
	*inbox
	server  Transport
	timeout time.Duration

	mutex sync.Mutex
	calls map[string]*time.Timer
	// late and older hold the calls whose answers are dropped; when late is full it becomes older.
	late, older map[string]bool
}

// LimitCalls answers a tools/call that takes longer than timeout with a CodeTimeout error, tells the server to
// stop, and drops its late answer. A timeout of zero is none.
func LimitCalls(server Transport, timeout time.Duration) Transport {
	if timeout <= 0 {
		return server
	}
	l := &limitCalls{inbox: newInbox(), server: server, timeout: timeout, calls: map[string]*time.Timer{}, late: map[string]bool{}}
	go l.pump(server, l.dropLate)
	return l
}

func (l *limitCalls) Close() error {
	l.close()
	l.mutex.Lock()
	for key := range l.calls {
		l.forget(key)
	}
	l.mutex.Unlock()
	return l.server.Close()
}

func (l *limitCalls) Write(frame []byte) error {
	written := make(chan struct{})
	defer close(written)
	messages := Messages(frame)
	l.mutex.Lock()
	for _, m := range messages {
		if key, ok := m.Cancels(); ok {
			l.forget(key)
		} else if m.IsRequest() {
			// A client that uses an id again waits for its answer.
			l.forget(IDKey(m.ID))
			l.takeLate(IDKey(m.ID))
			if m.Method == "tools/call" {
				l.watch(bytes.Clone(m.ID), written)
			}
		}
	}
	l.mutex.Unlock()
	return l.server.Write(frame)
}

// watch starts the clock on a call. The mutex is held.
func (l *limitCalls) watch(id []byte, written <-chan struct{}) {
	key := IDKey(id)
	var timer *time.Timer
	timer = time.AfterFunc(l.timeout, func() {
		l.mutex.Lock()
		if l.calls[key] != timer {
			l.mutex.Unlock()
			return
		}
		delete(l.calls, key)
		if len(l.late) == maxLate {
			l.late, l.older = map[string]bool{}, l.late
		}
		l.late[key] = true
		l.mutex.Unlock()

		why := fmt.Sprintf("the call took longer than the server's timeout of %s", l.timeout)
		l.answer(ErrorFrame(id, CodeTimeout, why))
		<-written // The cancellation must not overtake the call.
		_ = l.server.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":%q}}`, id, why))
	})
	l.calls[key] = timer
}

func (l *limitCalls) forget(key string) {
	if timer := l.calls[key]; timer != nil {
		timer.Stop()
		delete(l.calls, key)
	}
}

func (l *limitCalls) takeLate(key string) bool {
	late := l.late[key] || l.older[key]
	delete(l.late, key)
	delete(l.older, key)
	return late
}

func (l *limitCalls) dropLate(message []byte) []byte {
	m, ok := Peek(message)
	if !ok || !m.IsResponse() {
		return message
	}
	key := IDKey(m.ID)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.forget(key); l.takeLate(key) {
		return nil
	}
	return message
}
