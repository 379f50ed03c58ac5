package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// The newest revision of each generation of the protocol.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

const (
	discover   = "server/discover"
	initialize = "initialize"

	// patience is how long discover goes alone, before initialize follows it.
	patience = 300 * time.Millisecond
	// overtaking is how far discover's answer may be behind initialize's, from a server that works on both at once.
	overtaking = 50 * time.Millisecond
)

// Connect starts a server or connects to it, and finds out what it speaks. version is mcpform's own.
// ctx covers only the opening. After an error nothing is left running; otherwise the caller closes the client.
//
// It sends server/discover. Silence cannot tell a server that ignores it from one that is still being downloaded,
// so initialize soon follows on the same connection, and whichever is answered decides: neither server waits for
// a timeout. A server that discover has ended or used up is dialled again, and gets initialize alone. So does one
// that is silent for half of ctx's time, beside the first attempt, which may yet win.
func Connect(ctx context.Context, dial mcp.Dial, version string) (*Client, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		client *Client
		err    error
	}
	outcomes, running, second := make(chan outcome), 0, false
	start := func(opening func(*Client, context.Context) error) {
		running++
		go func() {
			client, err := attempt(ctx, dial, version, opening)
			outcomes <- outcome{client, err}
		}()
	}
	var halfway <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		halfway = time.After(time.Until(deadline) / 2)
	}
	var best outcome
	for start((*Client).negotiate); running > 0; {
		again := false
		select {
		case <-halfway:
			again = true
		case o := <-outcomes:
			running--
			if spoilt, ok := errors.AsType[spoiltError](o.err); ok {
				again, o.err = true, spoilt.error
			}
			if best.client == nil {
				best = o
			} else if o.client != nil {
				_ = o.client.Close()
			}
			if best.client != nil {
				cancel()
			}
		}
		if again && !second && ctx.Err() == nil {
			second = true
			start((*Client).shakeHands)
		}
	}
	return best.client, best.err
}

// spoiltError is a failure that discover may have caused.
type spoiltError struct{ error }

// attempt dials once.
func attempt(ctx context.Context, dial mcp.Dial, version string, opening func(*Client, context.Context) error) (*Client, error) {
	began := time.Now()
	conn, err := open(ctx, dial)
	if err != nil {
		return nil, err
	}
	c := &Client{conn: conn, self: map[string]string{"name": "mcpform", "version": version}}
	if err := opening(c, ctx); err != nil {
		_ = conn.close()
		return nil, err
	}
	c.Startup = time.Since(began)
	return c, nil
}

// negotiate opens with discover, and falls back on the same connection.
func (c *Client) negotiate(ctx context.Context) error {
	discovered, timer := c.conn.ask(discover, map[string]any{"_meta": c.meta()}).answer, time.After(patience)
	var initialized chan answer
	var legacy *answer
	for discovered != nil || legacy == nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case a := <-discovered:
			if settled, err := c.discovered(a); settled {
				return err
			}
			discovered = nil
		case a := <-initialized:
			if legacy, timer = &a, time.After(overtaking); a.err != nil {
				timer = time.After(linger) // A modern server refuses initialize, so its other answer is worth waiting for.
			}
		case <-timer:
			if legacy != nil {
				discovered = nil
			}
		}
		if initialized == nil {
			initialized = c.conn.ask(initialize, c.greeting()).answer
		}
	}
	switch {
	case legacy.err == nil:
		return c.initialized(legacy.result)
	case Code(legacy.err) == mcp.CodeNeedsLogin:
		return legacy.err
	}
	return spoiltError{legacy.err}
}

// discovered takes the answer to discover, and reports whether it leaves no reason to try initialize.
func (c *Client) discovered(a answer) (settled bool, err error) {
	offered := mcp.Field(a.result, "supportedVersions")
	if e, ok := errors.AsType[*Error](a.err); ok && e.Code == mcp.CodeNeedsLogin {
		return true, e
	} else if ok && e.Code == mcp.CodeBadVersion {
		offered = mcp.Field(e.Data, "supported")
	}
	var revisions []string
	_ = json.Unmarshal(offered, &revisions) // What is no list offers nothing.
	switch {
	case a.err == nil && slices.Contains(revisions, Modern):
		c.modern = true
		c.describe(Modern, a.result, mcp.Field(a.result, "_meta", mcp.MetaPrefix+"serverInfo"))
		return true, nil
	case len(revisions) > 0 && slices.Min(revisions) > Modern:
		return true, fmt.Errorf("the server speaks only revision %s of the protocol, and this mcpform knows none after %s", strings.Join(revisions, ", "), Modern)
	}
	return false, nil
}

// shakeHands opens as if there were no discover.
func (c *Client) shakeHands(ctx context.Context) error {
	result, err := c.conn.call(ctx, initialize, c.greeting())
	if err != nil {
		return err
	}
	return c.initialized(result)
}

// initialized takes the result of initialize.
func (c *Client) initialized(result json.RawMessage) error {
	revision := mcp.TextAt(result, "protocolVersion")
	if revision == "" {
		return errors.New("the server's answer to initialize names no revision of the protocol")
	}
	c.describe(revision, result, mcp.Field(result, "serverInfo"))
	c.conn.notify("notifications/initialized", nil)
	return nil
}

func (c *Client) describe(revision string, result, server json.RawMessage) {
	c.Info = Info{
		Protocol: revision, Name: mcp.TextAt(server, "name"), Version: mcp.TextAt(server, "version"),
		Instructions: mcp.TextAt(result, "instructions"), Capabilities: mcp.Field(result, "capabilities"),
	}
}

// greeting returns the parameters of initialize. It declares no capability, since lists may depend on them.
func (c *Client) greeting() map[string]any {
	return map[string]any{"protocolVersion": Legacy, "capabilities": struct{}{}, "clientInfo": c.self}
}

// meta returns what every modern request carries.
func (c *Client) meta() map[string]any {
	return map[string]any{mcp.MetaPrefix + "protocolVersion": Modern, mcp.MetaPrefix + "clientCapabilities": struct{}{}, mcp.MetaPrefix + "clientInfo": c.self}
}
