package plugbay

import "time"

// Context belongs to one call of a handler or hook. As a context.Context, it is cancelled when that
// call ends, or when its task is interrupted, times out or is stopped.
//
// The methods that it adds to Link wait, while the agent's other tasks take their turns. Only the
// handler's own goroutine may call them. If the task is interrupted or stopped meanwhile, they do
// not return: the goroutine ends as by runtime.Goexit, so that only its deferred calls run.
//
// The methods of Link work from any goroutine while the handler runs, and fail with WrongState
// while it waits and once it has ended.
type Context struct{ Link }

// Ask sends a request, and waits for its reply or its error.
func (c *Context) Ask(to string, payload Payload, options ...Option) (*Message, error) {
	w, err := c.request(asRequest, to, payload, options)
	if err != nil {
		return nil, err
	}
	return w.take()
}

// Request sends a request without waiting, so that several can be on their way at once.
func (c *Context) Request(to string, payload Payload, options ...Option) (*Answer, error) {
	w, err := c.request(asRequest, to, payload, options)
	if err != nil {
		return nil, err
	}
	return &Answer{w}, nil
}

// AskStream sends a request whose reply is read part by part.
func (c *Context) AskStream(to string, payload Payload, options ...Option) (*Stream, error) {
	w, err := c.request(asStream, to, payload, options)
	if err != nil {
		return nil, err
	}
	return &Stream{w}, nil
}

// Sleep waits for a time on the host's clock.
func (c *Context) Sleep(delay time.Duration) error { return c.waitFor(waitTime, delay) }

// Checkpoint gives other tasks a turn, and lets a pause, an interrupt or a stop take hold.
func (c *Context) Checkpoint() error { return c.waitFor(waitTurn, 0) }

// WaitForRoom waits until all that the agent has sent fits into its receivers' mailboxes.
func (c *Context) WaitForRoom() error { return c.waitFor(waitRoom, 0) }

// Detach returns a Link for the plugin's own goroutines, which outlives this call. As a
// context.Context it is cancelled just before Stop. Its calls are not recorded for recovery.
func (c *Context) Detach() *Link {
	return &Link{Context: c.instance.lifetime, instance: c.instance}
}

func (c *Context) request(flags sendFlags, to string, payload Payload, options []Option) (*wait, error) {
	message, err := newOutgoing(flags, to, payload, options)
	if err != nil {
		return nil, err
	}
	// The host gives the reply to the task that is the cause, which has to be the one that waits.
	if message.cause != nil && message.cause.ID != c.task.id {
		return nil, &Error{Invalid, "a request belongs to the task that makes it, and can have no other cause"}
	}
	return c.task.open(func(h host) (ID, error) { return h.send(message) })
}

func (c *Context) waitFor(what waitKind, delay time.Duration) error {
	w, err := c.task.open(func(h host) (ID, error) { return h.wait(what, delay) })
	if err == nil {
		_, err = w.take()
	}
	return err
}
