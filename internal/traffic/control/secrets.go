package control

import (
	"fmt"
	"sync"

	"github.com/mcpform/mcpform/internal/traffic"
)

// masker replaces the known secrets in a frame by their names, as recordings do, and back.
type masker struct {
	values map[string]string
	hider  func() *traffic.Hider
}

func newMasker(values map[string]string) masker {
	return masker{values, sync.OnceValue(func() *traffic.Hider { return traffic.NewHider(values) })}
}

func (m masker) mask(frame []byte) []byte { return m.hider().JSON(frame) }

// unmask gives an edit the values again, but only of the secrets that the message had before.
func (m masker) unmask(edit, masked []byte) ([]byte, error) {
	had := map[string]bool{}
	_, _ = traffic.Reveal(masked, func(name string) (string, error) {
		had[name] = true
		return "", nil
	})
	return traffic.Reveal(edit, func(name string) (string, error) {
		if !had[name] {
			return "", fmt.Errorf("the message did not have the secret %q", name)
		}
		return m.values[name], nil
	})
}
