package plugbay

import "io"

// wait is a request or a delay that a task has open, with room for the message that comes for it.
type wait struct {
	id      ID
	task    *task
	arrived *Message
	isOver  bool
}

// open makes a host call that gives an id, and keeps what comes for that id.
func (t *task) open(call func(host) (ID, error)) (*wait, error) {
	err := t.checkMayWait()
	if err != nil {
		return nil, err
	}
	w := &wait{task: t}
	t.onHostThread(func() { w.id, err = call(t.in.host) })
	if err != nil {
		return nil, err
	}
	t.in.waits[w.id] = w
	t.waits = append(t.waits, w)
	return w, nil
}

func (w *wait) take() (*Message, error) {
	if w.arrived == nil {
		w.task.park(w)
	}
	msg := w.arrived
	w.arrived = nil
	if !msg.isPart() {
		w.close()
	}
	if msg.status != statusOK {
		return nil, &Error{msg.status, msg.Text()}
	}
	return msg, nil
}

func (w *wait) close() {
	t := w.task
	w.isOver = true
	delete(t.in.waits, w.id)
	for i, each := range t.waits {
		if each == w {
			t.waits = append(t.waits[:i], t.waits[i+1:]...)
			return
		}
	}
}

func (w *wait) abandon(h host) {
	w.close()
	h.cancel(w.id)
}

func (w *wait) cancel() error {
	if err := w.task.checkMayWait(); err != nil || w.isOver {
		return err
	}
	w.task.onHostThread(func() { w.abandon(w.task.in.host) })
	return nil
}

// Answer is the reply to a request that is on its way. It is for the goroutine that made it, and
// the request is cancelled if that handler ends first.
type Answer struct{ wait *wait }

// Wait gives up the turn until the reply or the error has come. It can be called once.
func (a *Answer) Wait() (*Message, error) {
	if err := a.wait.task.checkMayWait(); err != nil {
		return nil, err
	}
	if a.wait.isOver {
		return nil, &Error{WrongState, "this answer was waited for or cancelled already"}
	}
	return a.wait.take()
}

// Cancel gives up the request, and interrupts the agent that works on it.
func (a *Answer) Cancel() error { return a.wait.cancel() }

// Stream is a reply that arrives in parts, at the pace at which they are read. It is for the
// goroutine that made it, and is closed when that handler ends.
type Stream struct{ wait *wait }

// Next waits for the next part. After the last one, an error or Close, it returns io.EOF.
func (s *Stream) Next() (*Message, error) {
	w := s.wait
	if err := w.task.checkMayWait(); err != nil {
		return nil, err
	}
	if w.isOver {
		return nil, io.EOF
	}
	if w.arrived == nil {
		w.task.onHostThread(func() { w.task.in.host.readPart(w.id) })
	}
	part, err := w.take()
	if err == nil && w.isOver && len(part.Data) == 0 {
		return nil, io.EOF
	}
	return part, err
}

// Close gives up the rest of the stream.
func (s *Stream) Close() error { return s.wait.cancel() }
