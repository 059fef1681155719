// Stamp is a Plugbay agent that adds its mark and a running count to each message.
//
//	go build -buildmode=c-shared -o stamp-go.so
package main

import (
	"encoding/json"

	"plugbay"
)

// An agent's methods run one at a time, so its fields need no lock.
type stamp struct {
	n int
}

// Handle answers a request, and passes other mail on through the port "out".
func (s *stamp) Handle(ctx *plugbay.Context, msg *plugbay.Message) error {
	s.n++
	return ctx.ReplyOrEmit(msg, "out", plugbay.Textf("%s go:%d", msg.Text(), s.n))
}

// Save and Restore carry the count through a reload, a restart or a crash.
func (s *stamp) Save() ([]byte, error)      { return json.Marshal(s.n) }
func (s *stamp) Restore(state []byte) error { return json.Unmarshal(state, &s.n) }

func init() {
	plugbay.Register[stamp](plugbay.Plugin{
		Name:        "stamp-go",
		Version:     "1.0.0",
		Description: "Adds its mark and a running count to each message.",
		Outputs:     []string{"out"},
	})
}

// A library needs a main, which never runs.
func main() {}
