//go:build linux || darwin

package process

import (
	"os"
	"testing"
	"time"
)

func TestMeasureFindsATreeByItsLabel(t *testing.T) {
	state := t.TempDir()
	p, err := Start(Spec{Argv: []string{"sh", "-c", "(while :; do :; done) & wait"}, Env: os.Environ(), State: state, Label: "busy"})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	var u Usage
	for deadline := time.Now().Add(time.Minute); err == nil && (u.Processes < 2 || u.CPUPercent == 0) && time.Now().Before(deadline); {
		u, err = Measure(state, "busy")
	}
	if err != nil || u.Running != 1 || u.Processes != 2 || u.CPUPercent == 0 || u.MemoryBytes == 0 {
		t.Errorf("got %+v, %v", u, err)
	}
	if u, _ := Measure(state, "other"); u != (Usage{}) {
		t.Errorf("another label has %+v", u)
	}
	p.Stop()
	if u, _ := Measure(state, "busy"); u != (Usage{}) {
		t.Errorf("after the end: %+v", u)
	}
}
