package traffic

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// maxHead bounds all of an export but its messages, and maxExported one of those, with its original.
	maxHead, maxExported = 1 << 20, 3 * mcp.MaxFrame
	importAdvice         = "Nothing was imported. The file has to be as mcpform traffic export writes it."
)

// Import stores an export, whole or not at all, under its own id if that is free. name is its file's, for errors.
func (s Store) Import(name string, export io.Reader) (*Recording, error) {
	d, err := s.create(Header{Imported: true})
	if err != nil {
		return nil, fmt.Errorf("cannot store the recording: %w", disk.Cause(err))
	}
	made := d.ID
	in := &importer{draft: d, room: s.limits().One, out: bufio.NewWriterSize(d.file, writeSize), seen: map[uint64]bool{}}
	in.source.from = transform.NewReader(export, utf.BOMOverride(transform.Nop))
	in.decoder = jsontext.NewDecoder(&in.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err = in.document(); in.out.Flush() != nil {
		err = fmt.Errorf("cannot store the recording: %w", disk.Cause(in.out.Flush()))
	} else if err != nil {
		err = in.placed(name, err)
	} else {
		err = d.save()
	}
	if err != nil {
		d.discard()
		return nil, err
	}
	d.close()
	// A recording's id is its folder's name. A rename does not replace a folder that holds something.
	id := d.ID
	if !validID(id) || os.Rename(d.dir, filepath.Join(s.Dir, id)) != nil {
		id = made
	}
	s.prune()
	return s.Open(id)
}

// counted counts the lines that are read through it, and refuses more than its allowance.
type counted struct {
	from             io.Reader
	lines, allowance int
}

func (c *counted) Read(p []byte) (int, error) {
	if c.allowance <= 0 {
		return 0, errTooLarge
	}
	n, err := c.from.Read(p[:min(len(p), 64<<10)])
	c.lines, c.allowance = c.lines+bytes.Count(p[:n], []byte{'\n'}), c.allowance-n
	return n, err
}

var (
	errTooLarge = errors.New("this is too large: a message may have 192 MB with its original, and the rest of an export 1 MB")
	errNewer    = errors.New("this export was written by a newer mcpform")
)

type importer struct {
	*draft
	source  counted
	decoder *jsontext.Decoder
	out     *bufio.Writer
	room    int64
	// value is the last that was read, while it is being looked at.
	value []byte
	// seen holds the digests of the messages' ids.
	seen     map[uint64]bool
	sequence int64
	line     []byte
}

// placed gives an error the line of the fault, or else that on which the value with the fault begins.
func (in *importer) placed(name string, err error) error {
	unread, advice := in.decoder.UnreadBuffer(), importAdvice
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread, err = unread[max(0, min(int(syntax.ByteOffset-in.decoder.InputOffset()), len(unread))):], fmt.Errorf("this is not JSON: %w", syntax.Err)
	} else if errors.Is(err, errTooLarge) {
		err = errTooLarge
	} else if errors.Is(err, errNewer) {
		advice = "Upgrade mcpform."
	}
	line := 1 + in.source.lines - bytes.Count(unread, []byte{'\n'}) - bytes.Count(in.value, []byte{'\n'})
	return diag.At(diag.Position{File: name, Line: line}, disk.Cause(err).Error(), advice)
}

func (in *importer) expect(kind jsontext.Kind, otherwise string) error {
	token, err := in.decoder.ReadToken()
	if errors.Is(err, io.EOF) || err == nil && token.Kind() != kind {
		return errors.New(otherwise)
	}
	return err
}

func (in *importer) document() error {
	in.source.allowance = maxHead
	if err := in.expect('{', "an export is a JSON object"); err != nil {
		return err
	}
	found := map[string]bool{}
	for in.decoder.PeekKind() != '}' {
		token, err := in.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if found[name] {
			return fmt.Errorf("%q is there twice", kept(name))
		}
		if found[name] = true; name == "messages" {
			err = in.messages()
		} else if in.value, err = in.decoder.ReadValue(); err == nil {
			err = in.field(name, storable(in.value))
		}
		if err != nil {
			return err
		}
		in.value = nil
	}
	_, _ = in.decoder.ReadToken() // It is the brace.
	for _, name := range []string{"messages", "started_at", "transport"} {
		if !found[name] {
			return fmt.Errorf("the export has no %s", name)
		}
	}
	if _, err := in.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the export's end")
	}
	return nil
}

