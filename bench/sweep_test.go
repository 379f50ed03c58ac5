package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestSweepCoversEverything(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mcpform.exe")
	if output, err := exec.Command("go", "build", "-o", path, "../cmd/mcpform").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// Leaving some out shows that a lack is noticed.
	left := []string{"DELETE /api/v1/jobs/{id}", "backup prune"}
	steps := slices.DeleteFunc(slices.Concat(paragraphs(sweepScript)...), func(s *step) bool {
		return s.do == "DELETE /api/v1/jobs/{job}" || s.do == "backup prune --keep 1"
	})
	if got, err := uncovered(t.Context(), path, steps); err != nil || !slices.Equal(got, left) {
		t.Errorf("got %q and error %v, want %q; give each other one a step in sweep.txt", got, err, left)
	}
}
