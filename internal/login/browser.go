package login

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
)

// callback waits on loopback for the browser to come back.
type callback struct {
	uri, state string
	answer     chan url.Values
	server     *http.Server
}

// listen opens a port, or with 0 any.
func listen(port int, state string) (*callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, diag.New(fmt.Sprintf("cannot wait for the browser: %v", err), "Stop what uses the port, or change callback_port.")
	}
	c := &callback{uri: "http://" + listener.Addr().String() + "/callback", state: state, answer: make(chan url.Values, 1)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: patience}
	go func() { _ = c.server.Serve(listener) }()
	if port != 0 {
		// This is Claude Code's form too, so one registration serves both.
		c.uri = fmt.Sprintf("http://localhost:%d/callback", port)
		if listener, err := net.Listen("tcp", "[::1]:"+strconv.Itoa(port)); err == nil {
			go func() { _ = c.server.Serve(listener) }()
		}
	}
	return c, nil
}

// ServeHTTP takes the first request that has the state. No other ends the wait.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/callback" || r.URL.Query().Get("state") != c.state {
		http.Error(w, "This is not the login that mcpform is waiting for.", http.StatusBadRequest)
		return
	}
	const page = "mcpform has the answer. Close this page, and return to the terminal.\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
	select {
	case c.answer <- r.URL.Query():
	default:
	}
}

func (c *callback) close() { _ = c.server.Close() }

// Browse opens an http(s) address with $BROWSER, or else with the system's browser. No shell sees it.
func Browse(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the address is not http or https")
	}
	choices := filepath.SplitList(os.Getenv("BROWSER"))
	switch {
	case len(choices) > 0:
	case runtime.GOOS == "darwin":
		choices = []string{"open"}
	case runtime.GOOS == "windows":
		choices = []string{"rundll32 url.dll,FileProtocolHandler"}
	default:
		choices = []string{"xdg-open"}
	}
	var err error
	for _, choice := range choices {
		words := strings.Fields(choice)
		if _, missing := exec.LookPath(choice); missing == nil || len(words) == 0 {
			words = []string{choice} // A path may have spaces.
		}
		cmd := exec.Command(words[0], append(slices.DeleteFunc(words[1:], func(word string) bool { return word == "%s" }), address)...)
		cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { name, _, _ := strings.Cut(pair, "="); return launcher.Withheld(name) })
		if err = cmd.Start(); err == nil {
			go func() { _ = cmd.Wait() }()
			return nil
		}
	}
	return err
}
