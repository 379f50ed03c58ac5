// Package remote is the client's side of streamable HTTP, in both generations, and of the older HTTP+SSE.
//
// It injects no handshake of its own. Every request gets exactly one answer, unless the client
// withdraws it with notifications/cancelled, after which the protocol wants none.
package remote

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/mirror"
)

const (
	// closeTime bounds Close, since some clients kill a server half a second after they ask it to stop.
	closeTime = 200 * time.Millisecond
	// patience bounds what has no caller to give up on it: a reconnection, or a notification.
	patience = 30 * time.Second
)

// Options say which server to reach, and how.
type Options struct {
	URL string
	// Headers go with every request, and never to another origin.
	Headers map[string]string
	// SSE chooses the older HTTP+SSE transport.
	SSE bool
	// Login, if set, gives the requests a bearer token.
	Login Login
	// Log, if set, is told what no answer can carry. Several goroutines may call it at once.
	Log func(format string, args ...any)
}

// transport is the connection to one server, through as many sessions as it takes.
type transport struct {
	url     *url.URL
	headers http.Header
	sse     bool
	log     func(format string, args ...any)
	client  *http.Client
	secrets []string
	login   Login
	tools   mirror.Tools

	ctx     context.Context
	cancel  context.CancelFunc
	closing sync.Once
	frames  chan []byte

	mu sync.Mutex
	// pending holds the unanswered requests, by the key of their id.
	pending map[string]*exchange
	// handshake and notices close once the latest step of the handshake, and the latest notification, are through.
	handshake, notices <-chan struct{}
	// initialize and initialized are the client's own frames, kept for a new session.
	initialize, initialized []byte
	session                 *session
	attempt                 *attempt
	// modern is the revision that the latest request named, which notifications do not repeat.
	modern string
}

// Dial checks the options and returns the transport. It connects when the first frame is written,
// so a server that is down shows in the answers.
func Dial(options Options) (mcp.Transport, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, diag.New("the server's URL is not valid", "Write it as https://HOST/PATH, or with http://.")
	}
	headers := http.Header{"User-Agent": {"mcpform"}}
	for name, value := range options.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			// The name is not shown, since the usual mistake is to put the value in it.
			return nil, diag.New("a header's name is not valid", "Use letters, digits and hyphens, with no colon or space.")
		}
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(value) {
			return nil, diag.New("the value of the header "+name+" is not valid", "Remove its line ends and control characters.")
		}
		headers.Set(name, value)
	}
	through := make(chan struct{})
	close(through)
	t := &transport{
		url: address, headers: headers, sse: options.SSE, log: options.Log, login: options.Login,
		secrets:   secretsOf(address, options.Headers),
		frames:    make(chan []byte, 8),
		pending:   map[string]*exchange{},
		handshake: through, notices: through,
	}
	if t.log == nil {
		t.log = func(string, ...any) {}
	}
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConns, pool.MaxIdleConnsPerHost = 256, 256 // Behind a listener, many clients share the transport.
	t.client = &http.Client{Transport: pool, CheckRedirect: checkRedirect}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t, nil
}

// Read returns the server's next frame, or an answer given on its behalf. Only Close ends it.
func (t *transport) Read() ([]byte, error) {
	select {
	case frame := <-t.frames:
		return frame, nil
	case <-t.ctx.Done():
		return nil, io.EOF
	}
}

// emit hands a frame to Read.
func (t *transport) emit(frame []byte) {
	if t.login != nil {
		frame = t.login.Mask(frame)
	}
	select {
	case t.frames <- frame:
	case <-t.ctx.Done():
	}
}

// Write sends a frame in the background, after those that must come before it.
func (t *transport) Write(frame []byte) error {
	if t.ctx.Err() != nil {
		return net.ErrClosed
	}
	x := t.newExchange(frame)
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range x.open {
		if t.pending[key] != nil {
			go t.fail(x, failure(mcp.CodeInvalidRequest, "a request with this id is still under way"))
			return nil
		}
	}
	for key := range x.open {
		t.pending[key] = x
	}
	var after []<-chan struct{}
	switch {
	case x.Method == methodInitialize:
		t.handshake, t.modern = x.through, ""
	case x.Method == methodInitialized:
		after = append(after, t.handshake)
		t.handshake, t.notices = x.through, x.through
	case x.IsResponse(): // The handshake may itself be waiting for this.
	case x.asks:
		after = append(after, t.handshake)
		t.modern = x.modern
	default:
		after = append(after, t.handshake, t.notices)
		t.notices, x.modern = x.through, t.modern
		if x.Method == methodCancelled {
			x.cancels = t.withdraw(mcp.Field(x.Params, "requestId"))
		}
	}
	go t.run(x, after)
	return nil
}

// Close lets the last notifications out, ends every stream, and tells the server that the session is over.
func (t *transport) Close() error {
	t.closing.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTime)
		defer cancel()
		t.mu.Lock()
		notices := t.notices
		t.mu.Unlock()
		select {
		case <-notices:
		case <-time.After(closeTime / 4):
		}
		t.cancel()
		t.mu.Lock()
		s := t.session
		t.mu.Unlock()
		t.end(ctx, s)
		t.client.CloseIdleConnections()
		if t.login != nil {
			t.login.Settle()
		}
	})
	return nil
}
