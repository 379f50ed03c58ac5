package logfile

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/engine/mask"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Log {
	t.Helper()
	l, err := Open(path)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func scratch(t *testing.T) string { return filepath.Join(t.TempDir(), "logs", "server.log") }

// stored returns all of a log's lines, without their timestamps.
func stored(t *testing.T, path string) []string {
	t.Helper()
	lines, err := Tail(path, 1<<30)
	must(t, err)
	for i, line := range lines {
		stamp, rest, _ := strings.Cut(line, " ")
		_, err := time.Parse(time.RFC3339, stamp)
		must(t, err)
		lines[i] = rest
	}
	return lines
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %.300q\nwant %.300q", got, want)
	}
}

func TestLinesAndNotes(t *testing.T) {
	path := scratch(t)
	same(t, stored(t, path))
	l := open(t, path)
	fmt.Fprint(l, "\x1b[31mred\x1b[0m\a\r\n\nmcpform: forged\n")
	l.Printf("exit %d\n", 3)
	fmt.Fprint(l, strings.Repeat("é", maxLine), "\nunfin")
	fmt.Fprint(l, "ished")
	long := strings.Repeat("é", maxLine/2) + cutMark
	same(t, l.Recent(3), "mcpform: exit 3", long, "unfinished")
	must(t, l.Close())
	fmt.Fprintln(l, "late")
	same(t, stored(t, path), "| red", "| ", "| mcpform: forged", "mcpform: exit 3", "| "+long, "| unfinished")
	for _, path := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private (%v)", path, err)
		}
	}
}

func TestSpellingsAreHidden(t *testing.T) {
	const value = `Zq9 "<wörd>"/+&(x)`
	path := scratch(t)
	l := open(t, path)
	l.Hide(value, "", "a")
	var want []string
	for _, form := range []string{
		value, `Zq9 \"<wörd>\"/+&(x)`, `Zq9 \"<w\u00f6rd>\"/+&(x)`, `Zq9 \"\u003cwörd\u003e\"/+\u0026(x)`, url.QueryEscape(value),
		"Zq9%20%22%3Cw%C3%B6rd%3E%22%2F%2B%26(x)", base64.StdEncoding.EncodeToString([]byte(value)), "ghp_" + strings.Repeat("a1B", 12),
	} {
		fmt.Fprintf(l, "a %s b\n", form)
		same(t, []string{l.Mask("a " + form + "\nZq9 ")}, "a "+mask.Hidden+"\nZq9 ")
		want = append(want, "| a "+mask.Hidden+" b")
	}
	l.Printf("got %s", value)
	must(t, l.Close())
	same(t, stored(t, path), append(want, "mcpform: got "+mask.Hidden)...)
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := l.Mask(base64.StdEncoding.EncodeToString([]byte(user + value + "!"))); len(strings.Replace(got, mask.Hidden, "", 1)) > 12 {
			t.Errorf("after %s: %s", user, got)
		}
	}
}

func TestLongAndManyLinedValues(t *testing.T) {
	l := Discard()
	l.Hide("{\n  first-part\n  second-part\n}", "hush-hush-hush")
	fmt.Fprint(l, "[a] first-part;\n[a] second-part;\n{\n", strings.Repeat(".", maxLine-9), "hush-hush-hush\nend hush-hu")
	same(t, l.Recent(9), "[a] "+mask.Hidden+";", "[a] "+mask.Hidden+";", "{", strings.Repeat(".", maxLine-9)+mask.Hidden+cutMark, "end "+mask.Hidden)
}

func TestASplitValueIsHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[XYZ]{4,30}`).Draw(t, "value")
		l := Discard()
		l.Hide(value)
		for _, c := range "before " + value + " after\n" {
			fmt.Fprint(l, string(c))
			if c != '\n' && rapid.IntRange(0, 5).Draw(t, "break") == 5 {
				fmt.Fprint(l, "\r\n")
				l.Recent(rapid.IntRange(0, 1).Draw(t, "look"))
			}
		}
		got := strings.ReplaceAll(strings.Join(l.Recent(100), ""), mask.Hidden, "")
		shown, ok := strings.CutSuffix(strings.TrimPrefix(got, "before "), " after")
		if !ok || len(shown) >= shortest {
			t.Fatalf("%q is left", got)
		}
	})
}

func TestAFloodKeepsItsEnd(t *testing.T) {
	path := scratch(t)
	l := open(t, path)
	for _, piece := range []string{"x", "y\n", strings.Repeat("z ", 50) + "\n"} {
		chunk := []byte(strings.Repeat(piece, 64<<10/len(piece)))
		for range 40 {
			if n, err := l.Write(chunk); n != len(chunk) || err != nil {
				t.Fatalf("wrote %d, %v", n, err)
			}
		}
	}
	fmt.Fprintln(l, "the end")
	l.flush()
	same(t, last(stored(t, path), 1), "| the end")
	for _, path := range []string{path, older(path)} {
		if info, err := os.Stat(path); err != nil || info.Size() > maxFile {
			t.Errorf("%s is missing or too large (%v)", path, err)
		}
	}
}

func TestABadDiskHoldsNobodyUp(t *testing.T) {
	path := scratch(t)
	l := open(t, path)
	must(t, os.Remove(path))
	must(t, os.Mkdir(path, 0o700))
	if _, err := Open(path); err == nil {
		t.Error("a folder was opened")
	}
	l.writing.Lock() // as if a write hung
	fmt.Fprintln(l, "one")
	l.Printf("two")
	same(t, l.Recent(5), "one", "mcpform: two")
	l.writing.Unlock()
	l.flush()
	must(t, os.Remove(path))
	fmt.Fprintln(l, "three")
	l.flush()
	same(t, stored(t, path), "| three")
}

func TestWritersShareALogThatIsFollowed(t *testing.T) {
	const writers, each = 3, 500 // which is one rotation
	path := scratch(t)
	l := open(t, path)
	fmt.Fprint(l, "too old\nstart\n")
	l.flush()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var group sync.WaitGroup
	next, total := map[int]int{}, 0
	must(t, Follow(ctx, path, 1, func(line string) {
		if strings.HasSuffix(line, "start") {
			for writer := range writers {
				l := open(t, path)
				group.Go(func() {
					for i := range each {
						if fmt.Fprintln(l, writer, i, strings.Repeat(".", 1000)); i%50 == 0 {
							l.flush()
						}
					}
				})
			}
			return
		}
		var stamp string
		var writer, i int
		if _, err := fmt.Sscanf(line, "%s | %d %d", &stamp, &writer, &i); err != nil || i != next[writer] {
			t.Fatalf("out of order: %.60s", line)
		}
		next[writer]++
		if total++; total == writers*each {
			cancel()
		}
	}))
	group.Wait()
	if kept := len(stored(t, path)) - 2; total != writers*each || kept != total {
		t.Errorf("%d lines were followed, and %d kept", total, kept)
	}
}

func TestValueThatAMessageCutsOffIsHidden(t *testing.T) {
	log := Discard()
	log.Hide("open-sesame-4821")
	for text, want := range map[string]string{
		`it said "open-sesame-4", twice`: `it said "(sensitive)", twice`, "open-sesa…": "(sensitive)…", `"open" failed`: `"open" failed`,
	} {
		if got := log.Mask(text); got != want {
			t.Errorf("%s is masked as %s, want %s", text, got, want)
		}
	}
}
