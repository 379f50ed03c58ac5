package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func readAll(end Transport) (frames []string, err error) {
	defer end.Close()
	for {
		frame, err := end.Read()
		if err != nil {
			return frames, err
		}
		frames = append(frames, string(frame))
	}
}

func TestStreamFraming(t *testing.T) {
	frames := []string{request(`"é"`, "x", `{"a":"😀"}`), " [" + result("1", "{}") + " ]", result("2", "null")}
	noise := []string{"Starting…", `{"level":"info","error":"none"}`, "[1]", "42", `{"jsonrpc":`}
	input := "\uFEFF" + frames[0] + "\r\n\n \r\n" + strings.Join(noise, "\r\n") + "\n" + frames[1] + "\n" + frames[2]
	exited := errors.New("exited with code 1")
	var heard []string
	got, err := readAll(NewStream(iotest.OneByteReader(strings.NewReader(input)), io.Discard, StreamOptions{
		Noise: func(line []byte) { heard = append(heard, string(line)) },
		Ended: func() error { return exited },
	}))
	if !slices.Equal(got, frames) || !slices.Equal(heard, noise) || !errors.Is(err, exited) {
		t.Errorf("frames %q, noise %q, error %v", got, heard, err)
	}
}

func TestStreamAnswersNoise(t *testing.T) {
	var out bytes.Buffer
	if got, err := readAll(NewStream(strings.NewReader("hello\n"), &out, StreamOptions{})); got != nil || !errors.Is(err, io.EOF) {
		t.Fatalf("frames %q, error %v", got, err)
	}
	checkError(t, out.String(), "null", CodeParse, "")
}

func TestStreamWritesOneLine(t *testing.T) {
	var out bytes.Buffer
	s := NewStream(strings.NewReader(""), &out, StreamOptions{})
	defer s.Close()
	frame := []byte("{\r\n\"a\":\n1}")
	if err := s.Write(frame); err != nil || out.String() != "{  \"a\": 1}\n" || frame[1] != '\r' {
		t.Errorf("wrote %q from %q: %v", out.String(), frame, err)
	}
}

func TestStreamClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w1 := io.Pipe()
		r2, w := io.Pipe()
		defer w1.Close()
		defer r2.Close()
		closes := 0
		s := NewStream(r, w, StreamOptions{Close: func() error { closes++; return nil }})
		errs := make(chan error)
		go func() { _, err := s.Read(); errs <- err }()
		go func() { errs <- s.Write([]byte("{}")) }()
		synctest.Wait()
		_, _ = s.Close(), s.Close()
		if first, second := <-errs, <-errs; first == nil || second == nil || closes != 1 {
			t.Errorf("a blocked call succeeded, or closed %d times", closes)
		}
	})
}

func TestStreamOversized(t *testing.T) {
	filler := `{"id":9,"s":"` + strings.Repeat(`\"id\":8,}\\`, 20000) + `"}`
	after := result("0", "{}")
	for name, c := range map[string]struct{ line, back, onward string }{
		"request":      {line: request(`"a\"b"`, "x", filler), back: `"a\"b"`},
		"response":     {line: result("7", filler), onward: "7"},
		"id last":      {line: `{"result":` + filler + ` , "\u0069d" : 7 }`, onward: "7"},
		"batch":        {line: "[" + request("1", "x", filler) + "," + result("2", "{}") + "]", back: "1", onward: "2"},
		"notification": {line: `{"method":"x","params":` + filler + "}", back: "null"},
		"one past":     {line: result("7", `"`+strings.Repeat("x", 101-len(result("7", `""`)))+`"`), onward: "7"},
	} {
		t.Run(name, func(t *testing.T) {
			var out bytes.Buffer
			got, _ := readAll(newStream(strings.NewReader(c.line+"\n"+after), &out, StreamOptions{}, 100))
			if c.onward != "" {
				checkError(t, got[0], c.onward, CodeTooLarge, "answer")
				got = got[1:]
			}
			if c.back != "" {
				checkError(t, out.String(), c.back, CodeTooLarge, "")
			} else if out.Len() > 0 {
				t.Errorf("answered %s", &out)
			}
			if !slices.Equal(got, []string{after}) {
				t.Errorf("then read %q", got)
			}
		})
	}
}

func TestLargeFrames(t *testing.T) {
	client, clientSide := connect(nil)
	serverSide, server := connect(nil)
	supervised, _ := Supervise(func() (Transport, error) { return serverSide, nil }, SuperviseOptions{})
	go func() { _ = Relay(clientSide, LimitCalls(OnlyTools(supervised, []string{"a"}), time.Hour)) }()
	defer client.Close()
	defer server.Close()

	text := strings.Repeat("é", 10<<20)
	call := []byte(request("1", "tools/call", `{"name":"a","text":"`+text+`"}`))
	_ = client.Write(call)
	if got, err := server.Read(); !bytes.Equal(got, call) {
		t.Fatalf("got %d bytes of %d: %v", len(got), len(call), err)
	}
	_ = server.Write([]byte(`{"result":"` + strings.Repeat(text, 4) + `","id":1}`))
	got, _ := client.Read()
	checkError(t, string(got), "1", CodeTooLarge, "64 MB")

	// Nothing here collects garbage, and the connection stays open.
	var stats runtime.MemStats
	for range 600 {
		time.Sleep(100 * time.Millisecond)
		if runtime.ReadMemStats(&stats); stats.HeapSys-stats.HeapReleased < 10<<20 {
			return
		}
	}
	t.Errorf("%d MB are still held", (stats.HeapSys-stats.HeapReleased)>>20)
}

func FuzzStream(f *testing.F) {
	f.Add([]byte(request("1", "x", `{"id":"\\"}`)+"\r\nnoise\n"+result(`"a"`, "[]")), uint8(50))
	f.Add([]byte(`[{"id":1,"method":"a"},[{"id":3}],{"result":{},"id" : "\"}"}]`), uint8(9))
	f.Fuzz(func(t *testing.T, input []byte, limit uint8) {
		var want []string
		for line := range bytes.SplitSeq(input, []byte("\n")) {
			line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("\uFEFF"))
			if !isFrame(line) {
				continue
			}
			if len(line) <= int(limit) {
				want = append(want, string(line))
			}
			// The skimmer agrees with the decoder on any plain id.
			if m, ok := Peek(line); ok && json.Valid(line) && len(m.ID) > 0 && len(m.ID) < 100 && m.ID[0] != '{' && m.ID[0] != '[' {
				if found := skim(line).found; len(found) != 1 || !bytes.Equal(found[0].id, m.ID) {
					t.Fatalf("skimmed %v from %q", found, line)
				}
			}
		}
		var out bytes.Buffer
		got, _ := readAll(newStream(iotest.HalfReader(bytes.NewReader(input)), &out, StreamOptions{}, int(limit)))
		for _, frame := range got {
			if len(want) > 0 && frame == want[0] {
				want = want[1:]
			} else if !isFrame([]byte(frame)) || !strings.Contains(frame, "-31001") {
				t.Fatalf("read %q", frame)
			}
		}
		if len(want) > 0 {
			t.Fatalf("lost %q", want)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !isFrame(line) {
				t.Fatalf("answered %q", line)
			}
		}
	})
}
