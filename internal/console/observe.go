package console

import (
	"context"
	"errors"
	"time"

	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/workspace"
)

const (
	// maxLogLines is how far back a log is read.
	maxLogLines = 100_000
	// An event holds at most logBatch lines, and waits logGather for more.
	logBatch, logGather = 2000, 50 * time.Millisecond
)

// LogLine is a line of a server's log, with secrets masked.
type LogLine struct {
	Timestamp time.Time `json:"timestamp"`
	Level     string    `json:"level" enum:"debug,info,warn,error" doc:"A guess from the line's first words"`
	Source    string    `json:"source" enum:"server,mcpform"`
	Message   string    `json:"message"`
}

// LogEvent is some lines of a stream. The first event has none.
type LogEvent struct {
	Lines []LogLine `json:"lines"`
	// Runner is set in the first event alone.
	Runner string `json:"runner,omitempty" enum:"service,container,gateway,launcher,client,remote,none" doc:"Who runs the server; only in the first event"`
}

// Metrics is what the running copies of a server take now, together.
type Metrics struct {
	Runner      string          `json:"runner" enum:"service,container,gateway,launcher,client,remote,none" doc:"Who runs the server. What a client starts itself, a gateway and a remote server are not measured."`
	Supported   bool            `json:"supported" doc:"False where this system cannot measure programs"`
	Running     int             `json:"running" doc:"How many containers or programs were measured"`
	CPUPercent  float64         `json:"cpuPercent" doc:"100 is one core"`
	MemoryBytes uint64          `json:"memoryBytes"`
	Network     *MetricsNetwork `json:"network,omitempty" doc:"Only of containers"`
	Timestamp   time.Time       `json:"timestamp"`
}

// MetricsNetwork counts since the containers' start.
type MetricsNetwork struct {
	ReceivedBytes uint64 `json:"receivedBytes"`
	SentBytes     uint64 `json:"sentBytes"`
}

type logsInput struct {
	ServerPath
	ListQuery
	Level string    `query:"level" enum:"debug,info,warn,error" doc:"Only lines of this level"`
	Since time.Time `query:"since"`
	Until time.Time `query:"until"`
}

type logStreamInput struct {
	ServerPath
	Tail int `query:"tail" minimum:"0" maximum:"100000" doc:"How many stored lines come first"`
}

func (s *Server) observe(ctx context.Context, id string) (*workspace.Observed, error) {
	scope, name, err := parseID(id)
	if err != nil {
		return nil, err
	}
	w, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	o, err := w.Observe(workspace.Request{}, scope, name)
	return o, missing(id, err)
}

func lineOf(e logfile.Entry) LogLine {
	if e.Own {
		return LogLine{e.Time, e.Level, "mcpform", e.Text}
	}
	return LogLine{e.Time, e.Level, "server", e.Text}
}

func (s *Server) listLogs(ctx context.Context, in *logsInput) (*Reply[Page[LogLine]], error) {
	o, err := s.observe(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	var lines []LogLine
	if err := o.Log(ctx, maxLogLines, false, func(e logfile.Entry) {
		if (in.Level == "" || e.Level == in.Level) && !e.Time.Before(in.Since) && (in.Until.IsZero() || !e.Time.After(in.Until)) {
			lines = append(lines, lineOf(e))
		}
	}); err != nil {
		return nil, err
	}
	return list(in.ListQuery, lines, "message")
}

func (s *Server) streamLogs(ctx context.Context, in *logStreamInput) (feed[LogEvent], error) {
	o, err := s.observe(ctx, in.ID)
	return func(ctx context.Context, send func(LogEvent)) (err error) {
		send(LogEvent{[]LogLine{}, string(o.Runner())})
		lines := make(chan LogLine, logBatch)
		go func() {
			defer close(lines)
			err = o.Log(ctx, in.Tail, true, func(e logfile.Entry) { lines <- lineOf(e) })
		}()
		for first := range lines {
			send(LogEvent{Lines: gatherLines(first, lines)})
		}
		return err
	}, err
}

// gatherLines returns a line with those that soon follow it.
func gatherLines(first LogLine, more <-chan LogLine) []LogLine {
	batch, due := []LogLine{first}, time.After(logGather)
	for len(batch) < logBatch {
		select {
		case line, open := <-more:
			if !open {
				return batch
			}
			batch = append(batch, line)
		case <-due:
			return batch
		}
	}
	return batch
}

func (s *Server) getMetrics(ctx context.Context, in *ServerPath) (*Reply[Metrics], error) {
	o, err := s.observe(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	load, err := o.Measure(ctx)
	m := Metrics{string(o.Runner()), true, load.Running, load.CPUPercent, load.MemoryBytes, nil, time.Now().UTC()}
	if load.Containers {
		m.Network = &MetricsNetwork{load.ReceivedBytes, load.SentBytes}
	}
	if errors.Is(err, errors.ErrUnsupported) {
		m.Supported, err = false, nil
	}
	return reply(m, err)
}
