package config

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// series is what stands between two brackets: the attributes of a block, the members of a map or the items of a list.
type series struct {
	// open is the offset behind the first bracket, and closer that of the second.
	open, closer int
	items        []hcl.Range
	body         bool
}

func bodyOf(block *hclsyntax.Block) series {
	s := series{open: block.OpenBraceRange.End.Byte, closer: block.CloseBraceRange.Start.Byte, body: true}
	for _, a := range inOrder(block.Body) {
		s.items = append(s.items, a.SrcRange)
	}
	return s
}

func seriesOf(expr hclsyntax.Expression) series {
	s := series{open: expr.Range().Start.Byte + 1, closer: expr.Range().End.Byte - 1}
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, item := range e.Exprs {
			s.items = append(s.items, item.Range())
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			s.items = append(s.items, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
		}
	}
	return s
}

func (sh *sheet) blank(s series) bool { return len(bytes.TrimSpace(sh.text[s.open:s.closer])) == 0 }

func (sh *sheet) splice(start, end int, text string) error {
	return sh.read(slices.Concat(sh.text[:start], []byte(text), sh.text[end:]))
}

func (sh *sheet) replace(r hcl.Range, source string) error {
	return sh.splice(r.Start.Byte, r.End.Byte, strings.ReplaceAll(source, "\n", "\n"+sh.indent(r.Start.Byte)))
}

func (sh *sheet) lineStart(at int) int { return bytes.LastIndexByte(sh.text[:at], '\n') + 1 }

// indent returns that of the line which holds an offset.
func (sh *sheet) indent(at int) string {
	line := sh.text[sh.lineStart(at):at]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// skip returns the offset of the first byte from at that is not in a comment, nor one of some signs.
func (sh *sheet) skip(at int, signs string) int {
	for at < len(sh.text) {
		switch rest := sh.text[at:]; {
		case strings.IndexByte(signs, rest[0]) >= 0:
			at++
		case bytes.HasPrefix(rest, []byte("/*")):
			at += bytes.Index(rest[2:], []byte("*/")) + 4
		case rest[0] == '#' || bytes.HasPrefix(rest, []byte("//")):
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			at += len(line)
		default:
			return at
		}
	}
	return at
}

// nextLine returns where the next line starts, and whether no more than a comma and comments come before it.
func (sh *sheet) nextLine(at int) (int, bool) {
	at = sh.skip(at, " \t,")
	return at + 1, sh.text[at] == '\n'
}

// unfold puts the brackets of a series on lines of their own.
func (sh *sheet) unfold(s series) error {
	outer, inside := sh.indent(s.open), strings.Trim(string(sh.text[s.open:s.closer]), " \t")
	if _, broken := sh.nextLine(s.open); broken {
		inside = strings.TrimRight(string(sh.text[s.open:s.closer]), " \t")
	} else if inside != "" {
		inside = "\n" + outer + "  " + inside
	}
	return sh.splice(s.open, s.closer, inside+"\n"+outer)
}

// folded reports whether a series ends on a line that holds something else.
func (sh *sheet) folded(s series) bool {
	return sh.lineStart(s.closer)+len(sh.indent(s.closer)) != s.closer
}

// addBlock adds an empty nested block at the end.
func (sh *sheet) addBlock(name string) error {
	if body := bodyOf(sh.block); sh.folded(body) {
		if err := sh.unfold(body); err != nil {
			return err
		}
	}
	body, indent := bodyOf(sh.block), "  "
	if len(body.items) > 0 {
		indent = sh.indent(body.items[0].Start.Byte)
	}
	at := sh.lineStart(body.closer)
	return sh.splice(at, at, "\n"+indent+name+" {\n"+indent+"}\n")
}

// addMember adds NAME = VALUE behind the last attribute of a block, or the last member of a map.
// The lines around it keep their alignment: it takes theirs, or else keeps apart by a blank line.
func (sh *sheet) addMember(current func() series, name, source string) error {
	if s := current(); sh.folded(s) && (s.body || len(s.items) == 0) {
		if err := sh.unfold(s); err != nil {
			return err
		}
	}
	s := current()
	end, indent, gap := s.open, sh.indent(s.open)+"  ", ""
	if len(s.items) > 0 {
		last := s.items[len(s.items)-1]
		end, indent = last.End.Byte, sh.indent(last.Start.Byte)
		key, _, _ := bytes.Cut(last.SliceBytes(sh.text), []byte("="))
		switch room := utf8.RuneCount(key) - 1 - utf8.RuneCountInString(name); {
		case last.Start.Line != last.End.Line || strings.Contains(source, "\n") || sh.folded(s):
		case room >= 0:
			name += strings.Repeat(" ", room)
		default:
			gap = "\n"
		}
	}
	at, ok := sh.nextLine(end)
	if !ok {
		return sh.splice(end, end, ", "+name+" = "+source)
	}
	return sh.splice(at, at, gap+indent+name+" = "+strings.ReplaceAll(source, "\n", "\n"+indent)+"\n")
}

// addItem puts an item into a list, so that it has an index.
func (sh *sheet) addItem(list series, index int, source string) error {
	end, indent, comma := list.open, sh.indent(list.open)+"  ", ""
	if len(list.items) > 0 {
		indent = sh.indent(list.items[max(index-1, 0)].Start.Byte)
	}
	if index > 0 {
		if end = list.items[index-1].End.Byte; sh.text[sh.skip(end, " \t")] != ',' {
			comma = ","
		}
	}
	switch at, ok := sh.nextLine(end); {
	case ok && (comma == "" || sh.text[sh.skip(end, " \t\n")] != ','):
		return sh.splice(end, at, comma+string(sh.text[end:at])+indent+source+",\n")
	case index > 0:
		return sh.splice(end, end, ", "+source)
	case len(list.items) > 0:
		source += ", "
	}
	return sh.splice(end, end, source)
}

// remove takes out an attribute, a block, a member or an item, with its comma and its line. Comments beside it stay.
func (sh *sheet) remove(r hcl.Range) error {
	text, start, end := sh.text, r.Start.Byte, r.End.Byte
	before := bytes.TrimRight(text[:start], " \t")
	if comma := sh.skip(end, " \t\n"); text[comma] == ',' {
		text = slices.Concat(text[:comma], text[comma+1:])
	} else if bytes.HasSuffix(before, []byte(",")) {
		return sh.splice(len(before)-1, end, "")
	}
	start, end, whole := lines(text, start, end)
	if rest := bytes.TrimLeft(text[end:], " \t"); whole && bytes.HasSuffix(text[:start], []byte("\n\n")) && bytes.IndexAny(rest, "\n}]") == 0 {
		start--
	} else if !whole && text[end] == '\n' {
		start = len(before)
	}
	return sh.read(slices.Concat(text[:start], text[end:]))
}
