// Package screen is the terminal screen of mcpform traffic watch.
package screen

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/internal/traffic/control"
)

const (
	// frameTime is how often news is drawn, and the terminal's size looked at.
	frameTime = 50 * time.Millisecond
	// The alternate screen, with no cursor, no wrapping, and pasted text marked; and back.
	enter, leave = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[2J", "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// Options says how the screen looks.
type Options struct {
	Color bool
	// Clean escapes all in a text that could act on a terminal.
	Clean  func(string) string
	Filter string
}

type screen struct {
	model
	client control.Client
	saved  *term.State
	drawn  []string
	width  int
	height int
	// pasting says that what comes is pasted text, not keys.
	pasting bool
	// draft is a refused edit of the message draftOf, to go on with.
	draft, draftOf string
}

// Run shows the screen on the standard input and output, until the user quits or ctx ends. It returns the proxies that run then.
func Run(ctx context.Context, client control.Client, options Options) ([]control.Proxy, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer colorable.EnableColorsStdout(nil)()
	s := &screen{client: client, model: model{Options: options, proxies: map[string]control.Proxy{}, byID: map[string]*row{}}}
	if err := s.take(); err != nil {
		return nil, err
	}
	defer s.giveBack()
	input, more := readInput(ctx)
	updates, tick := client.Watch(ctx), time.NewTicker(frameTime)
	defer tick.Stop()
	for stale := true; ctx.Err() == nil; {
		select {
		case u, ok := <-updates:
			if stale = true; ok {
				s.update(u)
			}
		case <-tick.C:
			if s.status != "" && time.Now().After(s.until) {
				s.status, stale = "", true
			}
			s.draw(stale)
			stale = false
		case text, ok := <-input:
			if !ok || !s.typed(ctx, text) {
				return s.running(), nil
			}
			more <- struct{}{}
		}
	}
	return s.running(), nil
}

// readInput reads once, and again only when it is asked for more, so that it takes no keys from an editor.
func readInput(ctx context.Context) (<-chan string, chan<- struct{}) {
	input, more := make(chan string, 1), make(chan struct{}, 1)
	go func() {
		defer close(input)
		for buffer := make([]byte, 4096); ; {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			input <- string(buffer[:n])
			select {
			case <-more:
			case <-ctx.Done():
				return
			}
		}
	}()
	return input, more
}

func (s *screen) take() (err error) {
	if s.saved, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return fmt.Errorf("cannot use the terminal: %w", err)
	}
	s.drawn = nil
	_, _ = os.Stdout.WriteString(enter) // A terminal that is gone shows in the input.
	return nil
}

func (s *screen) giveBack() {
	if s.saved != nil {
		_, _ = os.Stdout.WriteString(leave)
		_ = term.Restore(int(os.Stdin.Fd()), s.saved)
		s.saved = nil
	}
}

// draw writes the lines that have changed.
func (s *screen) draw(stale bool) {
	w, h, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || w == 0 || h == 0 {
		w, h = 80, 24
	}
	var b strings.Builder
	if w != s.width || h != s.height {
		s.width, s.height, s.drawn = w, h, nil
		b.WriteString("\x1b[2J")
	} else if !stale {
		return
	}
	lines := s.view(w, h)
	for i, line := range lines {
		if i >= len(s.drawn) || s.drawn[i] != line {
			fmt.Fprintf(&b, "\x1b[%d;1H\x1b[2K%s", i+1, line)
		}
	}
	s.drawn = lines
	_, _ = os.Stdout.WriteString(b.String())
}
