package replay

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// Client is the client's side of a recording.
type Client struct {
	loader
	// Calls is what a replay asks for, in the order of first use.
	Calls []Call
}

// NewClient reads a recording, which has to stay open while the client is used.
func NewClient(source Source) (c *Client, err error) {
	c = &Client{}
	places := map[Call]int{}
	c.script, err = readScript(source, traffic.ToClient, func(m *message) {
		// A server may carry out a call that has no id.
		if !m.fromClient || !m.IsRequest() && m.Method != "tools/call" {
			return
		}
		call := Call{Method: m.Method}
		if m.Method == "tools/call" {
			call.Tool = m.subject()
		}
		if _, known := places[call]; !known {
			places[call], c.Calls = len(c.Calls), append(c.Calls, call)
		}
		c.Calls[places[call]].Count++
	})
	return c, err
}

// A Call counts the requests of one method, and for tools/call of one tool.
type Call struct {
	Method string `json:"method"`
	Tool   string `json:"tool,omitempty"`
	Count  int    `json:"count"`
}

// Frames returns what the client has sent, or else what the server has. If one cannot be read, Replay fails at once.
func (c *Client) Frames(fromClient bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for n, l := range c.lines {
			if l.fromClient == fromClient && !yield(c.alone(int32(n)).frame) {
				return
			}
		}
	}
}

// Options says how a replay goes.
type Options struct {
	Dial mcp.Dial
	// Timeout is how long a request waits while no answer at all arrives.
	Timeout time.Duration
	Ignore  []Pattern
	// Reveal puts secrets in place of their names in a frame for the server, and Conceal does the reverse in one from it.
	Reveal, Conceal func(frame []byte) []byte
	// Sending is told of each request as it goes. It may be nil.
	Sending func(method, subject string)
}

// A Report is what a replay found.
type Report struct {
	// Compared counts the recorded answers, and Same those that came again.
	Compared    int          `json:"compared"`
	Same        int          `json:"same"`
	Differences []Difference `json:"differences"`
}

// A Difference is a request that went another way than in the recording. It has changes, or else a problem.
type Difference struct {
	// Sequence is the request's in the recording, and 0 for one that is not there.
	Sequence int64    `json:"sequence"`
	Method   string   `json:"method"`
	Subject  string   `json:"subject,omitempty"`
	Problem  string   `json:"problem,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
}

// run is what the connections of one replay share.
type run struct {
	Options
	Report
	*loader
	handles handles
	// reached says that the server has answered something.
	reached bool
}

func (r *run) differs(request *message, problem string, changes []Change) {
	r.Differences = append(r.Differences, Difference{request.sequence, request.Method, request.subject(), problem, changes})
}

// Replay plays the connections one after another. A server that cannot be reached at all is an error.
func (c *Client) Replay(ctx context.Context, o Options) (*Report, error) {
	r := &run{Options: o, Report: Report{Differences: []Difference{}}, handles: handles{}, loader: &c.loader}
	if c.err != nil {
		return nil, c.err
	}
	for _, lines := range c.connections {
		if err := r.play(ctx, lines); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(r.Differences, func(a, b Difference) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return &r.Report, nil
}
