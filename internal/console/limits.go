package console

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpform/mcpform/engine/diag"
)

// allowance is how often one client may do something: so many times at once, and then once in a while.
type allowance struct {
	what  string
	burst int
	every time.Duration
}

var (
	reading  = allowance{"requests", 5000, time.Millisecond}
	writing  = allowance{"changes", 500, 20 * time.Millisecond}
	logging  = allowance{"logins", 200, 100 * time.Millisecond}
	knocking = allowance{"requests without a login", 500, 20 * time.Millisecond}
	guessing = allowance{"wrong tokens", 10, 6 * time.Second}
)

type limitKey struct{ client, what string }

// limits holds what each client has left.
type limits struct {
	mu      sync.Mutex
	buckets map[limitKey]*rate.Limiter
	swept   time.Time
}

func (l *limits) spend(client string, a allowance) *ErrorReply {
	return l.attempt(client, a, func() bool { return true })
}

// attempt calls f if the client has an allowance left, and charges it if f says so.
func (l *limits) attempt(client string, a allowance, f func() (charge bool)) *ErrorReply {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets = map[limitKey]*rate.Limiter{}
	}
	if time.Since(l.swept) > time.Minute {
		l.swept = time.Now()
		maps.DeleteFunc(l.buckets, func(_ limitKey, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
	}
	key := limitKey{client, a.what}
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Every(a.every), a.burst)
	}
	if l.buckets[key].Tokens() < 1 {
		return fail(codeRateLimit, diag.New("there have been too many "+a.what, fmt.Sprintf("The limit is %d at once, and then one in %v. Wait a few seconds, and try again.", a.burst, a.every)))
	}
	if f() {
		l.buckets[key].Allow()
	}
	return nil
}
