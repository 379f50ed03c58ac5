package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

const (
	// maxHeld is how many calls wait for their check before Write does.
	maxHeld = 256
	// maxPages is the length of a list that is taken to have no end.
	maxPages = 10000
)

// Pins judges what a server says. It is used from many goroutines.
type Pins interface {
	// Tool says what is wrong with a tool's definition, as in "is not pinned", or returns "".
	Tool(definition []byte) string
	// Instructions reports whether they may reach the client.
	Instructions(text string) bool
}

type pinTools struct {
	gate
	pins Pins
	// prefix begins the ids of the wrapper's own requests. It is random, so that no client's can collide.
	prefix string
	room   chan struct{}

	mutex  sync.Mutex
	serial int
	// asked holds the wrapper's open requests, and held the calls that wait for them, by id.
	asked map[string]chan Message
	held  map[string]context.CancelFunc
	// last is closed once the latest call has gone on or been refused.
	last <-chan struct{}
}

// PinTools hides the tools that differ from their pins, refuses calls of them, and blanks instructions that differ.
//
// A server need not announce a change, and may have been restarted, so each call waits for a list of its own.
// Calls keep their order. Other messages overtake them, since the server may need one before it answers.
func PinTools(server Transport, pins Pins) Transport {
	p := &pinTools{
		gate: gate{newInbox(), server}, pins: pins, prefix: fmt.Sprintf("mcpform-%016x-", rand.Uint64()), room: make(chan struct{}, maxHeld),
		asked: map[string]chan Message{}, held: map[string]context.CancelFunc{}, last: start(func() {}),
	}
	go p.pump(server, p.hide)
	return p
}

func (p *pinTools) Write(frame []byte) error {
	calls := false
	sift(frame, func(part []byte) []byte {
		screen(part, func(json.RawMessage) string { calls = true; return "" }, nil)
		return part
	})
	if calls {
		p.hold(frame)
		return nil
	}
	m, _ := Peek(frame)
	if key, ok := m.Cancels(); ok && p.withdraw(key) {
		return nil
	}
	return p.admit(frame, nil, nil)
}

// hold sends a frame with calls on once they have been checked.
func (p *pinTools) hold(frame []byte) {
	p.room <- struct{}{}
	ctx, cancel := context.WithCancel(context.Background())
	m, _ := Peek(frame)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if m.ID != nil {
		p.held[IDKey(m.ID)] = cancel
	}
	before := p.last
	p.last = start(func() {
		defer func() { cancel(); <-p.room }()
		judge := p.check(ctx, m.Params)
		<-before
		p.mutex.Lock()
		delete(p.held, IDKey(m.ID))
		p.mutex.Unlock()
		if ctx.Err() == nil {
			_ = p.admit(frame, judge, nil) // Read tells of a server that is gone.
		}
	})
}

// withdraw drops a call that is still held, and reports whether it was.
func (p *pinTools) withdraw(key string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	cancel := p.held[key]
	if cancel != nil {
		cancel()
	}
	return cancel != nil
}

// check lists the tools as the client that made a call would, and returns the verdict on calls of them.
func (p *pinTools) check(ctx context.Context, call []byte) verdict {
	tools, err := p.list(ctx, call)
	return func(name json.RawMessage) string {
		if err != nil {
			return fmt.Sprintf("mcpform cannot check the tool %.200q against its pin: %v", Text(name), err)
		}
		listed := tools[Text(name)]
		if len(listed) == 0 || name[0] != '"' {
			return fmt.Sprintf("the server does not list the tool %.200q, so mcpform cannot check it against its pin", Text(name))
		}
		for _, tool := range listed {
			if fault := p.pins.Tool(tool); fault != "" {
				return fmt.Sprintf("the tool %.200q %s, so mcpform refuses it; mcpform verify shows what has changed", Text(name), fault)
			}
		}
		return ""
	}
}

// list returns the definitions on all pages, by name.
func (p *pinTools) list(ctx context.Context, call []byte) (map[string][][]byte, error) {
	var always []string
	if Field(call, "_meta", MetaPrefix+"protocolVersion") != nil {
		always = []string{`"_meta":` + string(clientMeta(call))}
	}
	tools, params, size := map[string][][]byte{}, always, 0
	for range maxPages {
		m, err := p.ask(ctx, "{"+strings.Join(params, ",")+"}")
		if err != nil {
			return nil, err
		}
		page, ok := Elements(Field(m.Result, "tools"))
		if !ok {
			return nil, fmt.Errorf("it got no list of tools: %.200s", cmp.Or(TextAt(m.Error, "message"), "the answer has none"))
		}
		for _, tool := range page {
			name := TextAt(tool, "name")
			tools[name] = append(tools[name], tool)
		}
		cursor := Field(m.Result, "nextCursor")
		if cursor == nil || string(cursor) == "null" {
			return tools, nil
		} else if size += len(m.Result); size > MaxFrame {
			break
		}
		params = append([]string{`"cursor":` + string(cursor)}, always...)
	}
	return nil, errors.New("the server's list of tools has no end")
}

// ask sends a tools/list of the wrapper's own.
func (p *pinTools) ask(ctx context.Context, params string) (Message, error) {
	reply := make(chan Message, 1)
	p.mutex.Lock()
	p.serial++
	id := fmt.Sprint(p.prefix, p.serial)
	p.asked[id] = reply
	p.mutex.Unlock()
	defer func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.asked, id)
	}()
	if err := p.server.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":"tools/list","params":%s}`, id, params)); err != nil {
		return Message{}, err
	}
	select {
	case m := <-reply:
		return m, nil
	case <-ctx.Done():
		_ = p.server.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%q}}`, id))
	case <-p.ended:
	case <-p.closed:
	}
	return Message{}, ErrServerEnded
}

// hide takes what differs out of every result, whatever its id, since clients differ in which ids they take for theirs.
func (p *pinTools) hide(message []byte) []byte {
	m, ok := Peek(message)
	if !ok {
		return nil
	}
	if id := Text(m.ID); m.Method == "" && strings.HasPrefix(id, p.prefix) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if reply := p.asked[id]; reply != nil {
			delete(p.asked, id)
			reply <- m
		}
		return nil
	}
	message = rewriteAlike(message, resembles, func(tools []byte) []byte {
		if _, ok := Elements(tools); !ok {
			return []byte("[]")
		}
		return keepTools(tools, func(tool []byte) bool { return p.pins.Tool(tool) == "" })
	}, "result", "tools")
	return rewriteAlike(message, resembles, func(text []byte) []byte {
		if string(text) == "null" || text[0] == '"' && p.pins.Instructions(Text(text)) {
			return text
		}
		return []byte(`""`)
	}, "result", "instructions")
}
