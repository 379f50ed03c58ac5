package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/mcpform/mcpform/engine/diag"
)

// open returns a store that never reaches the machine's keyring.
func open(state, key string) *Store {
	return Open(state, func(name string) string { return map[string]string{keyringVariable: "off", keyVariable: key}[name] })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func set(t *testing.T, s *Store, repository, name, value string) bool {
	t.Helper()
	replaced, err := s.Set(Item{Name: name, Repository: repository}, value)
	must(t, err)
	return replaced
}

func holds(t *testing.T, s *Store, repository, name, want string) Item {
	t.Helper()
	got, item, err := s.Get(repository, name)
	if err != nil || got != want {
		t.Fatalf("%s in %q is %q, %v; want %q", name, repository, got, err, want)
	}
	return item
}

// fails requires an error with advice and a phrase, and none of the tests' values, which all have "hush" in them.
func fails(t *testing.T, err error, missing bool, phrase string) {
	t.Helper()
	list, ok := errors.AsType[diag.List](err)
	if !ok || list[0].Detail == "" {
		t.Fatalf("want an error with advice and %q, got %v", phrase, err)
	}
	text := list[0].Summary + "\n" + list[0].Detail
	if errors.Is(err, ErrNotFound) != missing || !strings.Contains(text, phrase) || strings.Contains(text, "hush") {
		t.Errorf("want %q and not found = %t, got %t:\n%s", phrase, missing, errors.Is(err, ErrNotFound), text)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// refuses requires that nothing can be read or changed.
func refuses(t *testing.T, s *Store, phrase string) {
	t.Helper()
	before := content(t, s.path())
	_, _, err := s.Get("", "db")
	fails(t, err, false, phrase)
	_, err = s.Set(Item{Name: "other"}, "hush")
	fails(t, err, false, phrase)
	fails(t, s.Remove("", "db"), false, phrase)
	if content(t, s.path()) != before {
		t.Error("the store was overwritten")
	}
}

func TestNamesBelongToRepositories(t *testing.T) {
	state := t.TempDir()
	s := open(state, "")
	_, _, err := s.Get("shop", "database")
	fails(t, err, true, "mcpform secret set database")
	if entries, _ := os.ReadDir(state); len(entries) > 0 {
		t.Fatalf("a read wrote %v", entries)
	}
	set(t, s, "", "database", "hush global")
	set(t, s, "shop", "database", "hush old")
	first := holds(t, s, "shop", "database", "hush old")
	if !set(t, s, "shop", "database", "hush \xff\n") || set(t, s, "caf\xe9", "own", "hush") {
		t.Error("Set is wrong about what it replaced")
	}
	s = open(state, "")
	if item := holds(t, s, "shop", "database", "hush \xff\n"); !item.Created.Equal(first.Created) || item.Updated.Before(first.Updated) {
		t.Errorf("%v became %v", first, item)
	}
	holds(t, s, "caf\xe9", "own", "hush")
	holds(t, s, "blog", "database", "hush global")
	_, _, err = s.Get("shop", "databse")
	fails(t, err, true, `Did you mean "database"?`)
	_, _, err = s.Get("shop", "own")
	fails(t, err, true, "Another repository")
	must(t, s.Remove("shop", "database"))
	fails(t, s.Remove("shop", "database"), true, "--global")
	if items, err := s.List(); err != nil || len(items) != 2 || items[0].Name != "database" {
		t.Errorf("the list is %v, %v", items, err)
	}
	if text := content(t, s.path()); strings.Contains(text, "hush") || strings.Contains(text, "database") {
		t.Errorf("the store is in clear:\n%s", text)
	}
	must(t, os.Chmod(s.path(), 0o644))
	set(t, s, "", "more", "hush")
	for _, path := range []string{s.dir, s.path(), s.keyPath()} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private (%v)", path, err)
		}
	}
}

func TestSetChecksAndGuesses(t *testing.T) {
	s := open(t.TempDir(), "")
	for value, phrase := range map[string]string{"": "empty", "hush\x00": "NUL", strings.Repeat("x", MaxValue+1): "1 MB"} {
		_, err := s.Set(Item{Name: "db"}, value)
		fails(t, err, false, phrase)
	}
	for _, item := range []Item{{}, {Name: "a:b"}, {Name: "db=hush"}, {Name: "db", Type: "pin"}} {
		_, err := s.Set(item, "hush")
		fails(t, err, false, "is not a")
	}
	for _, c := range [][3]string{
		{"tls/key", "-----BEGIN X", "certificate"}, {"DB_PASSWORD", "sk-1", "password"}, {"github", "ghp_1", "token"}, {"openai", "sk-1", "api_key"},
	} {
		set(t, s, "", c[0], c[1])
		if item := holds(t, s, "", c[0], c[1]); item.Type != c[2] {
			t.Errorf("%s is a %s, want %s", c[0], item.Type, c[2])
		}
	}
}

func TestConcurrentSetsLoseNothing(t *testing.T) {
	state := t.TempDir()
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			s, name := open(state, ""), fmt.Sprint("n", i)
			_, err := s.Set(Item{Name: name}, name)
			if value, _, again := s.Get("", name); err != nil || value != name {
				t.Errorf("%s: %v, %v", name, err, again)
			}
		})
	}
	group.Wait()
	if items, err := open(state, "").List(); len(items) != 12 {
		t.Errorf("%d are left (%v)", len(items), err)
	}
}

