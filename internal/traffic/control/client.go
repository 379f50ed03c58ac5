package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// A proxy that does not greet in time gets no order, which it would carry out whenever it wakes.
	greetingTime = 3 * time.Second
	replyTime    = time.Minute
	// lookingTime is how often the folder is looked at for new proxies, and a proxy for held messages.
	lookingTime = 100 * time.Millisecond
)

// Client steers the running proxies.
type Client struct {
	Folder Folder
	// Only, if it is not empty, has the ids of the proxies to deal with, or the names of their servers.
	Only []string
	// Skipped is told, one call at a time, of a proxy that is left out since it cannot be talked to. It may be nil.
	Skipped func(error)
}

// call is a connection to a proxy that has greeted.
type call struct {
	net.Conn
	decoder *json.Decoder
	proxy   Proxy
}

func (c Client) call(id string) (*call, error) {
	conn, err := c.Folder.dial(id)
	if err != nil {
		return nil, err
	}
	line := &call{Conn: conn, decoder: json.NewDecoder(conn), proxy: Proxy{ID: id}}
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	greeting, err := line.receive()
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	line.proxy = greeting.Proxy
	return line, nil
}

func (c *call) receive() (r reply, err error) {
	switch err = c.decoder.Decode(&r); {
	case r.FormatVersion > formatVersion:
		return r, diag.New(fmt.Sprintf("proxy %s is of a newer mcpform", c.proxy.ID), "Upgrade this one.")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return r, diag.New(fmt.Sprintf("proxy %s does not answer", c.proxy.ID), "Its process may be stopped.")
	case err != nil:
		return r, errGone
	case r.Error != "":
		return r, diag.New(r.Error, r.Detail)
	}
	return r, nil
}

func (c *call) give(o order) (reply, error) {
	_ = c.SetDeadline(time.Now().Add(replyTime))
	_ = json.NewEncoder(c).Encode(o) // A failure shows in the reply.
	return c.receive()
}

func (p Proxy) is(name string) bool { return name == p.ID || name == p.Server }

func (c Client) wants(p Proxy) bool { return len(c.Only) == 0 || slices.ContainsFunc(c.Only, p.is) }

// each gives an order to all the wanted proxies at once. Without an action, their greetings are the replies.
func (c Client) each(o order) (replies []reply) {
	var all sync.WaitGroup
	var mu sync.Mutex
	for _, id := range c.Folder.ids() {
		all.Go(func() {
			var r reply
			line, err := c.call(id)
			if err == nil {
				defer func() { _ = line.Close() }()
				if r.Proxy = line.proxy; !c.wants(r.Proxy) || o.Action != "" && r.Proxy.WatchOnly {
					return
				}
				if o.Action != "" {
					r, err = line.give(o)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				replies = append(replies, r)
			} else if !errors.Is(err, errGone) && c.Skipped != nil {
				c.Skipped(err)
			}
		})
	}
	all.Wait()
	slices.SortFunc(replies, func(a, b reply) int {
		return cmp.Or(cmp.Compare(a.Proxy.Server, b.Proxy.Server), cmp.Compare(a.Proxy.ID, b.Proxy.ID))
	})
	return replies
}

// about gives an order to the proxy that has a message.
func (c Client) about(id string, o order) (r reply, err error) {
	proxy := strings.TrimRight(id, "0123456789")
	if !slices.Contains(c.Folder.ids(), proxy) {
		return r, notHeld(id)
	}
	line, err := c.call(proxy)
	if errors.Is(err, errGone) {
		return r, notHeld(id)
	} else if err != nil {
		return r, err
	}
	defer func() { _ = line.Close() }()
	o.IDs = []string{id}
	return line.give(o)
}

// Proxies lists those that are running.
func (c Client) Proxies() []Proxy {
	proxies := []Proxy{}
	for _, r := range c.each(order{}) {
		proxies = append(proxies, r.Proxy)
	}
	return proxies
}

// Held lists the held messages, the oldest first.
func (c Client) Held() []Message {
	messages := []Message{}
	for _, r := range c.each(order{Action: list}) {
		messages = append(messages, r.Messages...)
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return a.Time.Compare(b.Time) })
	return messages
}

