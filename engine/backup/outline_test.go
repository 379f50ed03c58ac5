package backup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpform/mcpform/engine/client"
)

func TestOutlineHasTheNamesAndNoticesDamage(t *testing.T) {
	store, state := Store(t.TempDir()), State{Content: &Content{`{"before": {`}}
	b := &Backup{Time: time.Now(), Reason: "apply", Tables: []Table{{
		Place:   client.Place{Table: []string{"mcpServers"}},
		Entries: []Entry{{Name: "before", Before: state, After: state}, {Name: "{", After: state}},
	}}}
	if err := store.Begin(b); err != nil {
		t.Fatal(err)
	} else if err := store.Save(b); err != nil {
		t.Fatal(err)
	}
	got, err := store.Outline(b.ID)
	b.Tables[0].Entries = []Entry{{Name: "before"}, {Name: "{"}}
	if err != nil || string(got.encode()) != string(b.encode()) {
		t.Fatalf("got %s and error %v, want %s", got.encode(), err, b.encode())
	}
	path := filepath.Join(string(store), b.ID, manifest)
	data, _ := os.ReadFile(path)
	for end := range len(data) {
		if err := os.WriteFile(path, data[:end], 0o600); err != nil {
			t.Fatal(err)
		} else if _, err := store.Outline(b.ID); err == nil {
			t.Errorf("no error for %s", data[:end])
		}
	}
}
