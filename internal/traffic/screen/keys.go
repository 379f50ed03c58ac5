package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/internal/traffic/control"
)

const escape = "\x1b"

// nextKey splits off a character, or an escape sequence.
func nextKey(input string) (key, rest string) {
	_, end := utf8.DecodeRuneInString(input)
	if strings.HasPrefix(input, escape+"[") || strings.HasPrefix(input, escape+"O") {
		for end = 2; end < len(input) && input[end] < '@'; {
			end++
		}
		end = min(end+1, len(input))
		return "[" + input[2:end], input[end:]
	}
	return input[:end], input[end:]
}

// typed takes input, and reports whether the screen goes on.
func (s *screen) typed(ctx context.Context, input string) bool {
	for input != "" {
		var key string
		switch key, input = nextKey(input); {
		case key == "[200~" || key == "[201~":
			s.pasting = key == "[200~"
		case key == "\x03", key == "q" && !s.typing && !s.pasting:
			return false
		case s.typing:
			s.typeFilter(key)
		case s.pasting:
		case s.help:
			s.help = false
		default:
			if s.status = ""; !s.navigate(key) {
				s.say(s.act(ctx, key))
			}
		}
		if s.saved == nil {
			return false // The terminal went away under the editor.
		}
		s.draw(true)
	}
	return true
}

func (m *model) typeFilter(key string) {
	switch _, last := utf8.DecodeLastRuneInString(m.Filter); {
	case key == "\r" || key == "\n":
		m.typing = false
	case key == escape:
		m.typing = false
		m.setFilter("")
	case key == "\x7f" || key == "\b":
		m.setFilter(m.Filter[:len(m.Filter)-last])
	case utf8.RuneCountInString(key) == 1 && key >= " ":
		m.setFilter(m.Filter + key)
	}
}

// navigate takes a key that only changes what is shown, and reports whether it was one.
func (m *model) navigate(key string) bool {
	if by := map[string]int{"j": 1, "[B": 1, "k": -1, "[A": -1, "[6~": m.page, " ": m.page, "[5~": -m.page}[key]; by != 0 {
		if m.large {
			m.scroll += by
		} else {
			m.move(by)
		}
		return true
	}
	switch key {
	case "g", "[H", "[1~":
		m.move(-len(m.rows))
	case "G", "[F", "[4~":
		m.chosen = nil
	case "J":
		m.scroll++
	case "K":
		m.scroll--
	case "\r", "\n":
		m.large, m.chosen = !m.large, m.shown
	case "/":
		m.typing = true
	case "?":
		m.help = true
	case escape:
		if !m.large {
			m.setFilter("")
		}
		m.large = false
	default:
		return false
	}
	return true
}

// act takes a key that steers a proxy, and returns what came of it.
func (s *screen) act(ctx context.Context, key string) string {
	id := s.target
	var done string
	var err error
	switch {
	case key == "h" && slices.ContainsFunc(s.running(), func(p control.Proxy) bool { return p.Rule != nil }):
		_, _, err = s.client.Intercept(nil)
		done = "Passthrough. What was held has gone on."
	case key == "h":
		_, _, err = s.client.Intercept(&control.Rule{})
		done = "Holding everything. Press h again for passthrough."
	case key == "t" && s.shown != nil && s.shown.lead().Method != "":
		m, one := s.shown.lead(), s.client
		rule := &control.Rule{Methods: []string{m.Method}}
		if one.Only = []string{m.Proxy}; m.Tool != "" {
			rule = &control.Rule{Tools: []string{m.Tool}}
		}
		_, _, err = one.Intercept(rule)
		done = fmt.Sprintf("%s is %s.", m.Server, rule)
	case key == "a":
		done = fmt.Sprintf("Forwarded %d.", len(s.client.ForwardAll()))
	case key != "f" && key != "d" && key != "e":
		return ""
	case id == "":
		return "Nothing is held in this row. Press h to hold messages."
	case key == "f":
		done, err = "Forwarded "+id+".", s.client.Forward(id)
	case key == "d":
		done, err = "Dropped "+id+".", s.client.Drop(id)
	default:
		done, err = "Modified and forwarded "+id+".", s.edit(ctx, id)
	}
	if err != nil {
		var diags diag.List
		diags.Add(err)
		return "Error: " + diags[0].Summary + ". " + diags[0].Detail
	}
	s.chosen = nil
	return done
}

// edit has the user edit a held message, or go on with an edit of it that was refused.
func (s *screen) edit(ctx context.Context, id string) error {
	m, err := s.client.Message(id)
	if err != nil {
		return err
	}
	before := document.Reveal(pretty(m.Raw)) + "\n"
	if s.draftOf != id {
		s.draft = before
	}
	file, err := os.CreateTemp("", "mcpform-"+id+"-*.json")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if _, err = file.WriteString(s.draft); errors.Join(err, file.Close()) != nil {
		return fmt.Errorf("cannot write %s", file.Name())
	}
	s.giveBack()
	err = editor(ctx, file.Name()).Run()
	if err = cmp.Or(s.take(), err); err != nil {
		return diag.New("the editor failed: "+err.Error(), "The message is still held. Set EDITOR to choose one.")
	}
	after, err := os.ReadFile(file.Name())
	if s.draftOf = ""; err != nil {
		return err
	}
	if string(after) == before || strings.TrimSpace(string(after)) == "" {
		return diag.New("there is no edit", "The message is still held, and f forwards it as it is.")
	}
	s.draft, s.draftOf = string(after), id
	return s.client.Modify(id, after)
}

// editor returns the user's editor, whose setting may have arguments.
func editor(ctx context.Context, path string) *exec.Cmd {
	setting := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	words := []string{"/bin/sh", "-c", cmp.Or(setting, "vi") + ` "$1"`, "sh"}
	if _, err := exec.LookPath(setting); err == nil {
		words = []string{setting}
	} else if runtime.GOOS == "windows" {
		words = strings.Fields(cmp.Or(setting, "notepad"))
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], path)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // It has a terminal to restore.
	return cmd
}
