// Package docker provides servers that run in containers: one for each connection, or one that stays.
package docker

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/providers/sdk"
	"github.com/mcpform/mcpform/schema"
)

// Provider is the "docker" provider.
type Provider struct{}

// Describe implements sdk.Provider.
func (Provider) Describe() *schema.Provider {
	const list, number, block = schema.Type_LIST, schema.Type_NUMBER, schema.Type_BLOCK
	return &schema.Provider{
		Name:        "docker",
		Description: "An image. Each connection gets a container of its own, unless there is a service block.",
		Attributes: []*schema.Attribute{
			{Name: "image", Required: true, Description: "The image, with a tag or a digest."},
			{Name: "args", Type: list, Description: "Arguments, in place of the image's own."},
			{Name: "entrypoint", Description: "The program, in place of the image's own."},
			{Name: "env", Type: schema.Type_MAP, Description: "Variables of its environment."},
			{Name: "user", Description: `Who it runs as: "NAME", "UID" or "UID:GID".`},
			{Name: "mounts", Type: list, Description: `What it sees, as "./FOLDER:/TARGET" or "VOLUME:/TARGET"; read-only without ":rw".`},
			{Name: "cap_add", Type: list, Description: "Linux capabilities to give it; it has none by default."},
			{Name: "limits", Type: block, Description: "Limits on the container.", Attributes: []*schema.Attribute{
				{Name: "memory", Description: `The most memory, swap included, as "512m" or "2g".`},
				{Name: "cpus", Type: number, Description: "The most cores, as 0.5."},
				{Name: "pids", Type: number, Description: "The most processes and threads."},
				{Name: "disk", Description: `The most that it can write outside its mounts, as "1g".`},
			}},
			{Name: "network", Type: block, Description: "What it reaches, and what reaches it.", Attributes: []*schema.Attribute{
				{Name: "mode", Choices: []string{"bridge", "host", "none", "overlay"}, Description: "The kind of network; bridge by default."},
				{Name: "networks", Type: list, Description: "Networks to join. Apply creates those that are missing."},
				{Name: "ports", Type: list, Description: `Ports to publish on 127.0.0.1, as "8080:80" or "5353:53/udp".`},
				{Name: "dns", Type: list, Description: "Addresses of name servers."},
				{Name: "extra_hosts", Type: list, Description: `Further names that it knows, as "NAME:ADDRESS".`},
			}},
			{Name: "service", Type: block, Description: "Makes it one container that stays, which clients reach at a URL.", Attributes: []*schema.Attribute{
				{Name: "port", Type: number, Required: true, Description: "The port that the server listens on in the container."},
				{Name: "host_port", Type: number, Description: "The port on 127.0.0.1; the same by default."},
				{Name: "path", Description: "The path of its endpoint; /mcp by default."},
				{Name: "transport", Choices: []string{"http", "sse"}, Description: "Streamable HTTP (the default), or the older SSE."},
				{Name: "start_timeout", Description: `How long apply waits for it to answer; "60s" by default.`},
			}},
		},
	}
}

// Render implements sdk.Provider.
func (Provider) Render(s *schema.Server) (*schema.Launch, []*schema.Problem) {
	r := &renderer{server: s, container: &schema.Container{}}
	launch := &schema.Launch{Container: r.container, Args: s.List("args"), Env: s.Map("env")}
	r.CheckWords("args", launch.Args...)
	r.CheckEnv("env", launch.Env)
	r.image()
	r.program()
	r.limits()
	mode := r.network()
	if s.Value("service") == nil {
		return launch, r.Problems
	}
	transport := r.service(mode)
	return &schema.Launch{Transport: transport, Url: schema.Literal(r.container.ServiceURL()), Service: launch}, r.Problems
}

// renderer puts each attribute in the one form that the container's settings have.
type renderer struct {
	sdk.Problems
	server    *schema.Server
	container *schema.Container
}

// words returns an attribute that plans act on, and that therefore has to be known and fit to show.
func (r *renderer) words(attribute string) (words []string) {
	value := r.server.Value(strings.Split(attribute, ".")...)
	texts := value.GetList()
	if value.GetText() != nil {
		texts = []*schema.Text{value.Text}
	}
	for _, text := range texts {
		if word, plain := text.Plain(); plain && !text.Sensitive() {
			words = append(words, word)
		} else {
			r.Add(attribute, attribute+" cannot be a reference or sensitive", "Plans compare it with the engine, and show it. Write it out, or use a variable.")
		}
	}
	return words
}

// take adds the words of an attribute, as normal gives them back. It returns "" for one that is mistaken.
func (r *renderer) take(attribute, summary, detail string, normal func(string) string) {
	for _, word := range r.words(attribute) {
		if word = normal(word); word == "" {
			r.Add(attribute, summary, detail)
		} else if !slices.Contains(r.container.Words(attribute), word) {
			r.container.Add(attribute, schema.Literal(word))
		}
	}
}

// number adds a number that lies in a range. Only if the range starts at 1 does it have to be whole.
func (r *renderer) number(attribute string, least, most float64) {
	value := r.server.Value(strings.Split(attribute, ".")...)
	if value == nil {
		return
	}
	write := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	if n := value.Number; n < least || n > most || least == 1 && n != math.Trunc(n) {
		r.Add(attribute, fmt.Sprintf("%s has to be a %snumber from %s to %s", attribute, when(least == 1, "whole "), write(least), write(most)), "")
	} else {
		r.container.Add(attribute, schema.Literal(write(n)))
	}
}

func when(ok bool, word string) string {
	if !ok {
		return ""
	}
	return word
}

// consistsOf reports whether a word starts with a letter or digit, and has only those and some signs.
func consistsOf(word, signs string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return word != "" && strings.Trim(word, plain+signs) == "" && strings.Contains(plain, word[:1])
}
