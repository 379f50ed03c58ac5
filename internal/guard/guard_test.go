package guard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRequests(t *testing.T) {
	l, err := Listen(Options{Address: "0", Token: "right\n", Hosts: []string{"Proxy.Example"}})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if !l.Loopback || l.Made || !strings.HasPrefix(l.URL, "http://127.0.0.1:") || strings.HasSuffix(l.URL, ":0") {
		t.Fatalf("a bare port gave %+v", l)
	}
	const own, right = "127.0.0.1:80", "Bearer right"
	for _, c := range []struct {
		host, authorization, origin, site string
		want                              int
	}{
		{own, right, "", "", 200},
		{"LOCALHOST:80", "bearer  right", "http://localhost:80", "same-origin", 200},
		{"[::1]:80", right, "", "none", 200},
		{"proxy.example", right, "https://proxy.example", "", 200},
		{own, "", "", "", 401},
		{own, "Bearer ", "", "", 401},
		{own, "Bearer righ", "", "", 401},
		{own, "Basic right", "", "", 401},
		{"foreign.example:80", right, "", "", 403},
		{"foreign.example:80", right, "http://foreign.example:80", "", 403},
		{"localhost.foreign.example", right, "", "", 403},
		{"192.0.2.1:80", right, "", "", 403},
		{"", right, "", "", 403},
		{own, right, "http://foreign.example:80", "", 403},
		{own, right, "http://127.0.0.1:81", "", 403},
		{own, right, "null", "", 403},
		{own, right, "", "cross-site", 403},
	} {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Host = c.host
		for name, value := range map[string]string{"Authorization": c.authorization, "Origin": c.origin, "Sec-Fetch-Site": c.site} {
			if value != "" {
				r.Header.Set(name, value)
			}
		}
		passed := false
		l.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { passed = true })).ServeHTTP(w, r)
		if w.Code != c.want || passed != (c.want == 200) {
			t.Errorf("%+v: status %d, passed %t", c, w.Code, passed)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for phrase, o := range map[string]Options{
		"loopback only":          {Address: "0.0.0.0:0", NoAuth: true},
		"on loopback":            {Address: "[::]:0", NoAuth: true},
		"not an address":         {Address: "65536"},
		"to listen on":           {Address: "http://localhost:80"},
		"cannot be sent":         {Address: "0", Token: "two words"},
		"not the name of a host": {Address: "0", Hosts: []string{"http://proxy.example"}},
	} {
		if _, err := Listen(o); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}
