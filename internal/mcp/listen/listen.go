// Package listen is the server's side of streamable HTTP, in both generations, and of the older HTTP+SSE.
//
// A legacy session, or a stream of HTTP+SSE, has a server of its own, and its frames pass as they are.
// Modern requests have no session, so they share one server, under ids that the listener gives them.
package listen

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/mirror"
)

// The defaults of Options.
const (
	DefaultMaxServers = 64
	DefaultIdle       = 30 * time.Minute
)

// displaceable is how long a server has to be idle before a new client may take its place.
const displaceable = time.Minute

var (
	errStopping = errors.New("the proxy is stopping")
	errIdle     = errors.New("the session was idle for too long")
	errLeft     = errors.New("the client ended the session")
	errBusy     = errors.New("the proxy is full")
)

// Options say how servers are reached, and how many.
type Options struct {
	// Dial starts a server for a client of streamable HTTP, or of HTTP+SSE.
	Dial       func(sse bool) (mcp.Transport, error)
	MaxServers int
	// Idle is how long a server stays while no request or stream is open.
	Idle time.Duration
	// Failed, if set, is told why a server did not start or has ended, and returns what its clients may know of that.
	Failed func(error) error
}

// Handler serves streamable HTTP at /mcp, and HTTP+SSE at /sse. It checks no credentials.
type Handler struct {
	options Options
	tools   mirror.Tools
	// places has an element for each server, from before its start until it is gone.
	places  chan struct{}
	running sync.WaitGroup
	// sharing is held while the shared server is looked for or started.
	sharing sync.Mutex
	shared  string

	mu       sync.Mutex
	links    map[string]*link
	stopping bool
}

// New returns a handler, which starts no server before a client asks.
func New(options Options) *Handler {
	options.MaxServers, options.Idle = cmp.Or(options.MaxServers, DefaultMaxServers), cmp.Or(options.Idle, DefaultIdle)
	if options.Failed == nil {
		options.Failed = func(err error) error { return err }
	}
	return &Handler{options: options, places: make(chan struct{}, options.MaxServers), links: map[string]*link{}}
}

// Serve answers on a listener, behind a guard, until ctx ends. It returns when every server is gone.
func (h *Handler) Serve(ctx context.Context, listener net.Listener, guard func(http.Handler) http.Handler) error {
	server := &http.Server{
		Handler: guard(h), ReadHeaderTimeout: patience, ReadTimeout: 4 * patience, IdleTimeout: 4 * patience,
		ErrorLog: log.New(io.Discard, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	var closing sync.WaitGroup
	closing.Go(h.Close)
	// Open requests have a moment to take their errors.
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	_ = server.Close()
	closing.Wait()
	return err
}

// Close answers the open requests with errors, and returns when every server is gone.
func (h *Handler) Close() {
	h.mu.Lock()
	h.stopping = true
	links := slices.Collect(maps.Values(h.links))
	h.mu.Unlock()
	for _, l := range links {
		l.end(errStopping)
	}
	h.running.Wait()
}

// open starts a server. The caller releases the link.
func (h *Handler) open(kind kind) (*link, error) {
	if err := h.reserve(); err != nil {
		return nil, err
	}
	server, err := h.options.Dial(kind == sseSession)
	if err != nil {
		h.vacate()
		return nil, h.options.Failed(err)
	}
	l := &link{handler: h, id: rand.Text(), kind: kind, server: server, calls: map[string]*call{}, unasked: newStream(), users: 1}
	h.mu.Lock()
	l.expiry = time.AfterFunc(h.options.Idle, func() { h.expire(l, h.options.Idle) })
	h.links[l.id] = l
	stopping := h.stopping
	h.mu.Unlock()
	if stopping {
		l.end(errStopping)
		return nil, errStopping
	}
	go l.pump()
	return l, nil
}

// reserve takes a place for a server. Many clients leave without a word, so the one that is idle longest may have to make room.
func (h *Handler) reserve() error {
	h.mu.Lock()
	if h.stopping {
		h.mu.Unlock()
		return errStopping
	}
	h.running.Add(1)
	var oldest *link
	for _, l := range h.links {
		if l.users == 0 && (oldest == nil || l.used.Before(oldest.used)) {
			oldest = l
		}
	}
	full := len(h.links) >= h.options.MaxServers
	h.mu.Unlock()
	if !full || oldest != nil && h.expire(oldest, displaceable) {
		select {
		case h.places <- struct{}{}: // It may have to wait for a server that is on its way out.
			return nil
		case <-time.After(patience / 4):
		}
	}
	h.running.Done()
	return fmt.Errorf("%w: it has %d servers running, which is its --max-servers", errBusy, h.options.MaxServers)
}

func (h *Handler) vacate() {
	<-h.places
	h.running.Done()
}

// acquire returns a live link, which does not expire until it is released, or else nil.
func (h *Handler) acquire(id string, kind kind) *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.links[id]
	if l == nil || l.kind != kind {
		return nil
	}
	l.users++
	return l
}

func (h *Handler) release(l *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.users--; l.users == 0 && h.links[l.id] == l {
		l.used = time.Now()
		l.expiry.Reset(h.options.Idle)
	}
}

// expire ends a link if it has been idle for some time, and reports whether it has.
func (h *Handler) expire(l *link, after time.Duration) bool {
	h.mu.Lock()
	idle := l.users == 0 && time.Since(l.used) >= after
	if idle {
		delete(h.links, l.id)
	}
	h.mu.Unlock()
	if idle {
		l.end(errIdle)
	}
	return idle
}
