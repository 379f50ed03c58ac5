package document

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"
)

func parseJSON(data []byte, start int, syntax Syntax, want selection) (*Node, editor, error) {
	plain := data
	if syntax != JSON {
		plain = withoutComments(data, syntax == JSONC)
		if at := swallowed(data, plain); at >= 0 {
			return nil, nil, faultAt(at, "a comment ends in a bare carriage return (CR); save it with LF or CRLF line ends")
		}
	}
	if len(bytes.TrimLeft(plain[start:], " \t\r\n")) == 0 {
		root := &Node{object: true, start: len(data), end: len(data)}
		return root, newJSONEditor(data, root, nil), nil
	}
	root, unread, err := scanJSON(plain, start, want)
	if err != nil {
		return nil, nil, err
	}
	if !root.object {
		return nil, nil, faultAt(root.start, "it has to hold an object, in braces")
	}
	return root, newJSONEditor(data, root, unread), nil
}

// withoutComments returns a copy with spaces for comments, and with commas for trailing commas too, so offsets stay the same.
func withoutComments(data []byte, commas bool) []byte {
	if commas {
		return jsonc.ToJSONInPlace(bytes.Clone(data))
	}
	// The library drops trailing commas, so it is not shown any.
	plain := jsonc.ToJSONInPlace(bytes.ReplaceAll(data, []byte(","), []byte(";")))
	for i := range min(len(plain), len(data)) {
		if plain[i] == ';' {
			plain[i] = data[i]
		}
	}
	return plain
}

// swallowed returns the offset of a comment that a client would end at a bare CR, and the library has not; or -1.
func swallowed(data, plain []byte) int {
	start := 0
	for line := range bytes.Lines(data) {
		if cr := bytes.LastIndexByte(bytes.TrimRight(line, " \t\r\n"), '\r'); cr >= 0 {
			for at := start; at < start+cr && at < len(plain); at++ {
				if plain[at] == ' ' && bytes.HasPrefix(data[at:], []byte("//")) {
					return at
				}
			}
		}
		start += len(line)
	}
	return -1
}

// scanner checks a JSON text in one pass, and makes nodes only of what is wanted.
type scanner struct {
	data    []byte
	base    int
	decoder *jsontext.Decoder
	unread  []*Node
}

func scanJSON(data []byte, start int, want selection) (*Node, []*Node, error) {
	// Given a bytes.Buffer, the decoder reads in place.
	s := &scanner{data: data, base: start, decoder: jsontext.NewDecoder(bytes.NewBuffer(data[start:]),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root := &Node{}
	if err := s.value(root, want); err != nil {
		return nil, nil, s.explain(err)
	}
	if rest := bytes.TrimLeft(data[root.end:], " \t\r\n"); len(rest) > 0 {
		return nil, nil, s.unexpected(len(data) - len(rest))
	}
	return root, s.unread, nil
}

func (s *scanner) offset() int { return s.base + int(s.decoder.InputOffset()) }

func (s *scanner) value(n *Node, want selection) error {
	kind := s.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := s.decoder.ReadValue()
		n.scalar, n.start, n.end = scalar(raw), s.offset()-len(raw), s.offset()
		return err
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	n.start = s.offset() - 1
	if s.decoder.StackDepth() > MaxDepth {
		return tooDeep(n.start)
	}
	read := s.items
	if kind == '{' {
		read = s.members
	}
	if err := read(n, want); err != nil {
		return err
	}
	_, err := s.decoder.ReadToken()
	n.end = s.offset()
	return err
}

func (s *scanner) items(n *Node, _ selection) error {
	items := []any{}
	for s.decoder.PeekKind() != ']' {
		var item Node
		if err := s.value(&item, everything); err != nil {
			return err
		}
		items = append(items, item.Value())
	}
	n.scalar = items
	return nil
}

func (s *scanner) members(n *Node, want selection) error {
	n.object = true
	var run *Node
	for s.decoder.PeekKind() != '}' {
		raw, err := s.decoder.ReadValue()
		if err != nil {
			return err
		}
		key, _ := unquote(raw)
		offset := s.offset() - len(raw)
		if below, wanted := want[string(key)]; wanted || want == nil {
			member := &Node{Key: string(key), Offset: offset}
			n.members, run = append(n.members, member), nil
			if err := s.value(member, below); err != nil {
				return err
			}
			continue
		}
		if raw, err = s.decoder.ReadValue(); err != nil {
			return err
		}
		if run == nil {
			run = &Node{Offset: offset, skipped: true, start: s.offset() - len(raw)}
			n.members, s.unread = append(n.members, run), append(s.unread, run)
		}
		run.end = s.offset()
	}
	n.markRepeats()
	return nil
}

// unquote returns a string's text, which may share memory with raw.
func unquote(raw []byte) (text []byte, exact bool) {
	if bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw[1 : len(raw)-1], true
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return text, err == nil
}

func scalar(raw jsontext.Value) any {
	switch raw.Kind() {
	case '"':
		if text, exact := unquote(raw); exact {
			return string(text)
		}
	case 't', 'f':
		return raw.Kind() == 't'
	case 'n':
		return nil
	}
	return Literal(raw)
}

// explain words a decoder's error without the file's text, which the decoder would quote.
func (s *scanner) explain(err error) error {
	syntactic, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return faultAt(len(s.data), "it ends in the middle of a value")
	case !ok:
		return err
	case len(syntactic.JSONPointer) > 2*MaxDepth && bytes.Count([]byte(syntactic.JSONPointer), []byte("/")) > MaxDepth:
		return tooDeep(s.base + int(syntactic.ByteOffset))
	}
	return s.unexpected(s.base + int(syntactic.ByteOffset))
}

func (s *scanner) unexpected(offset int) error {
	rest := s.data[min(offset, len(s.data)):]
	before := bytes.TrimRight(s.data[:len(s.data)-len(rest)], " \t\r\n")
	after := bytes.TrimLeft(bytes.TrimPrefix(rest, []byte(",")), " \t\r\n")
	closes := len(after) > 0 && (after[0] == '}' || after[0] == ']')
	switch {
	case bytes.HasPrefix(after, []byte("//")), bytes.HasPrefix(after, []byte("/*")):
		return faultAt(len(s.data)-len(after), "a comment is not allowed here")
	case closes && (rest[0] == ',' || bytes.HasSuffix(before, []byte(","))):
		return faultAt(offset, "a trailing comma is not allowed here")
	case bytes.HasPrefix(rest, []byte(`\`)):
		return faultAt(offset, `a backslash in a string has to be doubled`)
	}
	return faultAt(offset, "it is not valid JSON here; look for a missing comma, quote or bracket")
}
