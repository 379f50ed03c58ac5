package workspace

import (
	"sync"

	"github.com/mcpform/mcpform/engine/host"
)

// Pool lets the workspaces of one configuration share the providers' processes. Its zero value is ready.
type Pool struct {
	mu      sync.Mutex
	current *host.Host
	// users counts those who have a host. The pool itself is one of the current host's.
	users map[*host.Host]int
}

// take returns the shared host, or a new one if a provider has failed. A nil pool shares nothing.
func (p *Pool) take(options host.Options) *host.Host {
	if p == nil {
		return host.Start(options)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && p.current.Failed() {
		p.drop(p.current)
		p.current = nil
	}
	if p.users == nil {
		p.users = map[*host.Host]int{}
	}
	if p.current == nil {
		p.current = host.Start(options)
		p.users[p.current]++
	}
	p.users[p.current]++
	return p.current
}

func (p *Pool) release(h *host.Host) {
	if p == nil {
		h.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(h)
}

func (p *Pool) drop(h *host.Host) {
	if p.users[h]--; p.users[h] == 0 {
		delete(p.users, h)
		h.Close()
	}
}

// Close ends the providers, once the last workspace has let go of them.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.drop(p.current)
		p.current = nil
	}
}
