// Exerciser does for tests/e2e/test_go.py what only a Go plugin can.
package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"plugbay"
)

type exerciser struct {
	config struct {
		Farewell string `json:"farewell,omitempty"` // whom it asks at its final stop
		Exits    bool   `json:"exits,omitempty"`    // in Start
	}
	notes   []string
	illness error
	old     *plugbay.Context
	workers sync.WaitGroup
}

func (e *exerciser) Config() any { return &e.config }

func (e *exerciser) Handle(ctx *plugbay.Context, msg *plugbay.Message) error {
	verb, rest, _ := strings.Cut(msg.Text(), " ")
	result, err := e.perform(ctx, msg, verb, rest)
	if err != nil {
		return err
	}
	return ctx.ReplyOrEmit(msg, "out", plugbay.Text(fmt.Sprint(result)))
}

func (e *exerciser) perform(ctx *plugbay.Context, msg *plugbay.Message, verb, rest string) (any, error) {
	switch verb {
	case "nil":
		return (*exerciser)(nil).notes, nil
	case "goexit":
		runtime.Goexit()
	case "invalid":
		return nil, fmt.Errorf("%w: on purpose", plugbay.Invalid)
	case "classify":
		_, err := ctx.Ask(rest, plugbay.Text("invalid"))
		var failure *plugbay.Error
		return fmt.Sprint(errors.Is(err, plugbay.Invalid), errors.As(err, &failure), err), nil
	case "get":
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, rest, nil)
		if err == nil {
			_, err = new(http.Transport).RoundTrip(request)
		}
		return nil, err
	case "park":
		defer func() { e.note("deferred %v %v", ctx.Err(), plugbay.StatusOf(ctx.Sleep(0))) }()
		_, err := ctx.Ask(rest, plugbay.Text("x"))
		e.note("went on")
		return nil, err
	case "notes":
		return strings.Join(e.notes, ", "), nil
	case "tasks":
		stacks := make([]byte, 1<<20)
		return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "plugbay.(*task).run("), nil
	case "group":
		return useFromGoroutines(ctx), nil
	case "stale":
		old := e.old
		if e.old = ctx; old == nil {
			return "kept", nil
		}
		return fmt.Sprint(old.Err(), ", ", plugbay.StatusOf(old.Emit("out", plugbay.Text("stale")))), nil
	case "both":
		return askBoth(ctx, rest)
	case "read":
		return readStream(ctx, rest)
	case "work":
		e.work(ctx.Detach(), msg)
		return "working", nil
	case "signal":
		return "sent", ctx.Publish("news", plugbay.Event("alarm", "loud"), plugbay.WithMetadata(map[string]int{"k": 1}))
	case "loud":
		return fmt.Sprint(msg.IsEvent("alarm"), " ", msg.To, " ", string(msg.Metadata)), nil
	case "adopt":
		return adopt(ctx)
	case "abort":
		return "done", ctx.Abort("on purpose")
	case "sicken":
		e.illness = errors.New("sick on purpose")
	}
	return "done", nil
}

func (e *exerciser) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

func useFromGoroutines(ctx *plugbay.Context) map[string]int {
	outcomes := make(chan string)
	const goroutines = 8
	for i := 0; i < goroutines; i++ {
		go func() {
			sent := ctx.Emit("out", plugbay.Text("from the group"))
			_, asked := ctx.Ask("upper", plugbay.Text("x"))
			outcomes <- fmt.Sprint(sent, " and ", plugbay.StatusOf(asked))
		}()
	}
	counts := map[string]int{}
	for i := 0; i < goroutines; i++ {
		counts[<-outcomes]++
	}
	return counts
}

// It waits for the answers in the other order than it asks.
func askBoth(ctx *plugbay.Context, text string) (joined string, err error) {
	var answers [2]*plugbay.Answer
	for i, to := range []string{"upper", "echo"} {
		if answers[1-i], err = ctx.Request(to, plugbay.Text(text)); err != nil {
			return "", err
		}
	}
	for _, answer := range answers {
		reply, err := answer.Wait()
		if err != nil {
			return "", err
		}
		joined += reply.Text()
	}
	if err := ctx.Checkpoint(); err != nil {
		return "", err
	}
	return joined, ctx.WaitForRoom()
}

func readStream(ctx *plugbay.Context, from string) (parts []string, err error) {
	stream, err := ctx.AskStream(from, plugbay.Text("stream"))
	for err == nil {
		var part *plugbay.Message
		if part, err = stream.Next(); err == nil {
			parts = append(parts, part.Text())
		} else if err == io.EOF {
			return parts, stream.Close()
		}
	}
	return nil, err
}

func adopt(ctx *plugbay.Context) (string, error) {
	name, err := ctx.Spawn(map[string]string{"plugin": "upper", "name": "aide", "role": "helper"})
	if err != nil {
		return "", err
	}
	child, err := ctx.Describe(name)
	if err != nil {
		return "", err
	}
	return child.Name + " " + child.Plugin + " " + child.Role, ctx.Dismiss(name)
}

func (e *exerciser) work(link *plugbay.Link, cause *plugbay.Message) {
	e.workers.Add(1)
	go func() {
		defer e.workers.Done()
		link.Logf("worker: %v", link.Send("nobody", plugbay.Payload{}))
		link.Logf("worker: %v", link.Emit("out", plugbay.Text("from the worker"), plugbay.WithCause(cause)))
		<-link.Done()
		link.Logf("worker ended")
	}()
}

func (e *exerciser) Start(ctx *plugbay.Context) error {
	if e.config.Exits {
		runtime.Goexit()
	}
	ctx.Logf("start: %v, first %v", plugbay.StatusOf(ctx.Sleep(time.Second)), ctx.IsFirstStart())
	return nil
}

func (e *exerciser) Pause(*plugbay.Context) error  { e.note("paused"); return nil }
func (e *exerciser) Resume(*plugbay.Context) error { e.note("resumed"); return nil }
func (e *exerciser) Health() error                 { return e.illness }
func (e *exerciser) Stats() any                    { return map[string]int{"notes": len(e.notes)} }

func (e *exerciser) Stop(ctx *plugbay.Context, reason plugbay.StopReason) error {
	e.workers.Wait()
	ctx.Logf("stop: %v", e.notes)
	if reason != plugbay.StopFinal || e.config.Farewell == "" {
		return nil
	}
	reply, err := ctx.Ask(e.config.Farewell, plugbay.Text("bye"))
	if err != nil {
		return err
	}
	return ctx.Emit("out", reply.Payload)
}

func init() {
	plugbay.Register[exerciser](plugbay.Plugin{
		Name:       "exerciser",
		Version:    "1.0.0",
		Role:       "athlete",
		Tags:       []string{"fit"},
		Inputs:     []string{},
		Outputs:    []string{"out"},
		Effects:    true,
		Repeatable: true,
		Blocking:   true,
	})
}

func main() {}
