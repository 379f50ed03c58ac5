package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
)

// On a connection the proxy greets, the command gives one order, and the proxy replies: once, or to a watcher again and again.
// Each is a line of JSON.
const formatVersion = 1

const (
	// lastWords is how long a proxy that ends waits for its watchers.
	lastWords = 200 * time.Millisecond
	maxOrder  = 2 * mcp.MaxFrame
)

type action string

const (
	list      action = "list"
	watch     action = "watch"
	forward   action = "forward"
	modify    action = "modify"
	drop      action = "drop"
	intercept action = "intercept"
)

type order struct {
	Action action   `json:"action"`
	IDs    []string `json:"ids,omitempty"`
	All    bool     `json:"all,omitempty"`
	Frame  []byte   `json:"frame,omitempty"`
	Rule   *Rule    `json:"rule,omitempty"`
}

type reply struct {
	FormatVersion int `json:"format_version"`
	Update
	// IDs are the messages whose hold the order ended.
	IDs    []string `json:"ids,omitempty"`
	Error  string   `json:"error,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

// Open makes a hub that commands can find. Of the description it fills in the id and the process.
// secrets holds the values to mask, by their names.
func (f Folder) Open(info Proxy, secrets map[string]string) (*Hub, error) {
	id, listener, err := f.listen()
	if err != nil {
		return nil, err
	}
	info.ID, info.PID = id, os.Getpid()
	h := newHub(info, secrets)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				serving.Go(func() { h.serve(ctx, conn) })
			} else if errors.Is(err, net.ErrClosed) {
				return
			} else {
				time.Sleep(lastWords) // There may be file descriptors again by then.
			}
		}
	})
	go f.sweep()
	h.stop = sync.OnceFunc(func() {
		_, _ = os.Remove(f.path(id)), listener.Close()
		cancel()
		serving.Wait()
	})
	return h, nil
}

// Close ends the channel.
func (h *Hub) Close() { h.stop() }

func (h *Hub) serve(ctx context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(lastWords)) })()
	encoder := json.NewEncoder(conn)
	encoder.SetEscapeHTML(false)
	send := func(r reply) error {
		r.FormatVersion = formatVersion
		return encoder.Encode(r)
	}
	describe := func() Proxy {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.describe()
	}
	var o order
	if send(reply{Update: Update{Proxy: describe()}}) != nil || json.NewDecoder(io.LimitReader(conn, maxOrder)).Decode(&o) != nil {
		return
	}
	var r reply
	var faults diag.List
	switch o.Action {
	case watch:
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			leave()
		}()
		h.watch(ctx, func(u Update) error { return send(reply{Update: u}) })
		return
	case list:
		items, err := h.list(o.IDs)
		faults.Add(err)
		r.Messages = h.show(items, math.MaxInt)
	case forward, modify, drop, intercept:
		ids, err := h.settle(o)
		faults.Add(err)
		r.IDs = ids
	default:
		r.Error = "the proxy does not know this order"
	}
	if r.Proxy = describe(); len(faults) > 0 {
		r.Error, r.Detail = faults[0].Summary, faults[0].Detail
	}
	_ = send(r) // The command says so if it has no reply.
}
