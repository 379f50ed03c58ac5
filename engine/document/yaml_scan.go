package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// yamlNode is a Node with what an edit has to know of how it is written.
type yamlNode struct {
	Node
	parent *yamlNode
	pairs  []*yamlNode // a mapping's members as written: with merge keys, and without what they bring
	colon  int         // where the colon after the key ends, or 0 if there is none on the key's line
	bare   int         // where the value's anchor and tag end
	flow   bool        // it is in braces or brackets of its own
	open   bool        // it ends in a block scalar, to which the line end after it belongs
	anchor string
	target *yamlNode // what an alias stands for
	// size and height measure the value with its aliases expanded.
	size, height int
}

type yamlScanner struct {
	*yamlText
	nodes   map[*Node]*yamlNode
	anchors map[*yaml.Node]*yamlNode
	aliases []*yamlNode
	budget  int // how much more aliases may expand to
}

func parseYAML(data []byte, start int) (*Node, editor, error) {
	if at := ConflictAt(data); at >= 0 { // Markers can pass for text or keys.
		return nil, nil, faultAt(at, "it holds git's conflict markers")
	}
	s := &yamlScanner{yamlText: newYAMLText(data, start), nodes: map[*Node]*yamlNode{}, anchors: map[*yaml.Node]*yamlNode{}, budget: 1<<20 + 64*len(data)}
	if at := s.unreadable(); at >= 0 {
		return nil, nil, faultAt(at, "it holds a control character, or text that is not UTF-8")
	}
	text := data[start:]
	if at := s.skipSpace(start); bytes.HasPrefix(data[at:], []byte("%YAML 1.2")) { // The library reads 1.2, but refuses the directive.
		text = bytes.Clone(text)
		copy(text[at-start:], "%YAML 1.1")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root := &yamlNode{}
	for first := true; ; first = false {
		var file yaml.Node
		if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, s.explain(err)
		}
		if !first {
			return nil, nil, faultAt(s.offset(&file), "it has to hold one YAML document, and a second starts here")
		}
		if err := s.value(root, file.Content[0], 0); err != nil {
			return nil, nil, err
		}
	}
	if root.scalar != nil {
		return nil, nil, faultAt(root.start, "it has to hold a map of keys")
	}
	root.object, s.nodes[&root.Node] = true, root
	return &root.Node, &yamlEditor{source: data, root: root, nodes: s.nodes, aliases: s.aliases}, nil
}

func (s *yamlScanner) value(n *yamlNode, y *yaml.Node, depth int) error {
	n.start = s.offset(y)
	n.bare = s.skipProperties(n.start, y)
	n.end, n.anchor, n.size = n.bare, y.Anchor, 8+len(y.Value)
	var err error
	switch {
	case y.Kind == yaml.AliasNode:
		err = s.alias(n, y, depth)
	case y.Kind == yaml.ScalarNode:
		n.scalar, n.end = yamlScalar(y), s.scalarEnd(n.bare, y)
		n.open = y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	case depth >= MaxDepth:
		err = tooDeep(n.start)
	default:
		err = s.collection(n, y, depth)
	}
	if y.Anchor != "" {
		s.anchors[y] = n
	}
	return err
}

func (s *yamlScanner) alias(n *yamlNode, y *yaml.Node, depth int) error {
	target := s.anchors[y.Alias]
	if target == nil {
		return faultAt(n.start, "an alias stands inside the value that it names")
	}
	if s.budget -= target.size; s.budget < 0 {
		return faultAt(n.start, "its aliases expand to too much: the limit is 64 times its size")
	}
	if depth+target.height > MaxDepth {
		return tooDeep(n.start)
	}
	n.object, n.members, n.scalar, n.size, n.height = target.object, target.members, target.scalar, target.size, target.height
	n.target, n.borrowed, n.end = target, true, min(n.start+1+len(y.Value), len(s.source))
	s.aliases = append(s.aliases, n)
	return nil
}

