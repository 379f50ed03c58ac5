package mcp

import "testing"

func TestANullMemberBesideTheOtherIsNoMember(t *testing.T) {
	for frame, want := range map[string][2]string{
		`{"id":1,"result":null,"error":{"code":1}}`: {"", `{"code":1}`},
		`{"id":1,"result":{},"error":null}`:         {"{}", ""},
		`{"id":1,"result":null,"error":null}`:       {"null", ""},
	} {
		m, _ := Peek([]byte(frame))
		if got := [2]string{string(m.Result), string(m.Failure())}; got != want || !m.IsResponse() {
			t.Errorf("%s has the result and the failure %q, want %q", frame, got, want)
		}
	}
}
