package listen

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// maxBacklog is how many bytes may wait for a client on one stream, with frameCost more counted for each frame.
	maxBacklog = 16 << 20
	frameCost  = 64
	// patience is how long a client has to take each piece of a response.
	patience = 30 * time.Second
	piece    = 256 << 10
	// heartbeat keeps clients from giving up on a quiet stream, and shows when they are gone.
	heartbeat = 15 * time.Second
)

// stream is the frames on their way into one HTTP response.
type stream struct {
	// filled and drained wake whoever waits for frames, and for room.
	filled, drained, closed chan struct{}

	mu      sync.Mutex
	frames  [][]byte
	size    int
	readers int
	// owed counts the answers after which the stream ends. With none, it stays until it is closed.
	owed int
	// over says that no more frames come, and complete that the last was an answer. code is its error's, or 0.
	over, complete bool
	code           int
}

func newStream() *stream {
	return &stream{filled: make(chan struct{}, 1), drained: make(chan struct{}, 1), closed: make(chan struct{})}
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// offer adds a frame, and reports whether there was room.
func (s *stream) offer(frame []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size >= maxBacklog && !s.over {
		return false
	}
	s.add(frame)
	return true
}

// push adds a frame, and waits for room while somebody reads. With nobody there and no room, the frame is lost.
func (s *stream) push(frame []byte) {
	for !s.offer(frame) && s.isRead() {
		select {
		case <-s.drained:
		case <-s.closed:
		}
	}
}

// answer adds a frame, which may be nil, that settles some calls. There is always room for it.
func (s *stream) answer(frame []byte, calls, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(frame)
	if s.owed > 0 && !s.over {
		if s.owed -= calls; s.owed <= 0 {
			s.over, s.complete, s.code = true, frame != nil, code
			close(s.closed)
		}
	}
}

func (s *stream) add(frame []byte) {
	if frame != nil && !s.over {
		s.frames, s.size = append(s.frames, frame), s.size+len(frame)+frameCost
		wake(s.filled)
	}
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		s.over = true
		close(s.closed)
	}
}

func (s *stream) isRead() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readers > 0
}

func (s *stream) attach(readers int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers += readers
	wake(s.drained)
}

func (s *stream) take() (frames [][]byte, over bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	frames, s.frames, s.size = s.frames, nil, 0
	wake(s.drained)
	return frames, s.over
}

// response writes a stream to a client.
type response struct {
	http.ResponseWriter
	// status gives the HTTP status of a lone answer from the code of its error.
	status func(code int) int
	// patient says that the status matters more than a heartbeat.
	patient   bool
	streaming bool
	err       error
}

// copy writes a stream until it, or the request, ends. A lone answer goes as plain JSON, and anything else as events.
func (w *response) copy(r *http.Request, s *stream) {
	s.attach(1)
	defer s.attach(-1)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for over := false; !over && w.err == nil; {
		select {
		case <-r.Context().Done():
			return
		case <-beat.C:
			if w.streaming || !w.patient {
				w.begin(":\n\n")
			}
			continue
		case <-s.filled:
		case <-s.closed:
		}
		var frames [][]byte
		if frames, over = s.take(); over && s.complete && len(frames) == 1 && !w.streaming {
			w.json(w.status(s.code), frames[0])
			return
		}
		w.events(frames)
	}
}

func (w *response) json(status int, frame []byte) {
	w.Header()["Content-Type"] = []string{"application/json"}
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(frame))}
	w.WriteHeader(status)
	w.write(frame)
}

// begin makes the response a stream of events, if it is not one yet, and sends some text at once.
func (w *response) begin(text string) {
	w.text(text)
	if w.err == nil {
		w.err = http.NewResponseController(w.ResponseWriter).Flush()
	}
}

func (w *response) text(text string) {
	if !w.streaming {
		w.streaming = true
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-cache, no-transform")
		w.Header().Set("X-Accel-Buffering", "no")
	}
	if w.extend(); w.err == nil {
		_, w.err = io.WriteString(w.ResponseWriter, text)
	}
}

func (w *response) events(frames [][]byte) {
	for _, frame := range frames {
		w.text("event: message\ndata: ")
		// In JSON a line end is only white space, but here it would end the data.
		for _, end := range [...]byte{'\n', '\r'} {
			if bytes.IndexByte(frame, end) >= 0 {
				frame = bytes.ReplaceAll(frame, []byte{end}, []byte(" "))
			}
		}
		w.write(frame)
		w.text("\n\n")
	}
	w.begin("")
}

func (w *response) write(data []byte) {
	defer mcp.ReleaseAfter(len(data))
	for len(data) > 0 && w.err == nil {
		n := min(len(data), piece)
		w.extend()
		_, w.err = w.Write(data[:n])
		data = data[n:]
	}
}

func (w *response) extend() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience)) // A write says if the connection is gone.
}