func (in *importer) field(name string, value []byte) error {
	if name == "format_version" {
		if version, _ := strconv.Atoi(string(value)); version > FormatVersion {
			return errNewer
		} else if version < 1 {
			return errors.New("format_version is not a number from 1 up")
		}
	}
	into := map[string]any{"id": &in.ID, "started_at": &in.StartedAt, "ended_at": &in.EndedAt, "transport": &in.Transport,
		"server_command": &in.Server.Command, "server_url": &in.Server.URL, "metadata": &in.Other}[name]
	if into != nil && json.Unmarshal(value, into) != nil || name == "transport" && !in.Transport.valid() || name == "started_at" && !usable(in.StartedAt) ||
		name == "ended_at" && in.EndedAt != nil && !usable(*in.EndedAt) {
		return notA(name)
	}
	for key, field := range in.metadata() {
		if own, found := in.Other[key]; found {
			*field = mcp.Text(own)
			delete(in.Other, key)
		}
	}
	return nil
}

func (t Transport) valid() bool { return slices.Contains([]Transport{Stdio, SSE, Streamable}, t) }

func usable(t time.Time) bool { return t.UTC().Year() > 1 && t.UTC().Year() <= 9999 }

func notA(field string) error {
	const text, moment, count = "a string", "a time such as 2027-01-02T15:04:05Z", "a whole number from 1 up"
	return fmt.Errorf("%s has to be %s", field, map[string]string{
		"id": text + " of its own", "server_url": text, "server_command": "a list of strings", "metadata": "an object",
		"started_at": moment, "ended_at": moment, "timestamp": moment, "connection": count, "sequence": "a whole number above the one before",
		"transport": "stdio, sse or streamable_http", "direction": "client_to_server or server_to_client", "raw": "a message", "dropped": "true or false",
	}[field])
}

func (in *importer) messages() (err error) {
	if err := in.expect('[', "messages has to be a list"); err != nil {
		return err
	}
	rest := in.source.allowance
	for in.source.allowance = maxExported; in.decoder.PeekKind() != ']'; in.source.allowance = maxExported {
		if in.value, err = in.decoder.ReadValue(); err != nil {
			return err
		}
		in.Count++
		m, err := in.message(in.value)
		if err != nil {
			return fmt.Errorf("message %d: %w", in.Count, err)
		}
		if in.line = m.appendLine(in.line[:0]); int64(len(in.line)) > in.room {
			return errors.New("the export is past the limit of one recording, 250 MB")
		}
		if _, err := in.out.Write(in.line); err != nil {
			return err
		}
		in.room, in.value = in.room-int64(len(in.line)), nil
	}
	in.source.allowance = rest
	return in.expect(']', "")
}

// message reads what cannot be worked out from raw. The rest is not believed, so it cannot disguise a message.
func (in *importer) message(object []byte) (*Message, error) {
	m, dropped := &Message{Connection: 1, Sequence: -1}, "false"
	if !mcp.Members(object, func(key string, value json.RawMessage) {
		if string(value) == "null" && key != "raw" {
			return
		}
		switch key {
		case "id":
			m.ID = mcp.Text(value)
		case "sequence":
			if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
				m.Sequence = n
			}
		case "connection":
			m.Connection, _ = strconv.ParseInt(string(value), 10, 64)
		case "timestamp":
			m.Time, _ = time.Parse(time.RFC3339, mcp.Text(value))
		case "direction":
			m.Direction = Direction(mcp.Text(value))
		case "transport":
			m.Transport = Transport(mcp.Text(value))
		case "raw":
			m.Raw = storable(value)
		case "original_raw":
			m.Original = storable(value)
		case "dropped":
			dropped = string(value)
		}
	}) {
		return nil, errors.New("it has to be an object")
	}
	id := xxhash.Sum64String(m.ID)
	bad := cmp.Or(
		unless(m.ID != "" && len(m.ID) <= maxKept && !strings.ContainsFunc(m.ID, unicode.IsControl) && !in.seen[id], "id"),
		unless(m.Sequence > in.sequence || m.Sequence == 0 && in.Count == 1, "sequence"), unless(usable(m.Time), "timestamp"), unless(m.Connection > 0, "connection"),
		unless(m.Direction == ToServer || m.Direction == ToClient, "direction"), unless(m.Transport.valid(), "transport"),
		unless(m.Raw != nil, "raw"), unless(dropped == "true" || dropped == "false", "dropped"))
	if bad != "" {
		return nil, notA(bad)
	}
	if in.seen[id], in.sequence, m.Dropped = true, m.Sequence, dropped == "true"; m.ID == "m"+strconv.FormatInt(m.Sequence, 10) {
		m.ID = "" // As the recorder has it, so that whatever was recorded fits again.
	}
	return m, nil
}

func unless(good bool, field string) string {
	if good {
		return ""
	}
	return field
}
