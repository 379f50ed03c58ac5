package document

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlKind is the way in which a key came to exist, which decides what may extend it.
type tomlKind int

const (
	tomlPair    tomlKind = iota // key = value, where the value may be an inline table
	tomlDotted                  // key.x = value
	tomlImplied                 // [key.x]
	tomlHeaded                  // [key], and the root
	tomlList                    // [[key]]
)

// tomlNode is a Node with all the places where it is written.
type tomlNode struct {
	Node
	kind   tomlKind
	parent *tomlNode
	depth  int
	items  []*tomlNode // the tables of a tomlList
	// body holds the node's own pairs, if it has a header or braces.
	body *tomlBody
	// home holds the pairs that write a tomlPair or tomlDotted, which are among those from firstPair to lastPair.
	home                *tomlBody
	firstPair, lastPair int
	// first and last are the sections whose headers name this node or one below it.
	first, last *tomlBody
}

// tomlBody is a run of pairs: a section, which reaches from one header to the next, or an inline table.
type tomlBody struct {
	owner    *tomlNode
	pairs    []*Node // each from the start of its whole key to the end of its value
	header   int     // an offset within the header
	previous *tomlBody
}

func (b *tomlBody) inline() bool { return b.owner.kind == tomlPair }

type tomlKey struct {
	parent *Node
	key    string
}

// tomlScanner builds the tree, and checks which keys may be defined: the library's own check takes quadratic time.
type tomlScanner struct {
	source
	base    int
	parser  unstable.Parser
	nodes   map[tomlKey]*tomlNode
	lists   []*tomlNode
	section *tomlBody
}

