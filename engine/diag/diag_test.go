package diag

import "testing"

func TestUnknownOffersEachChoiceOnce(t *testing.T) {
	choices := []string{"wiki", "files", "wiki"}
	var got List
	got.Add(Unknown([]string{"wiki"}, choices, "no %q"))
	got.Add(Unknown([]string{"files", "tracker"}, choices, "no %q"))
	if len(got) != 1 || got[0].Summary != `no "tracker"` || got[0].Detail != "Choose from: files, wiki." {
		t.Errorf("got %#v", got)
	}
}
