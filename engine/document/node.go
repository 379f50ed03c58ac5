package document

import "slices"

// Node is a value together with its place in a file. The methods of a nil Node
// describe a value that is not there.
type Node struct {
	// Key is the name that the value has in its parent.
	Key string
	// Offset is where the key is written.
	Offset int
	// Repeated says that the parent has this key more than once. As in the clients, the last one counts.
	Repeated bool

	object     bool
	members    []*Node
	scalar     any  // the value, unless it is an object
	shadowed   bool // a later member has the same key
	skipped    bool // a run of members that nobody asked for
	borrowed   bool // the value is written elsewhere, and comes through an alias or a merge key
	inherited  bool // a merge key supplies this key, so removing it would not make it go
	start, end int  // the value's bytes
}

// IsObject reports whether the value has keys.
func (n *Node) IsObject() bool { return n != nil && n.object }

// Members returns an object's members in the file's order.
func (n *Node) Members() []*Node {
	if n == nil {
		return nil
	}
	members := make([]*Node, 0, len(n.members))
	for _, m := range n.members {
		if !m.shadowed && !m.skipped {
			members = append(members, m)
		}
	}
	return members
}

// Shadowed returns the members that do not count, because a later one has the same key.
func (n *Node) Shadowed() []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.members), func(m *Node) bool { return !m.shadowed })
}

// Index returns an object's members by key.
func (n *Node) Index() map[string]*Node {
	members := n.Members()
	index := make(map[string]*Node, len(members))
	for _, m := range members {
		index[m.Key] = m
	}
	return index
}

// At follows a path of keys.
func (n *Node) At(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, m := range n.members {
		if m.Key == path[0] && !m.shadowed && !m.skipped {
			return m.At(path[1:]...)
		}
	}
	return nil
}

// Value returns the value without its positions.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	if !n.object {
		return n.scalar
	}
	object := make(Object, 0, len(n.members))
	for _, m := range n.members {
		if !m.shadowed && !m.skipped {
			object = append(object, Member{m.Key, m.Value()})
		}
	}
	return object
}

// Strings returns the strings of a list.
func (n *Node) Strings() []string {
	items, _ := n.Value().([]any)
	var out []string
	for _, item := range items {
		if s, ok := item.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

// markRepeats flags the members whose key is written more than once.
func (n *Node) markRepeats() {
	if len(n.members) < 2 {
		return
	}
	last := make(map[string]*Node, len(n.members))
	for _, m := range n.members {
		if m.skipped {
			continue
		}
		if earlier := last[m.Key]; earlier != nil {
			earlier.shadowed, m.Repeated = true, true
		}
		last[m.Key] = m
	}
}

// selection is a tree of the keys to read. Below a leaf, everything is read.
type selection map[string]selection

var everything selection

func selectPaths(paths [][]string) selection {
	if len(paths) == 0 {
		return everything
	}
	tails := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return everything
		}
		tails[path[0]] = append(tails[path[0]], path[1:])
	}
	s := selection{}
	for key, rest := range tails {
		s[key] = selectPaths(rest)
	}
	return s
}
