package plugbay

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// The host cannot call interrupt during deliver, so a long turn has to ask it.
const interruptPoll = 20 * time.Millisecond

// task is a handler or hook on a goroutine of its own. It runs in turns: in each, the host's call
// waits for it and makes its calls to the host, which records only those of its own thread.
type task struct {
	id      ID // zero for a hook
	mayWait bool

	in        *instance
	cancel    context.CancelFunc
	goroutine string

	calls   chan func() // to the host's thread; nil ends the turn
	proceed chan struct{}
	wake    chan struct{}

	// Held for the whole of a call, which any goroutine may make, so that no turn ends under one.
	turn    sync.Mutex
	hasTurn bool

	waits        []*wait
	parkedOn     *wait
	interruption error
	isDropped    bool
	hasEnded     bool
	outcome      outcome
}

func (t *task) isHook() bool { return t.id == ID{} }

// The host's side.

func (t *task) start(in *instance, body func(*Context) error) {
	t.in = in
	t.calls, t.proceed, t.wake = make(chan func()), make(chan struct{}, 1), make(chan struct{}, 1)
	ctx := &Context{Link{instance: in, task: t}}
	ctx.Context, t.cancel = context.WithCancel(context.Background())
	t.hasTurn = true
	go t.run(ctx, body)
	t.serve()
}

func (t *task) resume() {
	t.setTurn(true)
	t.wake <- struct{}{}
	t.serve()
}

// drop ends a parked task where it waits, and returns once its deferred calls have run.
func (t *task) drop() {
	t.isDropped = true
	t.cancel()
	t.resume()
}

func (t *task) serve() {
	var polls <-chan time.Time
	if !t.isHook() && !t.isDropped {
		ticker := time.NewTicker(interruptPoll)
		defer ticker.Stop()
		polls = ticker.C
	}
	for {
		select {
		case <-polls:
			if t.interruption = t.in.host.interrupted(t.id); t.interruption != nil {
				t.cancel()
				polls = nil
			}
		case call := <-t.calls:
			if call == nil {
				t.concludeTurn()
				return
			}
			call()
			t.proceed <- struct{}{}
		}
	}
}

func (t *task) concludeTurn() {
	if !t.hasEnded {
		return
	}
	t.cancel()
	for len(t.waits) > 0 {
		t.waits[0].abandon(t.in.host)
	}
	// A context can say only that it was cancelled; the host said why.
	if t.outcome.status == Cancelled && t.interruption != nil {
		t.outcome = outcomeOf(t.interruption)
	}
}

// The task's side.

func (t *task) run(ctx *Context, body func(*Context) error) {
	t.goroutine = goroutineID()
	hasReturned := false
	defer func() {
		if value := recover(); value != nil || (!hasReturned && !t.isDropped) {
			t.outcome = outcomeOfPanic(&ctx.Link, value)
		}
		t.hasEnded = true
		t.endTurn()
	}()
	t.outcome = outcomeOf(body(ctx))
	hasReturned = true
}

// park ends the turn, and returns when a message for w has arrived.
func (t *task) park(w *wait) {
	t.parkedOn = w
	t.endTurn()
	<-t.wake
	t.parkedOn = nil
	if t.isDropped {
		runtime.Goexit()
	}
}

func (t *task) endTurn() {
	t.setTurn(false)
	t.calls <- nil
}

func (t *task) setTurn(hasTurn bool) {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.hasTurn = hasTurn
}

// onHostThread makes a call on the host's thread, and reports whether the task had the turn for it.
func (t *task) onHostThread(call func()) bool {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.hasTurn {
		t.calls <- call
		<-t.proceed
	}
	return t.hasTurn
}

// checkMayWait refuses other goroutines: the handler would run on after they had ended its turn.
func (t *task) checkMayWait() error {
	switch {
	case goroutineID() != t.goroutine:
		return &Error{WrongState, "only the handler's own goroutine may ask or wait; use Request to ask several at once"}
	case !t.mayWait:
		return &Error{WrongState, "only Handle, Tick and a final Stop may ask or wait"}
	case t.isDropped:
		return &Error{Cancelled, "the task has been dropped"}
	}
	return nil
}