func parseTOML(data []byte, start int) (*Node, editor, error) {
	root := &tomlNode{Node: Node{object: true}, kind: tomlHeaded}
	root.body = &tomlBody{owner: root}
	s := &tomlScanner{source: data, base: start, nodes: map[tomlKey]*tomlNode{}, section: root.body}
	s.parser.Reset(data[start:])
	for s.parser.NextExpression() {
		var err error
		if expression := s.parser.Expression(); expression.Kind == unstable.KeyValue {
			err = s.pair(s.section, expression)
		} else {
			err = s.header(root, expression)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if err := s.parser.Error(); err != nil {
		return nil, nil, s.explain(err)
	}
	for i := len(s.lists) - 1; i >= 0; i-- { // Inner lists first.
		items := make([]any, len(s.lists[i].items))
		for j, item := range s.lists[i].items {
			items[j] = item.Value()
		}
		s.lists[i].scalar = items
	}
	return &root.Node, &tomlEditor{source: data, root: root, nodes: s.nodes}, nil
}

func (s *tomlScanner) span(n *unstable.Node) (start, end int) {
	start = s.base + int(n.Raw.Offset)
	return start, start + int(n.Raw.Length)
}

// member finds a key of a table, or makes it with the given kind.
func (s *tomlScanner) member(parent *tomlNode, key *unstable.Node, kind tomlKind) (n *tomlNode, made bool) {
	name := tomlKey{&parent.Node, string(key.Data)}
	if n = s.nodes[name]; n != nil {
		return n, false
	}
	offset, _ := s.span(key)
	n = &tomlNode{Node: Node{Key: name.key, Offset: offset, object: kind != tomlPair && kind != tomlList}, kind: kind, parent: parent, depth: parent.depth + 1}
	s.nodes[name], parent.members = n, append(parent.members, &n.Node)
	return n, true
}

func redefined(offset int, n *tomlNode) error {
	return faultAt(offset, "%q is already defined", n.Key)
}

func (s *tomlScanner) header(n *tomlNode, header *unstable.Node) error {
	section := &tomlBody{previous: s.section}
	section.header, _ = s.span(header.Child())
	for key := header.Child(); key != nil; key = key.Next() {
		final, kind := key.Next() == nil, tomlImplied
		if final && header.Kind == unstable.ArrayTable {
			kind = tomlList
		}
		var made bool
		n, made = s.member(n, key, kind)
		switch offset, _ := s.span(key); {
		case n.kind == tomlPair, final && n.kind != kind:
			return redefined(offset, n)
		case n.depth >= MaxDepth:
			return tooDeep(offset)
		}
		if n.last = section; n.first == nil {
			n.first = section
		}
		if n.kind != tomlList {
			continue
		}
		if made {
			s.lists = append(s.lists, n)
		}
		if final {
			n.items = append(n.items, &tomlNode{Node: Node{object: true}, parent: n, depth: n.depth + 1})
		}
		n = n.items[len(n.items)-1]
	}
	n.kind, n.body, section.owner, s.section = tomlHeaded, section, n, section
	return nil
}

func (s *tomlScanner) pair(body *tomlBody, pair *unstable.Node) error {
	n, keyEnd := body.owner, 0
	for key := pair.Value().Next(); key != nil; key = key.Next() {
		kind := tomlDotted
		if key.Next() == nil {
			kind = tomlPair
		}
		var made bool
		var offset int
		n, made = s.member(n, key, kind)
		switch offset, keyEnd = s.span(key); {
		case n.depth > MaxDepth:
			return tooDeep(offset)
		case made:
			n.home, n.firstPair = body, len(body.pairs)
		case kind == tomlPair || n.kind != tomlDotted:
			return redefined(offset, n)
		}
		n.lastPair = len(body.pairs)
	}
	start, end := s.span(pair)
	n.start, n.end = s.skipBlanks(s.skipBlanks(keyEnd)+1), end
	body.pairs = append(body.pairs, &Node{Offset: start, start: n.start, end: end})
	return s.value(n, pair.Value())
}

func (s *tomlScanner) value(n *tomlNode, value *unstable.Node) error {
	if n.depth >= MaxDepth && (value.Kind == unstable.InlineTable || value.Kind == unstable.Array) {
		return tooDeep(n.start)
	}
	switch value.Kind {
	case unstable.InlineTable:
		n.object, n.body = true, &tomlBody{owner: n}
		for pair := value.Child(); pair != nil; pair = pair.Next() {
			if err := s.pair(n.body, pair); err != nil {
				return err
			}
		}
	case unstable.Array:
		items := []any{}
		for child := value.Child(); child != nil; child = child.Next() {
			item := &tomlNode{Node: Node{start: n.start}, depth: n.depth + 1}
			if err := s.value(item, child); err != nil {
				return err
			}
			items = append(items, item.Value())
		}
		n.scalar = items
	default:
		var ok bool
		if n.scalar, ok = tomlScalar(value.Kind, string(value.Data)); !ok {
			return faultAt(n.start, "a number or date is not valid here")
		}
	}
	return nil
}

// tomlScalar returns a scalar's value. Dates, inf and nan, which JSON lacks, are strings.
func tomlScalar(kind unstable.Kind, text string) (any, bool) {
	switch kind {
	case unstable.String:
		return text, true
	case unstable.Bool:
		return text == "true", true
	case unstable.Integer:
		i, err := strconv.ParseInt(text, 0, 64)
		return Literal(strconv.FormatInt(i, 10)), err == nil
	case unstable.Float:
		if strings.Contains(text, "n") {
			return text, true
		}
		number := Literal(strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+"))
		_, ok := number.Float()
		return number, ok
	}
	var date map[string]any
	return text, toml.Unmarshal([]byte("v="+text), &date) == nil
}

// explain words the parser's error without the file's text, which the parser would quote.
func (s *tomlScanner) explain(err error) error {
	offset := s.base
	if fault, ok := errors.AsType[*unstable.ParserError](err); ok {
		offset = min(cap(s.source)-cap(fault.Highlight), len(s.source))
	}
	switch message := err.Error(); {
	case strings.Contains(message, "nested more than"):
		return tooDeep(offset)
	case strings.Contains(message, "escape"):
		return faultAt(offset, "a backslash in a string has to be doubled")
	}
	return faultAt(offset, "it is not valid TOML here; look for a missing quote, bracket or equals sign")
}
