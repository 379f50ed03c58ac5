package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpform/mcpform/internal/traffic"
)

// maxNear is how many of a topic's requests are looked through to say which is nearest to one that has no answer.
const maxNear = 1000

// A key leads from a digest to a request's line.
type key struct {
	digest uint64
	line   int32
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.digest, other.digest), cmp.Compare(k.line, other.line))
}

// digest is the same for requests whose contents are no different. plain says that the content names no secret.
func (t topic) digest(content any) (digest uint64, plain bool) {
	sum := xxhash.New()
	_, _ = fmt.Fprintf(sum, "%q%q", t.method, t.name)
	plain = spellAlike(sum, content)
	return sum.Sum64(), plain
}

// open is the digest of the topic's requests that name a secret, since any text may stand there.
func (t topic) open() uint64 {
	digest, _ := t.digest(nil)
	return digest
}

func spellAlike(to io.Writer, value any) (plain bool) {
	plain = true
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			_, _ = io.WriteString(to, name+":")
			plain = spellAlike(to, value[name]) && plain
		}
	case []any:
		for _, element := range value {
			plain = spellAlike(to, element) && plain
		}
	case json.Number:
		_, _ = io.WriteString(to, normalNumber(value))
	case string:
		_, _ = io.WriteString(to, value)
		plain = traffic.AroundNames(value)[0] == value
	default:
		_, _ = fmt.Fprint(to, value)
	}
	_, _ = io.WriteString(to, ",")
	return plain
}

// contents returns a request's content as the client sent it, and as it was modified.
func (m *message) contents() []map[string]any {
	all := []map[string]any{m.content()}
	for _, passed := range split(m.passed) {
		all = append(all, passed.content())
	}
	return all
}

// keyed returns the keys with a digest, in the recording's order.
func (s *Server) keyed(digest uint64) []key {
	from := sort.Search(len(s.keys), func(i int) bool { return s.keys[i].digest >= digest })
	rest := s.keys[from:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].digest > digest })]
}

// differences returns the fewest in which a recorded request differs from a content.
func (c *standIn) differences(n int32, wanted map[string]any) (fewest []Change) {
	for i, content := range c.alone(n).contents() {
		d := differ{sameText: standsFor}
		if d.walk(nil, content, wanted); i == 0 || len(d.changes) < len(fewest) {
			fewest = d.changes
		}
	}
	return fewest
}

// find returns the line of the first request with the same params that is not used up, or else of the last.
func (c *standIn) find(live *message) int32 {
	t, wanted := topicOf(live), live.content()
	exact, _ := t.digest(wanted)
	digests, found := []uint64{exact, t.open()}, int32(none)
	for _, digest := range digests {
		keys := c.keyed(digest)
		for c.spent[digest] < len(keys) && c.used[keys[c.spent[digest]].line] {
			c.spent[digest]++
		}
		for _, k := range keys[c.spent[digest]:] {
			if found != none && k.line > found {
				break
			} else if !c.used[k.line] && c.differences(k.line, wanted) == nil {
				found = k.line
			}
		}
	}
	if found != none {
		return found
	}
	for _, digest := range digests {
		for _, k := range slices.Backward(c.keyed(digest)) {
			if k.line < found {
				break
			} else if c.used[k.line] && c.differences(k.line, wanted) == nil {
				found = k.line
			}
		}
	}
	return found
}

// nearest returns how the recorded request that is most like a live one differs from it.
func (c *standIn) nearest(live *message) (nearest []Change) {
	lines, wanted := c.topics[topicOf(live)], live.content()
	for _, n := range lines[:min(len(lines), maxNear)] {
		if changes := c.differences(n, wanted); nearest == nil || len(changes) < len(nearest) {
			nearest = changes
		}
	}
	return nearest
}
