// Package console serves the web page and its REST API. It holds no logic: each route calls internal/workspace.
package console

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/internal/guard"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/workspace"
)

// Options says what a console serves, and where.
type Options struct {
	// Workspace says which configuration. The console fills in its functions and its pool.
	Workspace workspace.Options
	Listener  *guard.Listener
	// BehindProxy says that browsers come through a proxy, which provides TLS.
	BehindProxy bool
	// Log takes a line of JSON for each request and job.
	Log io.Writer
}

// Server is one console.
type Server struct {
	options Options
	mux     *http.ServeMux
	api     huma.API
	log     *slog.Logger
	place   workspace.Place
	pool    workspace.Pool
	history *history.Store
	logins  logins
	limits  limits
	jobs    runner
	// seen holds the last *Inspection of each server, by its id.
	seen sync.Map
	// shown holds the entries that were last offered for trust, by the server's id.
	shown sync.Map
	// snapshots holds what the list of servers is made from.
	snapshots snapshots
	// life ends when the console is told to stop. Requests and jobs end with it.
	life context.Context
	stop context.CancelFunc
}

// New opens the history, and makes a console that is ready to serve.
func New(options Options) (*Server, error) {
	s := &Server{options: options, log: slog.New(slog.NewJSONHandler(options.Log, nil))}
	s.life, s.stop = context.WithCancel(context.Background())
	w, err := s.open(s.life)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if s.place, err = w.Place(); err != nil {
		return nil, err
	}
	if s.history, err = history.Open(s.place.State, s.place.Dir); err != nil {
		return nil, err
	}
	s.jobs.slots = make(chan struct{}, maxRunning)
	s.routes()
	return s, nil
}

// Serve answers requests until ctx ends. Then it cancels the jobs, and waits until they have taken back their work.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: http.HandlerFunc(s.serveHTTP), BaseContext: func(net.Listener) context.Context { return s.life },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.options.Listener) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	s.stop()
	grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
		_ = server.Close()
	}
	s.jobs.wait()
	s.snapshots.renewal.Wait()
	s.pool.Close()
	s.history.Close()
	return err
}

// open returns the configuration as it is on disk now. The caller closes it.
// When ctx ends, pulls and starts stop, and are taken back.
func (s *Server) open(ctx context.Context) (*workspace.Workspace, error) {
	return s.openTelling(ctx, func(string) {})
}

func (s *Server) openTelling(ctx context.Context, progress func(line string)) (*workspace.Workspace, error) {
	options := s.options.Workspace
	options.Pool, options.Progress, options.Context = &s.pool, progress, ctx
	options.Waiting = func() { progress("Waiting for another mcpform to finish.") }
	options.Interruptible = func() (context.Context, context.CancelFunc) { return context.WithCancel(ctx) }
	return workspace.Open(options)
}
