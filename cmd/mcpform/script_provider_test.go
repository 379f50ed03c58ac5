package main

import (
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/schema"
)

// faultyProgram is the name under which the test binary serves faultyProvider.
const faultyProgram = "mcpform-provider-faulty"

// faultyProvider starts well, and fails in the middle of a call.
type faultyProvider struct{}

func (faultyProvider) Describe() *schema.Provider {
	return &schema.Provider{Name: "faulty", Attributes: []*schema.Attribute{{Name: "fault"}}}
}

func (faultyProvider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	switch fault, _ := s.Text("fault").Plain(); fault {
	case "panic":
		panic("MARKER")
	case "hang":
		time.Sleep(time.Minute)
	}
	return nil, nil
}

// cmdInstallFaulty is `installfaulty`: it puts the provider "faulty" on PATH.
func cmdInstallFaulty(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 0, "installfaulty")
	self, err := os.Executable()
	ts.Check(err)
	install(ts, self, faultyProgram)
}
