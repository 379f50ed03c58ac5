package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// feed sends events until ctx ends, or until it has no more. send may be called from any goroutine.
type feed[E any] func(ctx context.Context, send func(E)) error

// stream adds a route of server-sent events, each one a message whose data is an E in JSON.
// An error of open is an ordinary answer. An error of the feed, which always runs, is a last event named "failure".
func stream[I, E any](s *Server, pattern, id, summary string, open func(context.Context, *I) (feed[E], error)) {
	route(s, pattern, id, summary, func(ctx context.Context, in *I) (*huma.StreamResponse, error) {
		f, err := open(ctx, in)
		return &huma.StreamResponse{Body: func(huma.Context) { f.serve(ctx, visitOf(ctx)) }}, err
	}, func(op *huma.Operation) {
		event := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[E](), true, id+"Event")
		op.Responses = map[string]*huma.Response{"200": {Description: "The data of each event", Content: map[string]*huma.MediaType{"text/event-stream": {Schema: event}}}}
	})
}

func (f feed[E]) serve(ctx context.Context, w http.ResponseWriter) {
	ctx, cancel := context.WithCancel(ctx)
	events, written := make(chan string, 256), make(chan struct{})
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	go func() {
		defer close(written)
		defer cancel()
		writeEvents(w, events)
	}()
	queue := func(text string) {
		select {
		case events <- text:
		case <-written:
		}
	}
	defer func() { queue(""); <-written }()
	emit := func(head string, data any) {
		if text, err := json.Marshal(data); err == nil {
			queue(head + "data: " + string(text) + "\n\n")
		}
	}
	if err := f(ctx, func(event E) { emit("", event) }); err != nil && ctx.Err() == nil {
		emit("event: failure\n", failure(err).stamped(ctx))
	}
}

// writeEvents writes until an empty event comes, or the reader has gone or stalled.
func writeEvents(w http.ResponseWriter, events <-chan string) {
	control, beat := http.NewResponseController(w), time.NewTicker(15*time.Second)
	defer beat.Stop()
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for text := "retry: 1000\n\n"; text != ""; {
		_ = control.SetWriteDeadline(time.Now().Add(30 * time.Second))
		if _, err := fmt.Fprint(w, text); err != nil || len(events) == 0 && control.Flush() != nil {
			return
		}
		select {
		case text = <-events:
		case <-beat.C:
			text = ":\n\n"
		}
	}
}
