package plugbay

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"time"
)

// Link is all that an instance can do without waiting. Each Context holds one, and Context.Detach
// gives one to keep. Once the instance has stopped, its calls fail with Closed.
type Link struct {
	context.Context
	instance *instance
	task     *task // nil if detached
}

// Name returns the instance's name, such as "worker.2".
func (l *Link) Name() string { return l.instance.name }

// IsFirstStart is false after a reload or a restart.
func (l *Link) IsFirstStart() bool { return l.instance.isFirst }

// After sets a timer that ticks once. It replaces a timer of the same name.
func (l *Link) After(delay time.Duration, timer string) error {
	return l.call(func(h host) error { return h.setTimer(timer, delay, 0) })
}

// Every sets a timer that ticks until it is cancelled. It replaces a timer of the same name.
func (l *Link) Every(period time.Duration, timer string) error {
	if period <= 0 {
		return &Error{Invalid, fmt.Sprintf("the period of the timer %q is not positive", timer)}
	}
	return l.call(func(h host) error { return h.setTimer(timer, period, period) })
}

// CancelTimer ends a timer.
func (l *Link) CancelTimer(timer string) error {
	return l.call(func(h host) error { return h.cancelTimer(timer) })
}

// Subscribe joins a topic, named without "topic:".
func (l *Link) Subscribe(topic string) error {
	return l.call(func(h host) error { return h.subscribe(topic) })
}

// Unsubscribe leaves a topic.
func (l *Link) Unsubscribe(topic string) error {
	return l.call(func(h host) error { return h.unsubscribe(topic) })
}

// Find returns the names of the live instances at an address, such as "role:worker".
func (l *Link) Find(address string) ([]string, error) {
	lines, err := l.callForText(host.find, []byte(address))
	return strings.FieldsFunc(string(lines), func(r rune) bool { return r == '\n' }), err
}

// Description is what the host knows of an instance.
type Description struct {
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Plugin       string          `json:"plugin"`
	Version      string          `json:"version"`
	Role         string          `json:"role"`
	Capabilities json.RawMessage `json:"capabilities"`
}

// Describe looks up an instance.
func (l *Link) Describe(name string) (Description, error) {
	var description Description
	text, err := l.callForText(host.describe, []byte(name))
	if err == nil {
		err = json.Unmarshal(text, &description)
	}
	return description, err
}

// Spawn starts an agent that this one owns, and returns its full name. The JSON of entry is an
// object with an agent's manifest keys, and optionally "name".
func (l *Link) Spawn(entry any) (string, error) {
	text, err := encode(entry)
	if err != nil {
		return "", &Error{Invalid, "the entry is not JSON: " + err.Error()}
	}
	name, err := l.callForText(host.spawn, text)
	return string(name), err
}

// Dismiss has a child drain and stop.
func (l *Link) Dismiss(child string) error {
	return l.call(func(h host) error { return h.dismiss(child) })
}

// Finish ends this agent, as finished, once the current turn is over.
func (l *Link) Finish() error {
	return l.call(func(h host) error { return h.exit(outcome{}) })
}

// Abort ends this agent in the error state, with no restart, once the current turn is over.
func (l *Link) Abort(reason string) error {
	return l.call(func(h host) error { return h.exit(outcome{Failed, []byte(reason)}) })
}

// Now returns the host's time, which is the same again in a recovery or a replay.
func (l *Link) Now() (now time.Time) {
	l.callAnyway(func() { now = l.instance.host.now() })
	return now
}

// Random returns bits that are the same again in a recovery or a replay, and not fit for keys.
func (l *Link) Random() (bits uint64) {
	l.callAnyway(func() { bits = l.instance.host.random() })
	return bits
}

// Debugf writes to the host's log, at the debug level.
func (l *Link) Debugf(format string, args ...any) { l.log(levelDebug, fmt.Sprintf(format, args...)) }

// Logf writes to the host's log, with secrets masked.
func (l *Link) Logf(format string, args ...any) { l.log(levelInfo, fmt.Sprintf(format, args...)) }

// Warnf writes to the host's log, as a warning.
func (l *Link) Warnf(format string, args ...any) { l.log(levelWarning, fmt.Sprintf(format, args...)) }

// Errorf writes to the host's log, as an error.
func (l *Link) Errorf(format string, args ...any) { l.log(levelError, fmt.Sprintf(format, args...)) }

func (l *Link) log(level logLevel, text string) {
	l.callAnyway(func() { l.instance.host.log(level, text) })
}

// call runs body on the host's thread, or if detached on this one. It must not run the user's code.
func (l *Link) call(body func(host) error) (err error) {
	if l.task == nil {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		return body(l.instance.host)
	}
	if !l.task.onHostThread(func() { err = body(l.instance.host) }) {
		return &Error{WrongState, "this context's handler is waiting or has ended; use Detach for a goroutine that outlasts it"}
	}
	return err
}

// callAnyway is for calls that cannot fail. Out of turn, they are made unrecorded.
func (l *Link) callAnyway(body func()) {
	if l.task == nil || !l.task.onHostThread(body) {
		body()
	}
}

func (l *Link) callForText(function func(host, []byte) ([]byte, error), argument []byte) (text []byte, err error) {
	err = l.call(func(h host) (err error) {
		text, err = function(h, argument)
		return err
	})
	return text, err
}
