package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// bufferSize is what a pipe holds on Linux.
const bufferSize = 64 << 10

// StreamOptions ties a stream to what is behind it. All are optional.
type StreamOptions struct {
	// Close ends what is behind the stream. It is called once.
	Close func() error
	// CloseInterrupts says that Close makes a blocked write return, which spares each write a goroutine.
	CloseInterrupts bool
	// Ended gives the error that Read returns at the end of input, such as "exited with code 1". Nil means io.EOF.
	Ended func() error
	// Noise gets the lines that are not JSON-RPC, such as banners. Without it they are answered with an error.
	Noise func(line []byte)
}

type stream struct {
	*inbox
	options StreamOptions
	limit   int
	// writes go through a goroutine, as reads do, since nothing interrupts a call that is blocked on standard output.
	writes  chan []byte
	written chan error
	writing sync.Mutex
	w       io.Writer
	buffer  []byte
	stop    func() error
}

// NewStream returns a transport of one frame a line, as on standard input and output.
func NewStream(r io.Reader, w io.Writer, options StreamOptions) Transport {
	return newStream(r, w, options, MaxFrame)
}

func newStream(r io.Reader, w io.Writer, options StreamOptions, limit int) *stream {
	s := &stream{inbox: newInbox(), options: options, limit: limit, w: w, writes: make(chan []byte), written: make(chan error, 1)}
	s.stop = sync.OnceValue(func() error {
		s.close()
		if options.Close == nil {
			return nil
		}
		return options.Close()
	})
	go s.readLines(bufio.NewReaderSize(r, bufferSize))
	if !options.CloseInterrupts {
		go s.writeLines()
	}
	return s
}

func (s *stream) Close() error { return s.stop() }

func (s *stream) Write(frame []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if isDone(s.closed) {
		return io.ErrClosedPipe
	} else if s.options.CloseInterrupts {
		if err := s.writeLine(frame); err == nil || !isDone(s.closed) {
			return err
		}
		return io.ErrClosedPipe
	}
	select {
	case s.writes <- frame:
	case <-s.closed:
		return io.ErrClosedPipe
	}
	select {
	case err := <-s.written:
		return err
	case <-s.closed:
		return io.ErrClosedPipe
	}
}

func (s *stream) writeLines() {
	for {
		select {
		case frame := <-s.writes:
			s.written <- s.writeLine(frame)
		case <-s.closed:
			return
		}
	}
}

// writeLine writes a piece at a time, so that a large frame is not copied whole and a small one takes one system call.
func (s *stream) writeLine(frame []byte) (err error) {
	defer ReleaseAfter(len(frame))
	for last := false; !last && err == nil; {
		n := min(len(frame), bufferSize)
		s.buffer, frame = append(s.buffer[:0], frame[:n]...), frame[n:]
		blank(s.buffer, '\n')
		blank(s.buffer, '\r')
		if last = len(frame) == 0; last {
			s.buffer = append(s.buffer, '\n')
		}
		_, err = s.w.Write(s.buffer)
	}
	return err
}

// blank turns each c into a space.
func blank(text []byte, c byte) {
	for i := bytes.IndexByte(text, c); i >= 0; i = bytes.IndexByte(text, c) {
		text[i] = ' '
		text = text[i:]
	}
}

func (s *stream) readLines(r *bufio.Reader) {
	for !isDone(s.closed) {
		err := s.readLine(r)
		if err == nil {
			continue
		}
		if s.options.Ended != nil && !isDone(s.closed) {
			if cause := s.options.Ended(); cause != nil {
				err = cause
			}
		}
		s.end(err)
		return
	}
}

// readLine reads and handles one line. The last needs no line end.
func (s *stream) readLine(r *bufio.Reader) error {
	var pieces [][]byte
	var skipped *skimmer
	for size := 0; ; {
		piece, err := r.ReadSlice('\n')
		size += len(piece)
		// The limit is on the frame, so there is room for CRLF.
		if skipped == nil && size > s.limit+2 {
			skipped = skim(pieces...)
			pieces = nil
		}
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case skipped != nil:
			skipped.feed(piece)
			if more {
				continue
			}
			s.refuse(skipped)
		case more:
			pieces = append(pieces, bytes.Clone(piece))
			continue
		default:
			s.handle(bytes.Join(append(pieces, piece), nil))
		}
		ReleaseAfter(size)
		return err
	}
}

func (s *stream) handle(line []byte) {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	// .NET and PowerShell begin their output with a byte order mark.
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	switch {
	case len(line) > s.limit:
		s.refuse(skim(line))
	case len(bytes.TrimSpace(line)) == 0:
	case isFrame(line):
		s.deliver(line)
	case s.options.Noise != nil:
		s.options.Noise(line)
	default:
		s.reply(ErrorFrame(nil, CodeParse, "the line is not a JSON-RPC message"))
	}
}

// refuse tells whoever waits for a frame that it was too large.
func (s *stream) refuse(frame *skimmer) {
	limit := fmt.Sprintf("larger than mcpform's limit of %d MB", s.limit>>20)
	var back, onward [][]byte
	for _, m := range frame.found {
		if m.hasMethod {
			back = append(back, ErrorFrame(m.id, CodeTooLarge, "the request is "+limit))
		} else {
			onward = append(onward, ErrorFrame(m.id, CodeTooLarge, "the answer is "+limit))
		}
	}
	if s.options.Noise != nil {
		s.options.Noise([]byte("(skipped a line " + limit + ")"))
	} else if len(frame.found) == 0 {
		s.reply(ErrorFrame(nil, CodeTooLarge, "the message is "+limit))
	}
	s.reply(joinAnswers(back, frame.isBatch))
	s.deliver(joinAnswers(onward, frame.isBatch))
}

// reply writes to the other end, but goes back to reading if that end will not listen until it has been heard.
func (s *stream) reply(frame []byte) {
	if frame != nil {
		await(start(func() { _ = s.Write(frame) }), time.Second)
	}
}

// joinAnswers returns the frame that answers a batch or a lone message, or nil if there is nothing to say.
func joinAnswers(answers [][]byte, isBatch bool) []byte {
	if !isBatch && len(answers) > 0 {
		return answers[0]
	}
	return joinBatch(answers)
}

// isFrame tells JSON-RPC from other output, which includes logs written as JSON.
func isFrame(line []byte) bool {
	if parts, ok := Elements(line); ok {
		return slices.ContainsFunc(parts, isMessage)
	}
	return isMessage(line)
}

func isMessage(value []byte) bool {
	var version, id, body bool
	return Members(value, func(key string, _ json.RawMessage) {
		version = version || key == "jsonrpc"
		id = id || key == "id"
		body = body || key == "method" || key == "result" || key == "error"
	}) && (version || id && body)
}
