package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
)

// inFlight is how many calls a flood has on their way at a time.
const inFlight = 16

// A flood makes a number of small calls on one session, side by side, and checks every answer.
type flood func(calls int) error

func echoCall(id int) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"hello %[1]d"}}}`+"\n", id)
}

// echoed returns the id of the call that an answer is right for, or 0.
func echoed(data []byte) int {
	var answer struct {
		ID     int
		Result struct{ Content []struct{ Text string } }
	}
	if json.Unmarshal(data, &answer) != nil || len(answer.Result.Content) != 1 || answer.Result.Content[0].Text != "hello "+strconv.Itoa(answer.ID) {
		return 0
	}
	return answer.ID
}

// pipeline is the flood of a session on stdio. It sends the next call whenever an answer arrives.
func (s *session) pipeline(calls int) error {
	waiting := map[int]bool{}
	for calls > 0 || len(waiting) > 0 {
		var next []byte
		if calls > 0 {
			calls, s.lastID = calls-1, s.lastID+1
			next, waiting[s.lastID] = echoCall(s.lastID), true
		}
		full := calls == 0 || len(waiting) == inFlight
		answer, err := s.send(next, full)
		if err != nil {
			return err
		}
		id := echoed(answer)
		if full && !waiting[id] {
			return fmt.Errorf("the answer is %.300q", answer)
		}
		delete(waiting, id)
	}
	return nil
}

// fanOut is the flood of a session over HTTP, with a connection for each call in flight.
func (s *session) fanOut(calls int) error {
	var taken atomic.Int64
	var workers sync.WaitGroup
	var errs [inFlight]error
	for w := range errs {
		workers.Go(func() {
			for n := int(taken.Add(1)); n <= calls && errs[w] == nil; n = int(taken.Add(1)) {
				var answer []byte
				if answer, errs[w] = s.send(echoCall(s.lastID+n), true); errs[w] == nil && echoed(answer) != s.lastID+n {
					errs[w] = fmt.Errorf("the answer is %.300q", answer)
				}
			}
		})
	}
	workers.Wait()
	s.lastID += calls
	return errors.Join(errs[:]...)
}
