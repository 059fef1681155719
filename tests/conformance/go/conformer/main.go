// Conformer is the agent that tests/conformance/README.md describes.
package main

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"plugbay"
)

const beat = 5 * time.Millisecond

var done = plugbay.Text("done")

type conformer struct {
	config struct {
		Greeting string `json:"greeting" default:"hello"`
	}
	count int
}

func (c *conformer) Config() any { return &c.config }

func (c *conformer) Handle(ctx *plugbay.Context, msg *plugbay.Message) error {
	result, err := c.perform(ctx, msg)
	if err != nil {
		return err
	}
	return ctx.ReplyOrEmit(msg, "out", result)
}

func (c *conformer) perform(ctx *plugbay.Context, msg *plugbay.Message) (plugbay.Payload, error) {
	verb, rest, _ := strings.Cut(msg.Text(), " ")
	switch verb {
	case "count":
		c.count++
		return plugbay.Textf("%d", c.count), nil
	case "greet":
		return plugbay.Textf("%s from %s", c.config.Greeting, ctx.Name()), nil
	case "inspect":
		return plugbay.Textf("%s %s %d %s", msg.From, msg.Name, msg.Priority, msg.Trace), nil
	case "json":
		var value any
		decoder := json.NewDecoder(strings.NewReader(rest))
		decoder.UseNumber()
		err := decoder.Decode(&value)
		return plugbay.JSON(value), err
	case "send":
		to, text, _ := strings.Cut(rest, " ")
		err := ctx.Send(to, plugbay.Text(text), plugbay.WithPriority(plugbay.High), plugbay.WithType("note"))
		return plugbay.Text("sent"), err
	case "ask":
		return c.ask(ctx, rest), nil
	case "hurry":
		return c.ask(ctx, rest, plugbay.WithTimeout(50*time.Millisecond)), nil
	case "sleep":
		return plugbay.Text("slept"), c.sleep(ctx, rest)
	case "after":
		return done, ctx.After(beat, rest)
	case "every":
		return done, ctx.Every(beat, rest)
	case "cancel":
		return done, ctx.CancelTimer(rest)
	case "subscribe":
		return done, ctx.Subscribe(rest)
	case "unsubscribe":
		return done, ctx.Unsubscribe(rest)
	case "find":
		names, err := ctx.Find(rest)
		return plugbay.Text(strings.Join(names, ",")), err
	case "spawn":
		name, err := ctx.Spawn(map[string]string{"plugin": "upper", "name": rest})
		return plugbay.Text(name), err
	case "roll":
		return plugbay.Textf("%d %d", ctx.Now().UnixNano(), ctx.Random()), nil
	case "log":
		ctx.Logf("%s", rest)
		return done, nil
	case "stream":
		if err := ctx.ReplyPart(msg, plugbay.Text("a")); err != nil {
			return done, err
		}
		return plugbay.Text("c"), ctx.ReplyPart(msg, plugbay.Text("b"))
	case "fail":
		return done, errors.New("failed on purpose")
	case "panic":
		panic("panicked on purpose")
	case "finish":
		return done, ctx.Finish()
	}
	return plugbay.Text("heard " + msg.Text()), nil
}

func (c *conformer) ask(ctx *plugbay.Context, request string, options ...plugbay.Option) plugbay.Payload {
	to, text, _ := strings.Cut(request, " ")
	reply, err := ctx.Ask(to, plugbay.Text(text), options...)
	if err != nil {
		return plugbay.Textf("error %d", plugbay.StatusOf(err))
	}
	c.count++
	return plugbay.Text("answer " + reply.Text())
}

func (c *conformer) sleep(ctx *plugbay.Context, milliseconds string) error {
	delay, err := time.ParseDuration(milliseconds + "ms")
	if err != nil {
		return err
	}
	if err := ctx.Sleep(delay); err != nil {
		return err
	}
	c.count++
	return nil
}

func (c *conformer) Tick(ctx *plugbay.Context, tick *plugbay.Message) error {
	return ctx.Emit("out", plugbay.Text("tick "+tick.Name))
}

func (c *conformer) Stop(ctx *plugbay.Context, reason plugbay.StopReason) error {
	if reason != plugbay.StopFinal {
		return nil
	}
	return ctx.Emit("out", plugbay.Textf("total %d", c.count))
}

func (c *conformer) Save() ([]byte, error) { return []byte(strconv.Itoa(c.count)), nil }

func (c *conformer) Restore(state []byte) (err error) {
	c.count, err = strconv.Atoi(string(state))
	return err
}

func init() {
	plugbay.Register[conformer](plugbay.Plugin{
		Name:        "conformer",
		Version:     "1.0.0",
		Description: "Conforms.",
		Outputs:     []string{"out"},
	})
}

func main() {}
