package remote

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// readEvents returns each event of a stream as "name|data".
func readEvents(in io.Reader, limit int, at *position) (all []string) {
	stream := newEvents(in, limit, at)
	for e, err := stream.next(); err == nil; e, err = stream.next() {
		if e.tail != nil {
			e.data = []byte("too large")
		}
		all = append(all, e.name+"|"+string(e.data))
	}
	return all
}

func TestEvents(t *testing.T) {
	var at position
	got := readEvents(strings.NewReader("\ufeffdata: a\r\n: comment\r\ndata\r\ndata:  é\r\n\r\nevent: x\n\nid: 7\nretry: 40\ndata:\n\n"+
		"event: y\rdata:b\r\rdata: "+strings.Repeat("z", 2000)+"\n\ndata: c\n\nid: 8\ndata: cut"), 100, &at)
	if want := []string{"|a\n\n é", "y|b", "|too large", "|c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if at != (position{"7", 40 * time.Millisecond}) {
		t.Errorf("the position is %v", at)
	}
}

// FuzzEvents compares the reader, however its input is split, with a plain reading of the format.
func FuzzEvents(f *testing.F) {
	f.Add("\ufeffdata: a\r\n:c\rdata\nevent: e\r\n\r\nid: 1\nretry: 5\ndata: " + strings.Repeat("x", 40) + "\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 16
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff")), "\n")
		var want, data []string
		var kind string
		for _, line := range lines[:len(lines)-1] {
			name, value, _ := strings.Cut(line, ":")
			value = strings.TrimPrefix(value, " ")
			switch {
			case line == "":
				if joined := strings.Join(data, "\n"); len(joined) > limit {
					want = append(want, kind+"|too large")
				} else if joined != "" {
					want = append(want, kind+"|"+joined)
				}
				kind, data = "", nil
			case name == "data":
				data = append(data, value)
			case name == "event" && len(value) > limit:
				return // Such a name is cut, and none that matters is so long.
			case name == "event":
				kind = value
			}
		}
		for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got := readEvents(in, limit, &position{}); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