func TestKeyInTheEnvironment(t *testing.T) {
	state, raw := t.TempDir(), []byte(strings.Repeat("\xfb", keySize))
	set(t, open(state, fmt.Sprintf("%x", raw)), "", "db", "hush")
	holds(t, open(state, base64.StdEncoding.EncodeToString(raw)+"\n"), "", "db", "hush")
	holds(t, open(state, base64.RawURLEncoding.EncodeToString(raw)), "", "db", "hush")
	refuses(t, open(state, ""), "MCPFORM_SECRET_KEY, which is not set")
	refuses(t, open(state, "hush, a wrong one"), "does not open")

	state = t.TempDir()
	set(t, open(state, "a phrase"), "", "db", "hush")
	holds(t, open(state, "a phrase"), "", "db", "hush")
}

func TestKeyInAFile(t *testing.T) {
	state := t.TempDir()
	s := open(state, "")
	set(t, s, "", "db", "hush")
	holds(t, open(state, "set later, and not this store's key"), "", "db", "hush")
	must(t, os.Remove(s.keyPath()))
	refuses(t, open(state, ""), "which is missing")
}

func TestKeyInTheKeyring(t *testing.T) {
	items := map[string]string{}
	with := func(state string) *Store {
		s := open(state, "")
		s.keyring = systemKeyring{
			reachable: func(bool) error { return nil },
			set:       func(_, id, key string) error { items[id] = key; return nil },
			remove:    func(_, id string) error { delete(items, id); return nil },
			get: func(_, id string) (string, error) {
				if items[id] == "" {
					return "", keyring.ErrNotFound
				}
				return items[id], nil
			},
			wait: time.Minute,
		}
		return s
	}
	state := t.TempDir()
	set(t, with(state), "", "db", "hush")
	set(t, with(t.TempDir()), "", "db", "hush too")
	holds(t, with(state), "", "db", "hush")
	if keys, _ := filepath.Glob(with(state).keyPath()); len(items) != 2 || len(keys) > 0 {
		t.Errorf("two stores have %d items, and the key files %v", len(items), keys)
	}
	refuses(t, open(state, ""), "MCPFORM_KEYRING is off")

	// A purge takes this store's key alone, and says so if it cannot.
	purged := t.TempDir()
	set(t, with(purged), "", "db", "hush")
	if err := open(purged, "").DropKey(); err == nil || len(items) != 3 {
		t.Errorf("without the keyring: %v, and %d items", err, len(items))
	}
	if err := with(purged).DropKey(); err != nil || len(items) != 2 {
		t.Errorf("with the keyring: %v, and %d items", err, len(items))
	}
	holds(t, with(state), "", "db", "hush")

	hung, end := with(state), make(chan struct{})
	defer close(end)
	hung.keyring.wait, hung.keyring.get = time.Millisecond, func(string, string) (string, error) { <-end; return "", nil }
	refuses(t, hung, "no answer")
	clear(items)
	refuses(t, with(state), "no longer has it")

	state = t.TempDir()
	broken := with(state)
	broken.keyring.set = func(string, string, string) error { return errors.New("no service") }
	set(t, broken, "", "db", "hush")
	holds(t, open(state, ""), "", "db", "hush")
}

func TestNoSessionBusIsStarted(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		t.Skip("the keyring needs no bus here")
	}
	t.Setenv(keyringVariable, "")
	for address, want := range map[string]bool{"": false, "autolaunch:": false, "unix:path=" + t.TempDir(): true} {
		t.Setenv(busVariable, address)
		if err := reachable(os.Getenv, true); (err == nil) != want {
			t.Errorf("with the bus %q: %v", address, err)
		}
	}
}

func TestDamageIsNeverOverwritten(t *testing.T) {
	s := open(t.TempDir(), "")
	set(t, s, "", "db", "hush")
	good := content(t, s.path())
	var e envelope
	must(t, json.Unmarshal([]byte(good), &e))
	e.Sealed[20] ^= 1
	flipped, _ := json.Marshal(e)
	for text, phrase := range map[string]string{
		"": "damaged", good[:len(good)/2]: "damaged", string(flipped): "damaged", `{"format_version":1}`: "damaged",
		strings.Replace(good, `"file"`, `"moon"`, 1): "damaged", `{"format_version":3}`: "newer",
	} {
		must(t, os.WriteFile(s.path(), []byte(text), 0o600))
		refuses(t, s, phrase)
	}
}
