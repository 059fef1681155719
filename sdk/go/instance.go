package plugbay

import (
	"context"
	"fmt"
)

// instance is one agent object and its tasks. Only the host's call, and the task to which that has
// given the turn, touch it.
type instance struct {
	host    host
	name    string
	isFirst bool
	agent   Agent

	lifetime    context.Context
	endLifetime context.CancelFunc

	parked []*task // oldest first, so that they are dropped in the same order in every run
	waits  map[ID]*wait
}

func newInstance(host host, name string, isFirst bool) *instance {
	in := &instance{host: host, name: name, isFirst: isFirst, waits: map[ID]*wait{}}
	in.lifetime, in.endLifetime = context.WithCancel(context.Background())
	return in
}

func (in *instance) initialize(config []byte) outcome {
	if registered.mistake != nil {
		return outcome{BadPlugin, []byte(registered.mistake.Error())}
	}
	in.agent = registered.create()
	configured := callHook(in, func(agent Configurable, _ *Context) error {
		if err := registered.config.Decode(config, agent.Config()); err != nil {
			return &Error{BadConfig, "bad config: " + err.Error()}
		}
		return nil
	})
	if configured.status != statusOK {
		return configured
	}
	return callHook(in, Initializer.Init)
}

// callHook runs a method that may not wait, if the agent has it.
func callHook[Hook any](in *instance, method func(Hook, *Context) error) outcome {
	hook, ok := in.agent.(Hook)
	if !ok {
		return outcome{}
	}
	return in.run(&task{}, func(ctx *Context) error { return method(hook, ctx) })
}

// callForOutput runs a hook that gives the host bytes.
func callForOutput[Hook any](in *instance, method func(Hook) ([]byte, error)) outcome {
	var output []byte
	ended := callHook(in, func(hook Hook, _ *Context) (err error) {
		output, err = method(hook)
		return err
	})
	if ended.status == statusOK {
		ended.output = output
	}
	return ended
}

func (in *instance) run(t *task, body func(*Context) error) outcome {
	t.start(in, body)
	if t.hasEnded {
		return t.outcome
	}
	in.parked = append(in.parked, t)
	return outcome{status: statusPending}
}

func (in *instance) begin(msg *Message) outcome {
	return in.run(&task{id: msg.ID, mayWait: true}, func(ctx *Context) error {
		if ticker, ok := in.agent.(Ticker); ok && msg.IsTimer() {
			return ticker.Tick(ctx, msg)
		}
		return in.agent.Handle(ctx, msg)
	})
}

// proceed gives a reply or a wake to the task that asked for it.
func (in *instance) proceed(msg *Message) {
	w := in.waits[msg.Parent]
	if w == nil {
		return
	}
	w.arrived = msg
	t := w.task
	if t.parkedOn != w {
		return
	}
	t.resume()
	if !t.hasEnded {
		return
	}
	in.unpark(t.id)
	if t.isHook() {
		_ = in.host.exit(t.outcome) // it was Stop, and the instance ends even if this fails
	} else {
		in.host.finish(t.id, t.outcome)
	}
}

func (in *instance) unpark(id ID) *task {
	for i, t := range in.parked {
		if t.id == id {
			last := len(in.parked) - 1
			copy(in.parked[i:], in.parked[i+1:])
			in.parked[last] = nil
			in.parked = in.parked[:last]
			return t
		}
	}
	return nil
}

func (in *instance) interrupt(id ID) {
	if t := in.unpark(id); t != nil {
		t.drop()
	}
}

// end drops every task, and tells the plugin's own goroutines to end.
func (in *instance) end() {
	in.endLifetime()
	for _, t := range in.parked {
		t.drop()
	}
	in.parked = nil
}

func (in *instance) stop(reason StopReason) outcome {
	in.end()
	stopper, ok := in.agent.(Stopper)
	if !ok {
		return outcome{}
	}
	return in.run(&task{mayWait: reason == StopFinal}, func(ctx *Context) error {
		return stopper.Stop(ctx, reason)
	})
}

func (in *instance) health() outcome {
	return callHook(in, func(agent HealthChecker, _ *Context) error { return agent.Health() })
}

func (in *instance) stats() outcome {
	return callForOutput(in, func(agent StatsReporter) ([]byte, error) { return encode(agent.Stats()) })
}

func (in *instance) save() outcome { return callForOutput(in, Saver.Save) }

func (in *instance) restore(state []byte, version uint32) outcome {
	return callHook(in, func(agent Saver, _ *Context) error {
		if version == registered.StateVersion {
			return agent.Restore(state)
		}
		if migrator, ok := agent.(Migrator); ok {
			return migrator.Migrate(state, version)
		}
		return &Error{Unsupported, fmt.Sprintf("it reads state version %d, not %d", registered.StateVersion, version)}
	})
}
