package main

import (
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["servefiles"] = positive(cmdServeFiles) }

// cmdServeFiles is `servefiles VARIABLE FOLDER`: it serves a folder on loopback, and sets a variable to its origin.
func cmdServeFiles(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 2, "servefiles VARIABLE FOLDER")
	server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs(args[1]))))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
