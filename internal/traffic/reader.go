package traffic

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/mcpform/mcpform/engine/disk"
)

// A Place is where a message is stored.
type Place struct{ Offset, Size uint32 }

// A Reader reads a recording's messages in order, and then any of them again, so that nobody has to keep them.
type Reader struct {
	recording *Recording
	file      *os.File
}

// Reader opens the messages. They stay the same if the recording is removed or replaced meanwhile.
func (r *Recording) Reader() (*Reader, error) {
	file, err := os.Open(filepath.Join(r.dir, messagesFile))
	return &Reader{r, file}, r.unreadable(err)
}

// Close closes the file.
func (r *Reader) Close() { _ = r.file.Close() }

// Messages is as the recording's, and can be gone through once.
func (r *Reader) Messages() iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		if err := readMessages(r.file, yield); err != nil {
			yield(nil, r.recording.unreadable(err))
		}
	}
}

// At reads again a message that Messages has given, without its Request.
func (r *Reader) At(p Place) (*Message, error) {
	line := make([]byte, p.Size)
	if _, err := r.file.ReadAt(line, int64(p.Offset)); err != nil {
		return nil, r.recording.unreadable(err)
	}
	m, ok := parseLine(line)
	if !ok {
		return nil, r.recording.unreadable(errDamaged)
	}
	return m, nil
}

var errDamaged = errors.New("a line is damaged")

func (r *Recording) unreadable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("recording %s cannot be read: %w", r.ID, disk.Cause(err))
}

// Messages returns the messages in order, each read when it is its turn; the caller may keep them.
// A last line that is cut off, by a crash or because it is being written, is left out. An error ends them.
func (r *Recording) Messages() iter.Seq2[*Message, error] { return r.messagesFrom(0) }

// messagesFrom begins at the first message with a sequence number, or shortly before it.
func (r *Recording) messagesFrom(sequence int64) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		file, err := os.Open(filepath.Join(r.dir, messagesFile))
		if err == nil {
			defer func() { _ = file.Close() }()
			err = readMessages(near(file, sequence), yield)
		}
		if err != nil {
			yield(nil, r.unreadable(err))
		}
	}
}

func readMessages(from io.Reader, yield func(*Message, error) bool) error {
	var open openRequests
	lines := bufio.NewReaderSize(from, 64<<10)
	var offset int64
	section, part := from.(*io.SectionReader)
	if part {
		_, offset, _ = section.Outer()
	}
	for n := 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m, ok := parseLine(line[:len(line)-1])
		if !ok {
			if part {
				return errDamaged
			}
			return fmt.Errorf("line %d is damaged", n)
		}
		m.Place, offset = Place{uint32(offset), uint32(len(line) - 1)}, offset+int64(len(line))
		if open.correlate(m); !yield(m, nil) {
			return nil
		}
	}
}

// count counts the messages of a recording whose header has not been told the end.
func (r *Recording) count() {
	if r.EndedAt != nil || r.Imported {
		return
	}
	file, err := os.Open(filepath.Join(r.dir, messagesFile))
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	for buffer := make([]byte, 64<<10); err == nil; {
		var read int
		read, err = file.Read(buffer)
		r.Count += int64(bytes.Count(buffer[:read], []byte{'\n'}))
	}
}
