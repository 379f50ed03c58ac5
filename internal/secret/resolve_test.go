package secret

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for bw and op, when it is run under one of those names.
func TestMain(m *testing.M) {
	standIn := map[string]func([]string) (string, string){"bw": bw, "op": op}[strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")]
	if standIn == nil {
		m.Run()
		return
	}
	if calls, err := os.OpenFile(os.Getenv("CALLS"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(calls, os.Args[1:])
	}
	_, _ = io.ReadAll(os.Stdin)
	stdout, stderr := standIn(os.Args[1:])
	fmt.Print(stdout)
	if fmt.Fprint(os.Stderr, stderr); stderr != "" && os.Getenv("BW_CLEANEXIT") == "" {
		os.Exit(1)
	}
}

func bw(args []string) (stdout, stderr string) {
	switch session := os.Getenv("BW_SESSION"); {
	case session == "out":
		return "", "You are not logged in."
	case session == "hang":
		time.Sleep(time.Minute)
	case session == "hush-crash":
		return "", "\x1b[31mTypeError: bad session " + session
	case session != "good" && slices.Contains(args, "--nointeraction"):
		return "", "Vault is locked."
	case session != "good":
		return "\n", ""
	}
	var found []string
	search := args[len(args)-2]
	for i, name := range []string{"github", "github-work", "staging-db-old", "twin", "twin", "team/api"} {
		if id := fmt.Sprint("id-", i); id == search || strings.Contains(name, search) {
			found = append(found, fmt.Sprintf(`{"id":%q,"name":%q,"notes":null,"login":{"username":"me","password":"hush%d"},
				"fields":[{"name":"api key","value":"hush field","type":1}]}`, id, name, i))
		}
	}
	switch {
	case args[0] == "list":
		return "[" + strings.Join(found, ",") + "]", ""
	case len(found) == 0:
		return "", "Not found."
	case len(found) > 1:
		return "", "More than one result was found. Try getting a specific object by `id` instead.\nid-0\nid-1"
	}
	return found[0], ""
}

func op(args []string) (stdout, stderr string) {
	const failure = "[ERROR] 2026/01/01 10:00:00 could not read secret: "
	switch {
	case os.Getenv("OP_SERVICE_ACCOUNT_TOKEN") == "" || os.Getenv("BW_SESSION") != "":
		return "", failure + "authorization timeout"
	case slices.Equal(args, []string{"read", "--no-newline", "op://dev/my db/password"}):
		return "hush op", ""
	case strings.HasSuffix(args[2], "/blank"):
		return "", ""
	}
	return "", failure + `"x" isn't an item in the "dev" vault`
}

// withVaults returns a resolver whose PATH has only the stand-ins, and the file that lists their calls.
func withVaults(t *testing.T, environ ...string) (*Resolver, string) {
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	for _, name := range []string{"bw", "op"} {
		if runtime.GOOS == "windows" {
			must(t, os.WriteFile(filepath.Join(dir, name+".exe"), []byte(content(t, self)), 0o700))
		} else {
			must(t, os.Symlink(self, filepath.Join(dir, name)))
		}
	}
	calls := filepath.Join(dir, "calls")
	return &Resolver{Environ: append(environ, "PATH="+dir, "CALLS="+calls, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+dir)}, calls
}

func resolves(t *testing.T, r *Resolver, reference, want string) {
	t.Helper()
	if got, err := r.Resolve(t.Context(), reference); err != nil || got != want {
		t.Errorf("%s is %q, %v; want %q", reference, got, err, want)
	}
}

func cannotResolve(t *testing.T, r *Resolver, reference string, missing bool, phrase string) {
	t.Helper()
	_, err := r.Resolve(t.Context(), reference)
	fails(t, err, missing, phrase)
}

func TestBitwarden(t *testing.T) {
	r, calls := withVaults(t, "BW_SESSION=good", "BW_CLEANEXIT=true")
	resolves(t, r, "bw://github-work/password", "hush1")
	resolves(t, r, "bw://github-work/api key", "hush field")
	resolves(t, r, "bw://github/password", "hush0")
	resolves(t, r, "bw://github/username", "me")
	cannotResolve(t, r, "bw://github/apikey", true, `Did you mean "api key"?`)
	cannotResolve(t, r, "bw://github/notes", false, "empty")
	cannotResolve(t, r, "bw://--help/password", false, "flag")
	cannotResolve(t, r, "bw://github", false, "bw://ITEM/FIELD")
	if text := content(t, calls); strings.Count(text, "\n") != 3 {
		t.Errorf("want one call for a plain name and two for an ambiguous one:\n%s", text)
	}
	resolves(t, r, "bw://id-4/password", "hush4")
	resolves(t, r, "bw://team/api/password", "hush5")
	cannotResolve(t, r, "bw://staging-db/password", false, `"staging-db-old"`)
	cannotResolve(t, r, "bw://twin/password", false, "id-3, id-4")
	cannotResolve(t, r, "bw://nothing/password", true, "bw sync")
}

func TestAVaultThatCannotBeReadIsNotAnAbsence(t *testing.T) {
	for session, phrase := range map[string]string{"": "bw unlock", "out": "bw login", "hush-crash": "TypeError"} {
		r, _ := withVaults(t, "BW_SESSION="+session)
		cannotResolve(t, r, "bw://github/password", false, phrase)
	}
	r, _ := withVaults(t, "BW_SESSION=hang")
	cannotResolve(t, r, "op://dev/my db/password", false, "op signin")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := r.Resolve(ctx, "bw://github/password")
	fails(t, err, false, "in time")
	cannotResolve(t, &Resolver{}, "bw://github/password", false, "npm install")
	cannotResolve(t, &Resolver{}, "op://a/b/c", false, "not on the PATH")
}

func TestOnePassword(t *testing.T) {
	r, _ := withVaults(t, "OP_SERVICE_ACCOUNT_TOKEN=hush", "BW_SESSION=good")
	resolves(t, r, "op://dev/my db/password", "hush op")
	cannotResolve(t, r, "op://dev/x/password", true, "isn't an item")
	cannotResolve(t, r, "op://dev/x/blank", false, "empty")
	cannotResolve(t, r, "op://dev/x", false, "op://VAULT/ITEM/FIELD")
}

func TestFiles(t *testing.T) {
	r := &Resolver{Store: open(t.TempDir(), ""), Repository: "shop", Project: t.TempDir(), Home: t.TempDir()}
	write := func(text string) { must(t, os.WriteFile(filepath.Join(r.Project, "f"), []byte(text), 0o600)) }
	for text, want := range map[string]string{
		"a": "a", "a \n\n": "a \n", "\ufeffa\r\n": "a", "\xff\xfea\x00\xe9\x00\r\x00\n\x00": "aé", "\xfe\xff\x00a": "a", "a\xff": "a\xff",
	} {
		write(text)
		resolves(t, r, "file:f", want)
	}
	for line, want := range map[string]string{
		`K=pa$SWORD${A}$(x)`: `pa$SWORD${A}$(x)`, `export K = "$A\$B"`: `$A$B`, `K='a\n$A'`: `a\n$A`, `K="a\nb"`: "a\nb",
		`K="say \"hi\""`: `say "hi"`, `K="C:\dir\\"`: `C:\dir\`, `K=a\\b\"`: `a\\b\"`, `K=a#b # c # d`: "a#b", `K="a # b" # c`: "a # b",
		"K=\"a\r\nb\"": "a\nb", "K=old\r\nK=new==": "new==",
	} {
		write("\ufeff# note\r\nA=1\r\n" + line + "\r\nZ=2")
		resolves(t, r, "dotenv:f#K", want)
	}
	write("TOKEN=hush\nBLANK= # fill this in\nhushAAAA=\n")
	cannotResolve(t, r, "dotenv:f#TOKN", true, `Did you mean "TOKEN"?`)
	cannotResolve(t, r, "dotenv:f#ELSEWHERE", true, "Add a line")
	cannotResolve(t, r, "dotenv:f#BLANK", false, "empty")
	cannotResolve(t, r, "dotenv:f", false, "PATH#KEY")
	write(`K="hush`)
	cannotResolve(t, r, "dotenv:f#K", false, "close every quote")
	write(strings.Repeat("x", maxFile+1))
	cannotResolve(t, r, "file:f", false, "4 MB")
	cannotResolve(t, r, "file:.", false, "regular")
	cannotResolve(t, r, "file:~/token", true, filepath.Join(r.Home, "token"))
	cannotResolve(t, r, "vault://hush", false, "no known form")
	set(t, r.Store, "shop", "file", "hush")
	resolves(t, r, "file", "hush")
}

func TestSearchingBitwardenGivesOnlyNames(t *testing.T) {
	r, _ := withVaults(t, "BW_SESSION=good")
	items, err := r.SearchBitwarden(t.Context(), "--work")
	must(t, err)
	if got := fmt.Sprint(items); got != "[{id-1 github-work [password username api key]}]" {
		t.Fatalf("found %s", got)
	}
	resolves(t, r, items[0].Reference("api key"), "hush field")
	r, _ = withVaults(t)
	_, err = r.SearchBitwarden(t.Context(), "work")
	fails(t, err, false, "bw unlock")
}
