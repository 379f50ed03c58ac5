package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/backup"
)

func TestOnlyTheNewestReplacedCopiesStay(t *testing.T) {
	state := t.TempDir()
	dir := filepath.Join(state, replacedName)
	for i := range backup.KeepCount + 1 {
		if err := os.MkdirAll(filepath.Join(dir, fmt.Sprintf("20200101-%06d-1", i)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	w := &Workspace{engine: engine.New(engine.Options{Dir: state, State: state, Home: t.TempDir()})}
	places, err := w.keepCopies(map[string][]byte{"mcpform.hcl": []byte("earlier")})
	if data, _ := os.ReadFile(places["mcpform.hcl"]); err != nil || string(data) != "earlier" {
		t.Fatalf("the copy holds %q: %v", data, err)
	}
	if left, _ := os.ReadDir(dir); len(left) != backup.KeepCount || left[0].Name() != "20200101-000002-1" {
		t.Errorf("%d copies are left, from %s", len(left), left[0].Name())
	}
}