func (s *yamlScanner) collection(n *yamlNode, y *yaml.Node, depth int) error {
	// A pair in a flow list is a map without braces.
	if at := s.skipSpace(n.bare); y.Style&yaml.FlowStyle != 0 && s.oneOf(at, "[{") {
		n.flow, n.end = true, at+1
	}
	n.object, n.height = y.Kind == yaml.MappingNode, 1
	items := []any{}
	var merges []*yamlNode
	for i := 0; i < len(y.Content); i++ {
		child := &yamlNode{parent: n}
		var key yamlNode
		if n.object {
			key.parent = child
			if err := s.key(child, &key, y.Content[i], depth+1); err != nil {
				return err
			}
			if y.Content[i].Tag == "!!merge" {
				merges = append(merges, child)
			} else {
				n.members = append(n.members, &child.Node)
			}
			n.pairs, s.nodes[&child.Node] = append(n.pairs, child), child
			i++
		}
		if err := s.value(child, y.Content[i], depth+1); err != nil {
			return err
		}
		if !n.object {
			items = append(items, child.Value())
		} else if child.start == child.end { // The library's position for nothing is that of whatever follows.
			at := max(child.colon, key.end)
			child.start, child.bare, child.end = at, at, at
		}
		n.end, n.open = child.end, child.open
		n.size, n.height = n.size+key.size+child.size, max(n.height, child.height+1)
	}
	if n.flow {
		n.end, n.open = s.flowEnd(n.end), false
	}
	if !n.object {
		n.scalar = items
		return nil
	}
	return n.merge(merges)
}

func (s *yamlScanner) key(member, key *yamlNode, y *yaml.Node, depth int) error {
	if err := s.value(key, y, depth); err != nil {
		return err
	}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if y.Kind != yaml.ScalarNode {
		return faultAt(key.start, "a key has to be text")
	}
	member.Key, member.Offset = y.Value, key.start
	if at := s.skipBlanks(key.end); s.oneOf(at, ":") {
		member.colon = at + 1
	}
	return nil
}

// merge checks that no key is repeated, and adds the members that merge keys bring.
func (n *yamlNode) merge(merges []*yamlNode) error {
	index := make(map[string]*Node, len(n.members))
	for _, m := range n.members {
		if index[m.Key] != nil {
			return faultAt(m.Offset, "%q is already defined", m.Key)
		}
		index[m.Key] = m
	}
	for _, merge := range merges {
		maps, isList := merge.scalar.([]any)
		if !isList {
			maps = []any{merge.Value()}
		}
		for _, value := range maps {
			object, ok := value.(Object)
			if !ok {
				return faultAt(merge.Offset, "a merge key has to name a map, or a list of maps")
			}
			for _, m := range object {
				if index[m.Key] == nil {
					index[m.Key] = borrow(m, merge.Offset)
					n.members = append(n.members, index[m.Key])
				}
				index[m.Key].inherited = true
			}
		}
	}
	return nil
}

// borrow makes nodes of a value that the merge key at an offset brings.
func borrow(m Member, offset int) *Node {
	n := &Node{Key: m.Key, Offset: offset, borrowed: true}
	var object Object
	if object, n.object = m.Value.(Object); !n.object {
		n.scalar = m.Value
	}
	for _, member := range object {
		n.members = append(n.members, borrow(member, offset))
	}
	return n
}

// yamlScalar returns a scalar's value. Dates, .inf and .nan, which JSON lacks, are strings.
func yamlScalar(y *yaml.Node) any {
	switch y.Tag {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(y.Value, "true")
	case "!!int", "!!float":
		text := strings.TrimPrefix(strings.ReplaceAll(y.Value, "_", ""), "+")
		if raw := jsontext.Value(text); raw.Kind() == '0' && raw.IsValid() {
			return Literal(strings.TrimSpace(text))
		}
		if strings.Trim(text, "-0123456789") == "" { // To serde_yaml, digits after a zero are text.
			break
		}
		if i, ok := new(big.Int).SetString(text, 0); ok {
			return Literal(i.String())
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "nN") {
			return Number(f)
		}
	}
	return y.Value
}

// explain words the library's error, which gives at most a line, without the file's text.
func (s *yamlScanner) explain(err error) error {
	message, line := err.Error(), 1
	if name, ok := strings.CutPrefix(message, "yaml: unknown anchor '"); ok {
		name, _, _ = strings.Cut(name, "'")
		return faultAt(max(0, bytes.Index(s.source, []byte("*"+name))), "an alias names no anchor; text that starts with * has to be quoted")
	}
	// The library counts lines from 0 for the faults that its parser finds, and from 1 for its scanner's.
	if n, _ := fmt.Sscanf(message, "yaml: line %d:", &line); n == 1 && yamlParserFault(message) {
		line++
	}
	offset := s.skipBlanks(s.lineOffset(line))
	if strings.Contains(message, "exceeded max depth") {
		return tooDeep(offset)
	}
	return faultAt(offset, "it is not valid YAML from here on; look for wrong indentation, or a missing quote or colon")
}

func yamlParserFault(message string) bool {
	_, expected, _ := strings.Cut(message, "did not find expected ")
	return expected == "key" || expected == "node content" || expected == "<document start>" ||
		strings.HasPrefix(expected, "'-'") || strings.HasPrefix(expected, "','")
}
