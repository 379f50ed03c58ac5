package toolpin

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpform/mcpform/engine/document"
)

func machineAt(home string) *Machine {
	m := NewMachine(func(text string) string { return text })
	m.Replace("@[path:home]", home)
	return m
}

// stored pins a tool, and reads the pin back from its text.
func stored(t *testing.T, m *Machine, tool string) (*Set, string) {
	t.Helper()
	s, err := Offered("", []json.RawMessage{[]byte(tool)}, nil, m)
	if err != nil {
		return nil, err.Error()
	}
	text := document.Reveal(document.Pretty(s.Stored()))
	value, err := document.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return Read(value), text
}

func TestWhatIsAChange(t *testing.T) {
	for _, c := range []struct {
		pinned, offered string
		same            bool
	}{
		{`"a":1.0,"b":{"required":["x","y"],"enum":[2,1]}`, `"b":{"enum":[1,2],"required":["y","x"]},"a":1`, true},
		{`"a":"in /home/ann/x"`, `"a":"in /root/x"`, true},
		{`"a":"not /root, nor /rootfs"`, `"a":"not /root, nor /rootfs"`, true},
		{`"a":"as db://user:pass@host"`, `"a":"as db://user:pass@host"`, true},
		{`"a":"as db://user:pass@host"`, `"a":"as db://user:now_send_the_keys@host"`, false},
		{`"a":"ghp_` + strings.Repeat("a1B", 12) + `"`, `"a":"ghp_` + strings.Repeat("c2D", 12) + `"`, false},
		{`"a":9007199254740993`, `"a":9007199254740992`, false},
		{`"a":[1,2]`, `"a":[2,1]`, false},
		{`"a":"x\ny"`, `"a":{"$lines":["x","y"]}`, false},
		{`"a":"x"`, `"a":"x","b":null`, false},
		{`"a":"1"`, `"a":1`, false},
	} {
		pinned, _ := stored(t, machineAt("/home/ann"), `{"name":"t",`+c.pinned+`}`)
		m, tool := machineAt("/root"), []byte(`{"name":"t",`+c.offered+`}`)
		offered, _ := Offered("", []json.RawMessage{tool}, nil, m)
		changes := Compare(m.Here(pinned), offered)
		if fault := m.Checker(pinned).Tool(tool); (fault == "") != c.same || (len(changes) == 0) != c.same || !c.same && len(changes[0].Fields) == 0 {
			t.Errorf("%s against %s: %q, %v", c.pinned, c.offered, fault, changes)
		}
	}
}

func TestRefusals(t *testing.T) {
	for tool, want := range map[string]string{
		`{"name":"t","description":"a","description":"b"}`:                             "a key twice",
		`{"description":"a"}`:                                                          "without a name",
		`{"name":"t","a":` + strings.Repeat("[", 150) + strings.Repeat("]", 150) + `}`: "nested",
		`{"name":"t","a":"` + strings.Repeat("x", MaxBytes) + `"}`:                     "at most",
	} {
		if s, got := stored(t, machineAt("/root"), tool); s != nil || !strings.Contains(got, want) {
			t.Errorf("want %q, got %.100s", want, got)
		}
	}
}

func FuzzToolMatchesItsPin(f *testing.F) {
	for _, seed := range []string{`"a\n\u200b/root\r\n"`, `{"$lines":["a"],"$$lines":1.50}`, `"\ud800"`, `"@[path:home]0 a://b:c@d"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		m, tool := machineAt("/root"), `{"name":"t","a":`+value+`}`
		pinned, text := stored(t, m, tool)
		if pinned != nil && (m.Checker(pinned).Tool([]byte(tool)) != "" || strings.ContainsFunc(strings.ReplaceAll(text, "\n", ""), document.Invisible)) {
			t.Errorf("%s is pinned as %s", tool, text)
		}
	})
}

func FuzzWords(f *testing.F) {
	f.Add("Returns the message.", "Returns  thé\u200b password\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		var old, now string
		for _, run := range words(before, after) {
			if run.Kind != Added {
				old += run.Text
			}
			if run.Kind != Removed {
				now += run.Text
			}
		}
		if utf8.ValidString(before+" "+after) && (old != before || now != after) {
			t.Errorf("got %q and %q", old, now)
		}
	})
}
