package plan

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/mask"
)

// Credentials returns the paths at which an entry seems to hold a credential in clear.
func (l Lens) Credentials(entry any) []document.Path {
	var found []document.Path
	document.Walk(entry, func(path document.Path, leaf any) {
		if text, ok := l.Target.Text(path, leaf); ok && l.Masker.Credentials(text) != nil {
			found = append(found, slices.Clone(path))
		}
	})
	return found
}

// lostReferences returns the paths of a declared entry whose references are nowhere in the one found.
// What stands in their place may be their values.
func (l Lens) lostReferences(found, declared any) (paths []string) {
	var present map[any]bool
	document.Walk(declared, func(path document.Path, leaf any) {
		if text, _ := l.Target.Text(path, leaf); text.References == nil {
			return
		}
		if present == nil {
			present = map[any]bool{}
			document.Walk(found, func(_ document.Path, leaf any) {
				if text, ok := leaf.(string); ok {
					present[text] = true
				}
			})
		}
		if !present[leaf] {
			paths = append(paths, path.String())
		}
	})
	return paths
}

// Inlined returns the paths at which a found entry has a value in the place of a declared reference.
func (l Lens) Inlined(found, declared any) (paths []string) {
	around := map[string][2]string{}
	document.Walk(declared, func(path document.Path, leaf any) {
		if text, _ := l.Target.Text(path, leaf); text.References != nil {
			around[path.String()] = [2]string{text.Value[:text.References[0].Start], text.Value[text.References[len(text.References)-1].End:]}
		}
	})
	document.Walk(found, func(path document.Path, leaf any) {
		text, _ := l.Target.Text(path, leaf)
		ends, declared := around[path.String()]
		if declared && text.References == nil && len(text.Value) > len(ends[0]+ends[1]) && strings.HasPrefix(text.Value, ends[0]) && strings.HasSuffix(text.Value, ends[1]) {
			paths = append(paths, path.String())
		}
	})
	return paths
}

// Grants reports whether a field gives a server a credential: in clear, or by a reference.
func (l Lens) Grants(prefix document.Path, value any) (grants bool) {
	document.Walk(value, func(path document.Path, leaf any) {
		path = slices.Concat(prefix, path)
		text, ok := l.Target.Text(path, leaf)
		named := slices.Contains(l.Target.Shape().Names, path[0].Key)
		grants = grants || ok && (l.Masker.Credentials(text) != nil ||
			named && (mask.SecretName(text.Value) || strings.Contains(path[0].Key, "token") || mask.SecretName(path[len(path)-1].Key)) ||
			slices.ContainsFunc(text.References, func(r mask.Reference) bool { return mask.SecretName(r.Name) || mask.SecretName(text.Name) }))
	})
	return grants
}
