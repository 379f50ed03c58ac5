package mcp

import (
	"fmt"
	"time"
)

// deadlineSteps is how many timers make up a deadline. A laptop's sleep, or a stopped process, uses up only one.
const deadlineSteps = 10

// replay brings a new server to where the last one was, and then lets the client's frames through.
func (l *life) replay() error {
	l.mutex.Lock()
	initialize := l.session.initialize
	if initialize != nil {
		id := l.ownID()
		l.ask(id, Replace(initialize, id, "id"))
	}
	l.mutex.Unlock()
	if initialize != nil {
		refusal, ok := l.awaitReply(l.options.StartDeadline)
		if !ok {
			return fmt.Errorf("the restarted server did not answer initialize within %s", l.options.StartDeadline)
		}
		if refusal != nil {
			return fmt.Errorf("the restarted server refused initialize: %.200q", TextAt(refusal, "message"))
		}
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if isDone(l.over) {
		return nil
	}
	if initialize != nil {
		if l.session.initialized != nil {
			l.own = append(l.own, l.session.initialized)
		}
		for _, setting := range l.session.settings {
			l.own = append(l.own, Replace(setting.request, l.ownID(), "id"))
		}
	}
	l.ready, l.restarting = true, false
	l.changed.Broadcast()
	return nil
}

// watch checks on the server whenever it is idle, and returns an error when a check goes unanswered.
func (l *life) watch() error {
	for l.options.CheckInterval > 0 && !await(l.over, l.options.CheckInterval) {
		if deadline, sent := l.checkIfIdle(); sent {
			if _, ok := l.awaitReply(deadline); !ok {
				return fmt.Errorf("the server did not answer a health check within %s", deadline)
			}
		}
	}
	return nil
}

// checkIfIdle sends a health check, unless the server has work: one that runs a call at a time could not answer.
func (l *life) checkIfIdle() (deadline time.Duration, sent bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, request := range l.flight {
		if !isListen(request.method) {
			return 0, false
		}
	}
	id := l.ownID()
	check := l.session.check(id)
	if check == nil {
		return 0, false
	}
	l.ask(id, check)
	if l.firstHeard.IsZero() {
		return l.options.StartDeadline, true
	}
	return l.options.CheckDeadline, true
}

// ask sends a request of the supervisor's own. The mutex is held.
func (l *life) ask(id, request []byte) {
	l.awaited, l.own = IDKey(id), append(l.own, request)
	l.changed.Broadcast()
}

// awaitReply waits for the answer to ask, and returns its error if it has one.
func (l *life) awaitReply(deadline time.Duration) (refusal []byte, ok bool) {
	for step := 0; step < deadlineSteps; {
		select {
		case refusal = <-l.reply:
			return refusal, true
		case <-l.over:
			return nil, false
		case <-time.After(deadline / deadlineSteps):
			if !l.delivering.Load() {
				step++
			}
		}
	}
	return nil, false
}
