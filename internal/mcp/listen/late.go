package listen

import (
	"maps"
	"time"
)

// How long a server may still send notifications about a request. One that was cancelled may well run on.
const (
	lingerAnswered  = 5 * time.Second
	lingerCancelled = 10 * time.Minute
)

// asker is what is known of the client behind a modern request.
type asker struct {
	// connection is the address that it came from, or "" once that says nothing.
	connection string
	// logs says that it asked for log messages.
	logs bool
}

// mayGet reports whether a notification can be about a request of this client.
func (a asker) mayGet(method string) bool { return a.logs || method != "notifications/message" }

// settleShared settles a call of the shared server's, and remembers it for as long as notifications may follow.
func (l *link) settleShared(c *call, cancelled bool) bool {
	if c == nil || l.find(c.key) != c {
		return false
	}
	// It is noted first, so that there is no moment in which it is neither open nor remembered.
	if who, stay := c.asker, lingerAnswered; c.method != methodListen {
		if cancelled {
			who.connection, stay = "", lingerCancelled
		}
		now := time.Now()
		l.mu.Lock()
		if l.lingering == nil {
			l.lingering = map[asker]time.Time{}
		} else if len(l.lingering)%maxCalls == 0 {
			l.forget(now)
		}
		l.lingering[who] = now.Add(stay)
		l.mu.Unlock()
	}
	return l.settle(c)
}

func (l *link) forget(now time.Time) {
	maps.DeleteFunc(l.lingering, func(_ asker, until time.Time) bool { return now.After(until) })
}

// onlyOneFor returns the open call that a notification with no id is about, or nil if it could be another client's.
func (l *link) onlyOneFor(method string) *call {
	c, count := l.newest(func(c *call) bool { return c.method != methodListen && c.mayGet(method) })
	if count != 1 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(time.Now())
	for earlier := range l.lingering {
		if earlier.connection != c.connection && earlier.mayGet(method) {
			return nil
		}
	}
	return c
}
