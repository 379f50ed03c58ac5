package config

import "github.com/mcpform/mcpform/schema"

// batchSize is how many servers are worth a call. Most configurations take one; a large
// one is rendered by the provider's process while the rest is still being evaluated.
const batchSize = 128

// renderer gets servers their launches.
type renderer struct {
	providers Providers
	waiting   []*Server
	batches   []*batch
}

type batch struct {
	servers []*Server
	done    chan struct{}
	results []*schema.Result
	err     error
}

// add takes the servers that have what their provider requires.
func (r *renderer) add(servers []*Server) {
	for _, s := range servers {
		if s.renderable {
			r.waiting = append(r.waiting, s)
		}
	}
	if len(r.waiting) >= batchSize {
		r.send()
	}
}

func (r *renderer) send() {
	b, earlier := &batch{servers: r.waiting, done: make(chan struct{})}, r.batches
	r.waiting, r.batches = nil, append(r.batches, b)
	go func() {
		defer close(b.done)
		// One call at a time, and none after a failure, which may have taken the whole timeout.
		if len(earlier) > 0 {
			previous := earlier[len(earlier)-1]
			if <-previous.done; previous.err != nil {
				b.err = previous.err
				return
			}
		}
		values := make([]*schema.Server, len(b.servers))
		for i, s := range b.servers {
			values[i] = s.values
		}
		b.results, b.err = r.providers.Render(values)
	}()
}

// finish waits for the launches, and reports the providers' problems.
func (r *renderer) finish(c *Config) {
	if len(r.waiting) > 0 {
		r.send()
	}
	for _, b := range r.batches {
		if <-b.done; b.err != nil {
			c.diags.Add(b.err)
			return
		}
		for i, result := range b.results {
			s := b.servers[i]
			for _, problem := range result.Problems {
				c.fail(s.rangeOf(problem.Attribute), problem.Summary, problem.Detail)
			}
			if len(result.Problems) == 0 {
				s.Launch = result.Launch
			}
		}
	}
}
