package console

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mcpform/mcpform/engine/diag"
)

func TestCodeFollowsTheKindAndNotTheWords(t *testing.T) {
	var collected diag.List
	collected.Add(diag.New("first", ""))
	collected.Add(fmt.Errorf("then: %w", diag.Docker.Mark(errors.New("down"))))
	for _, c := range []struct {
		err  error
		want code
	}{
		{diag.New(`the server says "Bitwarden did not come up"`, ""), codeValidation},
		{diag.Bitwarden.Mark(diag.New("locked", "")), codeBitwarden},
		{fmt.Errorf("cannot write: %w", diag.Stale.Mark(errors.New("changed"))), codeConflict},
		{collected, codeDocker},
		{errors.New("Docker engine"), codeInternal},
	} {
		if got := failure(c.err).Problem.Code; got != c.want.name {
			t.Errorf("%v: %s, want %s", c.err, got, c.want.name)
		}
	}
}
