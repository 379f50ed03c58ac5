package mcp

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := connect(nil)
		client, server := play(t, LimitCalls(near, time.Minute)), play(t, far)
		client.pass(server, request("1", "tools/call", "{}"), request(`"1"`, "tools/call", "{}"), request("2", "other", "{}"), request("3", "tools/call", "{}"), cancel("3"))
		server.pass(client, result(`"1"`, "{}"))
		client.expectError("1", CodeTimeout, "1m0s")
		if m, _ := Peek([]byte(server.next())); m.Method != "notifications/cancelled" || string(Field(m.Params, "requestId")) != "1" {
			t.Fatalf("the server got %s %s", m.Method, m.Params)
		}
		time.Sleep(time.Hour)
		server.send("[" + result("1", "{}") + "," + result("2", "{}") + "]")
		client.expect("[" + result("2", "{}") + "]")
		client.expectNothing()
		server.expectNothing()
	})
}
