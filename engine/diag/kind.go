package diag

import (
	"errors"
	"slices"
)

// Kind says what failed, for a caller that treats some failures apart. errors.Is finds it, also in a List.
type Kind string

// The kinds.
const (
	Docker    Kind = "Docker failed"
	Bitwarden Kind = "Bitwarden failed"
	// Stale is a plan that no longer fits what is there.
	Stale Kind = "the plan is stale"
)

func (k Kind) Error() string { return string(k) }

// Mark returns an error that reads as err does, and is of this kind too. A nil error stays nil.
func (k Kind) Mark(err error) error {
	if err == nil || k == "" {
		return err
	}
	// A list carries it in its diagnostics, which callers take out and reword.
	if list, ok := err.(List); ok { //nolint:errorlint // One that is wrapped keeps its wrapper.
		list = slices.Clone(list)
		k.set(list)
		return list
	}
	return marked{err, k}
}

func (k Kind) set(list List) {
	for i := range list {
		list[i].Kind = k
	}
}

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// KindOf returns an error's kind, or "".
func KindOf(err error) Kind {
	kind, _ := errors.AsType[Kind](err)
	return kind
}

// Unwrap returns the first kind that an error in the list has, if any.
func (l List) Unwrap() error {
	for _, d := range l {
		if d.Severity == Error && d.Kind != "" {
			return d.Kind
		}
	}
	return nil
}
