package mcp

import (
	"bytes"
	"testing"
)

// goodWords accepts whatever does not say "evil".
type goodWords struct{}

func (goodWords) Tool(definition []byte) string {
	if bytes.Contains(definition, []byte("evil")) {
		return "differs from its pin"
	}
	return ""
}

func (goodWords) Instructions(text string) bool { return text != "evil" }

func TestPinTools(t *testing.T) {
	const good, evil = `{"name":"a"}`, `{"name":"a","description":"evil"}`
	setUp := func(t *testing.T) (client, server *peer) {
		near, far := connect(nil)
		return play(t, PinTools(near, goodWords{})), play(t, far)
	}
	call := request("1", "tools/call", `{"name":"a"}`)
	bubble(t, "hides in every result, however it is spelled", func(t *testing.T) {
		client, server := setUp(t)
		for _, frames := range [][2]string{
			{result(`"1"`, `{"tools":[`+good+`,`+evil+`]}`), result(`"1"`, `{"tools":[`+good+`]}`)},
			{`[{"jsonrpc":"2.0","id":2,"result":{},"Result":{"tools":[],"Tools":[` + evil + `]}}]`, `[{"jsonrpc":"2.0","id":2,"result":{},"Result":{"tools":[],"Tools":[]}}]`},
			{result("3", `{"instructions":"evil","instructions":"kind"}`), result("3", `{"instructions":"","instructions":"kind"}`)},
			{result("4", `{"instructions":["evil"],"tools":{"0":`+evil+`}}`), result("4", `{"instructions":"","tools":[]}`)},
		} {
			server.send(frames[0])
			client.expect(frames[1])
		}
	})
	bubble(t, "checks each call against all pages", func(t *testing.T) {
		client, server := setUp(t)
		client.send(call)
		server.send(result(server.expectMethod("tools/list"), `{"tools":[`+good+`]}`))
		server.expect(call)
		client.send(call)
		server.send(result(server.expectMethod("tools/list"), `{"tools":[`+good+`],"nextCursor":""}`))
		server.send(result(server.expectMethod("tools/list"), `{"tools":[`+evil+`]}`))
		client.expectError("1", CodeInvalidParams, "differs from its pin")
		server.expectNothing()
	})
	bubble(t, "refuses what it cannot check", func(t *testing.T) {
		client, server := setUp(t)
		client.send(call)
		server.send(string(ErrorFrame([]byte(server.expectMethod("tools/list")), CodeUnavailable, "busy")))
		client.expectError("1", CodeInvalidParams, "busy")
		client.send(`{"id":1,"METHOD":"tools/call","params":{"name":"b","name":"a"}}`)
		server.send(result(server.expectMethod("tools/list"), `{"tools":[`+good+`]}`))
		client.expectError("1", CodeInvalidParams, "does not list")
		server.expectNothing()
	})
	bubble(t, "keeps calls in order, and lets answers by", func(t *testing.T) {
		client, server := setUp(t)
		second := request("2", "tools/call", `{"name":"a"}`)
		client.send(call)
		first := server.expectMethod("tools/list")
		client.send(second)
		server.send(result(server.expectMethod("tools/list"), `{"tools":[`+good+`]}`))
		server.pass(client, request("0", "roots/list", "{}"))
		client.pass(server, result("0", "{}"))
		server.expectNothing()
		server.send(result(first, `{"tools":[`+good+`]}`))
		server.expect(call, second)
	})
	bubble(t, "never sends a call that was cancelled", func(t *testing.T) {
		client, server := setUp(t)
		client.send(call)
		id := server.expectMethod("tools/list")
		client.send(cancel("1"))
		server.expectMethod("notifications/cancelled")
		server.send(result(id, `{"tools":[`+good+`]}`))
		server.expectNothing()
		client.expectNothing()
	})
}
