package console

import (
	"slices"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/workspace"
)

// Stamps show neither that a container has stopped, nor an edit of what file() reads.
// So a snapshot is renewed in the background from these ages on, and the third is too old to show of containers.
const (
	liveAge  = 5 * time.Second
	filesAge = 30 * time.Second
	staleAge = 30 * time.Second
)

// snapshot is all servers at one moment. Requests share it, and none changes it.
type snapshot struct {
	*workspace.Overview
	taken time.Time
	// rows is in the order of Servers, and seen holds the inspection that went into each.
	rows     []*ServerSummary
	seen     []*Inspection
	totals   ServerTotals
	problems []ServerProblem
}

// snapshots holds the latest snapshot.
type snapshots struct {
	mu      sync.Mutex
	current *snapshot
	// checked is when the last comparison with the files began.
	checked           time.Time
	expired, renewing bool
	renewal           sync.WaitGroup
	// editing lets one edit of the HCL read what the one before has written.
	editing sync.Mutex
}

// snapshot returns the servers as they are now. One request at a time checks the stamps, and looks afresh if need be;
// those that came before it began take its result.
func (s *Server) snapshot() (*snapshot, error) {
	c, asked := &s.snapshots, time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.checked.After(asked) && !c.expired {
		return c.current, nil
	}
	began, last := time.Now(), c.current
	switch {
	case last == nil || c.expired || last.Live && began.Sub(last.taken) > staleAge || last.Stamps.Changed():
		o, err := s.overview()
		if err != nil {
			return nil, err
		}
		c.current, c.expired = s.summarize(o, time.Now(), last), false
	case !slices.EqualFunc(last.rows, last.seen, func(row *ServerSummary, seen *Inspection) bool { return s.lastSeen(row.ID) == seen }):
		c.current = s.summarize(last.Overview, last.taken, last)
	case !c.renewing && s.life.Err() == nil && (began.Sub(last.taken) > filesAge || last.Live && began.Sub(last.taken) > liveAge):
		c.renewing = true
		c.renewal.Go(func() { s.renew(last.Overview) })
	}
	c.checked = began
	return c.current, nil
}

func (s *Server) overview() (*workspace.Overview, error) {
	w, err := s.open(s.life)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return w.Overview(s.life), nil
}

// renew replaces an overview that has only aged, unless a request has done so meanwhile.
func (s *Server) renew(old *workspace.Overview) {
	o, err := s.overview()
	c := &s.snapshots
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.renewing = false; err == nil && c.current.Overview == old {
		c.current = s.summarize(o, time.Now(), c.current)
	}
}

// expire has the next request look afresh, after a change that no file shows.
func (c *snapshots) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expired = true
}

func (s *Server) summarize(o *workspace.Overview, taken time.Time, last *snapshot) *snapshot {
	next := &snapshot{Overview: o, taken: taken, problems: problemsOf(o.Diagnostics), totals: ServerTotals{Servers: len(o.Servers), Clients: o.Clients}}
	earlier := map[string]*ServerSummary{}
	if last != nil {
		for _, row := range last.rows {
			earlier[row.ID] = row
		}
	}
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	for _, server := range o.Servers {
		seen := s.lastSeen(serverID(server.Scope, server.Name))
		row := summaryOf(server, seen)
		// Files do not say when a block was written, so the times are those of its file when it first appeared or changed.
		if was := earlier[row.ID]; was != nil {
			if row.CreatedAt = was.CreatedAt; row.revision == was.revision {
				row.UpdatedAt = was.UpdatedAt
			}
		}
		next.rows, next.seen = append(next.rows, row), append(next.seen, seen)
		count(&next.totals.Running, row.Status == statusRunning)
		count(&next.totals.Errors, row.Status == statusError)
		count(&next.totals.Drift, row.Drift)
		count(&next.totals.Unmanaged, !row.Managed)
		if row.Enabled {
			next.totals.Tokens += row.Tokens
		}
	}
	return next
}
