package traffic

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// lookBack is how many messages before its page Browse reads, for the requests that are answered on it.
const lookBack = 2 * maxOpen

// Browse is Page for someone who leafs through a long recording: it skips what is far before the page, and ends with ctx.
// An answer that came more than lookBack messages after its request may so be listed a second time, on its own.
func (r *Recording) Browse(ctx context.Context, q Query) (page []*Exchange, next int64, err error) {
	return q.page(func(yield func(*Message, error) bool) {
		for m, err := range r.messagesFrom(q.From - lookBack) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(m, err) {
				return
			}
		}
	})
}

// Message returns the message with a sequence number. Its Request may not be known.
func (r *Recording) Message(sequence int64) (*Message, error) {
	for m, err := range r.messagesFrom(sequence) {
		if err != nil || m.Sequence == sequence {
			return m, err
		} else if m.Sequence > sequence {
			break
		}
	}
	return nil, fmt.Errorf("%w %q with a message %d", ErrNotFound, r.ID, sequence)
}

// near returns the lines of a file from one on whose sequence number is not above the given one, and close to it.
func near(file *os.File, sequence int64) io.Reader {
	info, err := file.Stat()
	if err != nil || sequence <= 1 {
		return file
	}
	// A line begins at low, and none that is of use after high.
	low, size := int64(0), info.Size()
	for high := size; high-low > 64<<10; {
		middle := low + (high-low)/2
		lines := bufio.NewReader(io.NewSectionReader(file, middle, high-middle))
		rest, _ := lines.ReadBytes('\n')
		first, _ := lines.ReadString('\t')
		number, whole := strings.CutSuffix(first, "\t")
		if n, err := strconv.ParseInt(number, 10, 64); whole && err == nil && n <= sequence {
			low = middle + int64(len(rest))
		} else {
			high = middle
		}
	}
	return io.NewSectionReader(file, low, size-low)
}
