package traffic

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// longRecording has calls that are each answered after the next one is made, and now and then a long line.
func longRecording(t testing.TB, messages int64) *Recording {
	r := &Recording{dir: t.TempDir()}
	var lines []byte
	for n := int64(1); n <= messages; n++ {
		m := Message{Sequence: n, Time: time.UnixMicro(n), Direction: ToServer}
		switch m.Raw = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo"}}`, n); {
		case n%20000 == 0:
			m.Direction, m.Raw = ToClient, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"result":%q}`, n-3, strings.Repeat("x", 200<<10))
		case n%2 == 0:
			m.Direction, m.Raw = ToClient, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"result":{}}`, n-3)
		}
		lines = m.appendLine(lines)
	}
	noError(t, os.WriteFile(filepath.Join(r.dir, messagesFile), lines, 0o600))
	return r
}

func TestBrowseGivesThePagesOfPage(t *testing.T) {
	const messages = lookBack + 30000
	r := longRecording(t, messages)
	for _, from := range []int64{0, lookBack + 2, lookBack + 20000, messages - 5, messages + 1} {
		q := Query{From: from, Limit: 10}
		want, wantNext, err := r.Page(q)
		noError(t, err)
		got, next, err := r.Browse(t.Context(), q)
		if noError(t, err); next != wantNext || !reflect.DeepEqual(got, want) {
			t.Errorf("from %d: %d exchanges and then %d, but Page has %d and then %d", from, len(got), next, len(want), wantNext)
		}
	}
	for _, sequence := range []int64{1, 19999, 20000, 20001, 54321, messages} {
		if m, err := r.Message(sequence); err != nil || m.Sequence != sequence {
			t.Errorf("message %d: %v", sequence, err)
		}
	}
	if _, err := r.Message(messages + 1); !errors.Is(err, ErrNotFound) {
		t.Errorf("a message past the end: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := r.Browse(ctx, Query{Tool: "none", Limit: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("after its context has ended: %v", err)
	}
}
