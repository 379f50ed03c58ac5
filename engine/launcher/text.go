package launcher

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// A reference is written @[KIND:NAME] or @[KIND:NAME|DEFAULT], which no client expands. Within it, and
// in the kind "text", % escapes a byte as in a URL. That also hides from clients what they would expand.
const (
	opener = "@["
	// kindText is literal text, and kindEntry the value of one of the entry's own variables.
	kindText  = "text"
	kindEntry = "entry"
)

var kinds = map[string]schema.Kind{"env": schema.Kind_ENV, "secret": schema.Kind_SECRET, "path": schema.Kind_PATH}

func escape(text string) string {
	return strings.NewReplacer("%", "%25", "]", "%5D", "|", "%7C", "$", "%24", "{", "%7B", "@[", "%40[").Replace(text)
}

// Spell writes a text as the launcher reads it.
func Spell(text *schema.Text) string {
	var b strings.Builder
	run := ""
	flush := func() {
		// VS Code expands a leading ~.
		if rest, ok := strings.CutPrefix(run, "~"); ok && b.Len() == 0 {
			b.WriteString(opener + kindText + ":~]")
			run = rest
		}
		if strings.ContainsAny(run, "${@") {
			run = strings.NewReplacer("$", "@[text:%24]", "{env:", "@[text:%7B]env:", "{file:", "@[text:%7B]file:", "@[", "@[text:%40][").Replace(run)
		}
		b.WriteString(run)
		run = ""
	}
	for _, s := range text.GetSegments() {
		if s.Kind == schema.Kind_LITERAL {
			run += s.Value
			continue
		}
		flush()
		b.WriteString(opener + strings.ToLower(s.Kind.String()) + ":" + escape(s.Value))
		if s.Fallback != nil {
			b.WriteString("|" + escape(*s.Fallback))
		}
		b.WriteString("]")
	}
	flush()
	return b.String()
}

// References returns where a text has the launcher's references.
func References(text string) (found []mask.Reference) {
	for at := 0; ; {
		i := strings.Index(text[at:], opener)
		if i < 0 {
			return found
		}
		start := at + i
		body, _, closed := strings.Cut(text[start+len(opener):], "]")
		if !closed {
			return found
		}
		kind, rest, _ := strings.Cut(body, ":")
		if at = start + len(opener); kinds[kind] != schema.Kind_LITERAL || kind == kindEntry {
			at += len(body) + 1
			name, fallback, _ := strings.Cut(rest, "|")
			found = append(found, mask.Reference{Start: start, End: at, Name: name, Default: fallback})
		}
	}
}

var errSpelling = errors.New("a reference is not written as @[KIND:NAME]")

// read undoes Spell. carried gives the entry's variables; it is nil within one of them.
func read(written string, carried func(name string) (*schema.Text, error)) (*schema.Text, error) {
	text := &schema.Text{}
	for written != "" {
		before, rest, found := strings.Cut(written, opener)
		if before != "" {
			text = schema.Join(text, schema.Literal(before))
		}
		if !found {
			break
		}
		body, after, closed := strings.Cut(rest, "]")
		kind, rest, _ := strings.Cut(body, ":")
		name, fallback, hasFallback := strings.Cut(rest, "|")
		name, badName := url.PathUnescape(name)
		fallback, badFallback := url.PathUnescape(fallback)
		segment := &schema.Segment{Kind: kinds[kind], Value: name}
		switch written = after; {
		case !closed || badName != nil || badFallback != nil:
			return nil, errSpelling
		case kind == kindEntry && carried != nil:
			inner, err := carried(name)
			if err != nil {
				return nil, err
			}
			text.Segments = append(text.Segments, inner.Segments...)
			continue
		case segment.Kind == schema.Kind_LITERAL && kind != kindText, segment.Kind == schema.Kind_PATH && name != "home" && name != "project":
			return nil, errSpelling
		case hasFallback:
			segment.Fallback = &fallback
		}
		text.Segments = append(text.Segments, segment)
	}
	return text, nil
}

// Source says where a secret comes from: "store", "bw", "op", "dotenv" or "file".
func Source(reference string) (string, error) {
	scheme, rest, found := strings.Cut(reference, ":")
	path, key, _ := strings.Cut(rest, "#")
	slashes := strings.Count(strings.Trim(rest, "/"), "/")
	switch {
	case !found && reference != "" && strings.Trim(reference, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-") == "":
		return "store", nil
	case scheme == "bw" && strings.HasPrefix(rest, "//") && slashes >= 1, scheme == "op" && strings.HasPrefix(rest, "//") && slashes >= 2,
		scheme == "dotenv" && path != "" && key != "", scheme == "file" && rest != "":
		return scheme, nil
	}
	return "", fmt.Errorf("write it as NAME (letters, digits and _ . - /), bw://ITEM/FIELD, op://VAULT/ITEM/FIELD, dotenv:PATH#KEY or file:PATH")
}
