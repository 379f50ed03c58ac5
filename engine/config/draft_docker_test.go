package config

import (
	"testing"

	"github.com/mcpform/mcpform/schema"
)

func TestDraftOfService(t *testing.T) {
	c := &schema.Container{Image: "web:1"}
	c.Add("service.path", schema.Literal("/sse"))
	c.Add("service.port", schema.Literal("8080"))
	c.Add("service.transport", schema.Literal("sse"))
	launch := &schema.Launch{Transport: schema.Transport_SSE, Url: schema.Literal(c.ServiceURL()), Service: &schema.Launch{Container: c}}
	const want = `server "docker" "web" {
  image = "web:1"

  service {
    port      = 8080
    path      = "/sse"
    transport = "sse"
  }
}
`
	if got := (&Draft{Name: "web", Scope: schema.Project, Launch: launch}).HCL(schema.Project); got != want {
		t.Errorf("got\n%s", got)
	}
}
