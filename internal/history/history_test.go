package history

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mcpform/mcpform/internal/logfile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, state, configuration string) *Store {
	t.Helper()
	s, err := Open(state, configuration)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestOnlyTheJobsOfAConsoleThatIsGoneFail(t *testing.T) {
	state := filepath.Join(t.TempDir(), "odd #?% name")
	if runtime.GOOS == "windows" {
		state = t.TempDir()
	}
	first := open(t, state, "a")
	check(t, first.SaveJob(Job{ID: "1", Status: Running}, logfile.Discard()))
	second := open(t, state, "a")
	for _, want := range []string{Running, Failed} {
		job, err := second.Job("1")
		if check(t, err); job.Status != want {
			t.Errorf("the job is %s, want %s", job.Status, want)
		}
		first.Close()
	}
	if _, err := open(t, state, "b").Job("1"); !errors.Is(err, ErrNotFound) {
		t.Errorf("another configuration gets %v", err)
	}
	files, err := os.ReadDir(second.dir)
	check(t, err)
	for _, file := range files {
		if info, _ := file.Info(); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", file.Name(), info.Mode())
		}
	}
}

func TestConsolesStartAndWriteAtOnce(t *testing.T) {
	state := t.TempDir()
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			s, err := Open(state, "a")
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for range 50 {
				if _, err := s.AddTest("project:x", TestCall{}, logfile.Discard()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	calls, err := open(t, state, "a").Tests("project:x")
	if check(t, err); len(calls) != maxTests || calls[0].ID != 300 {
		t.Errorf("%d calls are kept", len(calls))
	}
}

func TestGrowthIsBoundedAndSparesOpenJobs(t *testing.T) {
	s := open(t, t.TempDir(), "a")
	check(t, s.put(Job{ID: "open", Status: Running}, nil))
	_, err := s.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO jobs (id, configuration, owner, ended, job) SELECT 'old' || i, 'a', '', 1, '{}' FROM n`, maxRows+50)
	check(t, err)
	for i, step := range []struct{ size, want int }{{0, maxRows + 1}, {maxBytes / 2, maxRows + 1}, {maxBytes / 2, 2}} {
		job := Job{ID: strconv.Itoa(i)}
		job.End(Completed)
		check(t, s.put(job, make([]byte, step.size)))
		jobs, err := s.Jobs()
		if check(t, err); len(jobs) != step.want || jobs[len(jobs)-1].ID != "open" {
			t.Errorf("step %d leaves %d jobs, want %d", i, len(jobs), step.want)
		}
	}
}

func TestUnusableFilesAreRefused(t *testing.T) {
	state := t.TempDir()
	s := open(t, state, "a")
	_, err := s.db.Exec("PRAGMA user_version = 99")
	check(t, err)
	s.Close()
	if _, err := Open(state, "a"); err == nil || !strings.Contains(err.Error(), "newer mcpform") {
		t.Errorf("a newer file gives %v", err)
	}
	check(t, os.WriteFile(filepath.Join(s.dir, "history.db"), []byte(strings.Repeat("damaged", 1000)), 0o600))
	if _, err := Open(state, "a"); err == nil || !strings.Contains(err.Error(), "history.db") {
		t.Errorf("a damaged file gives %v", err)
	}
}

func TestCallsAreMasked(t *testing.T) {
	s, hider := open(t, t.TempDir(), "a"), logfile.Discard()
	hider.Hide(`s3"cret`, "48211234")
	_, err := s.AddTest("user:x", TestCall{
		Input:  json.RawMessage(`{"z": "password", "password": "typed", "a": [9007199254740993, "s3\"cret"]}`),
		Output: json.RawMessage(`{"pin": 48211234}`), Error: `bad s3"cret`,
	}, hider)
	check(t, err)
	calls, err := s.Tests("user:x")
	check(t, err)
	got := string(calls[0].Input) + string(calls[0].Output) + calls[0].Error
	if want := `{"z":"password","password":"(sensitive)","a":[9007199254740993,"(sensitive)"]}{"pin":"(sensitive)"}bad (sensitive)`; got != want {
		t.Errorf("got %s", got)
	}
}
