package traffic

import (
	"errors"
	"fmt"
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