// Await is Held, but waits until there is a message or ctx ends.
func (c Client) Await(ctx context.Context) []Message {
	for {
		if messages := c.Held(); len(messages) > 0 || !pause(ctx) {
			return messages
		}
		c.Skipped = nil
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(lookingTime):
		return true
	}
}

// Message returns a held message.
func (c Client) Message(id string) (Message, error) {
	r, err := c.about(id, order{Action: list})
	if err != nil || len(r.Messages) != 1 {
		return Message{}, cmp.Or(err, notHeld(id))
	}
	return r.Messages[0], nil
}

// Forward lets a held message go on as it is.
func (c Client) Forward(id string) error {
	_, err := c.about(id, order{Action: forward})
	return err
}

// Drop ends a held message. Whoever waits for an answer gets an error.
func (c Client) Drop(id string) error {
	_, err := c.about(id, order{Action: drop})
	return err
}

// Modify sends an edit in the place of a held message. If the edit is refused, the message stays held.
func (c Client) Modify(id string, edit []byte) error {
	if len(edit) > mcp.MaxFrame {
		return fmt.Errorf("the edit is refused: it is larger than %d MiB", mcp.MaxFrame>>20)
	}
	_, err := c.about(id, order{Action: modify, Frame: edit})
	return err
}

// ForwardAll forwards all that is held, in order, and returns the ids.
func (c Client) ForwardAll() (ids []string) {
	for _, r := range c.each(order{Action: forward, All: true}) {
		ids = append(ids, r.IDs...)
	}
	return ids
}

// Intercept gives the proxies a rule, or with nil switches them to passthrough. What the rule would not hold is forwarded, in order.
func (c Client) Intercept(rule *Rule) (proxies []Proxy, forwarded []string, err error) {
	for _, r := range c.each(order{Action: intercept, Rule: rule}) {
		proxies, forwarded = append(proxies, r.Proxy), append(forwarded, r.IDs...)
	}
	const advice = "Start one with mcpform proxy. The launcher of a server with record = true can only be watched."
	for _, name := range c.Only {
		if !slices.ContainsFunc(proxies, func(p Proxy) bool { return p.is(name) }) {
			return proxies, forwarded, diag.New(fmt.Sprintf("no proxy %q is running", name), advice)
		}
	}
	if len(proxies) == 0 {
		err = diag.New("no proxy is running", advice)
	}
	return proxies, forwarded, err
}

// Watch follows the proxies as they come and go. The channel is closed after ctx has ended.
func (c Client) Watch(ctx context.Context) <-chan Update {
	updates := make(chan Update)
	go func() {
		var following sync.Map
		var all sync.WaitGroup
		for ok := true; ok; ok = pause(ctx) {
			for _, id := range c.Folder.ids() {
				if _, known := following.LoadOrStore(id, true); !known {
					all.Go(func() {
						defer following.Delete(id)
						c.follow(ctx, id, updates)
					})
				}
			}
		}
		all.Wait()
		close(updates)
	}()
	return updates
}

func (c Client) follow(ctx context.Context, id string, updates chan<- Update) {
	line, err := c.call(id)
	if err != nil {
		return // It is tried again while its socket is there.
	}
	defer func() { _ = line.Close() }()
	defer context.AfterFunc(ctx, func() { _ = line.Close() })()
	_ = line.SetDeadline(time.Time{})
	if !c.wants(line.proxy) {
		_, _ = line.receive() // This returns when the proxy ends.
		return
	}
	_ = json.NewEncoder(line).Encode(order{Action: watch})
	for err == nil {
		var r reply
		if r, err = line.receive(); err != nil {
			r.Update = Update{Proxy: line.proxy, Ended: true}
		}
		select {
		case updates <- r.Update:
		case <-ctx.Done():
			return
		}
	}
}
