package plugbay

// #include "calls.h"
import "C"

import (
	"bytes"
	"runtime/cgo"
	"time"
	"unsafe"
)

// host is the ABI's table of functions, for one instance. Its methods must be called on a
// goroutine that is locked to its thread, since the reason for a failure is kept by thread.
type host struct{ caller C.caller }

func (h host) check(status C.plugbay_status) error {
	if status == C.PLUGBAY_OK {
		return nil
	}
	return &Error{Status(status), textOf(C.call_last_error(h.caller))}
}

func (h host) send(message *outgoing) (ID, error) {
	var id C.plugbay_id
	var cause *C.plugbay_origin
	if message.cause != nil {
		origin := message.cause.origin
		cause = &origin
	}
	err := h.check(C.call_send(h.caller, message.raw(), cause, &id))
	return idOf(id), err
}

func (h host) reply(to *Message, answer *outgoing) error {
	return h.check(C.call_reply(h.caller, to.origin, answer.raw()))
}

func (h host) finish(task ID, ended outcome) {
	C.call_finish(h.caller, task.raw(), C.plugbay_status(ended.status), lent(ended.output))
}

func (h host) exit(ended outcome) error {
	return h.check(C.call_exit(h.caller, C.plugbay_status(ended.status), lent(ended.output)))
}

// It fails only for a request that has ended, whose last reply is then on its way.
func (h host) readPart(request ID) { C.call_read_part(h.caller, request.raw()) }

func (h host) cancel(id ID) { C.call_cancel(h.caller, id.raw()) }

type waitKind int32

const (
	waitTurn waitKind = C.PLUGBAY_WAIT_TURN
	waitTime waitKind = C.PLUGBAY_WAIT_TIME
	waitRoom waitKind = C.PLUGBAY_WAIT_ROOM
)

func (h host) wait(what waitKind, delay time.Duration) (ID, error) {
	var id C.plugbay_id
	err := h.check(C.call_wait(h.caller, C.int32_t(what), C.int64_t(delay), &id))
	return idOf(id), err
}

func (h host) setTimer(name string, delay, period time.Duration) error {
	return h.check(C.call_set_timer(h.caller, lentText(name), C.int64_t(delay), C.int64_t(period)))
}

func (h host) cancelTimer(name string) error {
	return h.check(C.call_cancel_timer(h.caller, lentText(name)))
}

func (h host) subscribe(topic string) error {
	return h.check(C.call_subscribe(h.caller, lentText(topic)))
}

func (h host) unsubscribe(topic string) error {
	return h.check(C.call_unsubscribe(h.caller, lentText(topic)))
}

func (h host) dismiss(child string) error {
	return h.check(C.call_dismiss(h.caller, lentText(child)))
}

func (h host) find(address []byte) ([]byte, error)  { return h.text(h.caller.host.find, address) }
func (h host) describe(name []byte) ([]byte, error) { return h.text(h.caller.host.describe, name) }
func (h host) spawn(entry []byte) ([]byte, error)   { return h.text(h.caller.host.spawn, entry) }

func (h host) text(function C.text_function, argument []byte) ([]byte, error) {
	var text bytes.Buffer
	handle := cgo.NewHandle(&text)
	defer handle.Delete()
	err := h.check(C.plugbay_go_call_for_text(h.caller, function, lent(argument), C.uintptr_t(handle)))
	return text.Bytes(), err
}

func (h host) interrupted(task ID) error {
	return h.check(C.call_interrupted(h.caller, task.raw()))
}

type logLevel int32

const (
	levelDebug   logLevel = C.PLUGBAY_DEBUG
	levelInfo    logLevel = C.PLUGBAY_INFO
	levelWarning logLevel = C.PLUGBAY_WARNING
	levelError   logLevel = C.PLUGBAY_ERROR
)

func (h host) log(level logLevel, text string) {
	C.call_log(h.caller, C.int32_t(level), lentText(text))
}

func (h host) now() time.Time { return time.Unix(0, int64(C.call_now(h.caller))) }
func (h host) random() uint64 { return uint64(C.call_random(h.caller)) }

// lent gives the host a view of Go's memory, for one call.
func lent(data []byte) C.plugbay_bytes {
	if len(data) == 0 {
		return C.plugbay_bytes{}
	}
	return C.plugbay_bytes{data: (*C.char)(unsafe.Pointer(&data[0])), size: C.uint64_t(len(data))}
}

func lentText(text string) C.plugbay_bytes { return lent([]byte(text)) }

// borrowed is a view of the host's memory, for one call.
func borrowed(raw C.plugbay_bytes) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(raw.data)), raw.size)
}

func bytesOf(raw C.plugbay_bytes) []byte { return append([]byte(nil), borrowed(raw)...) }
func textOf(raw C.plugbay_bytes) string  { return string(borrowed(raw)) }
