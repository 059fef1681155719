package plugbay

// #include "abi.h"
import "C"

import "time"

// Option changes how one message is sent.
type Option func(*outgoing)

// WithPriority sets the priority, which is otherwise Normal.
func WithPriority(priority Priority) Option {
	return func(message *outgoing) { message.priority = priority }
}

// WithType sets the task's type, which the receiver reads as the message's Name.
func WithType(name string) Option {
	return func(message *outgoing) { message.name = name }
}

// WithTimeout limits the time for a request, or for the handling of a plain message.
func WithTimeout(timeout time.Duration) Option {
	return func(message *outgoing) { message.timeout = timeout }
}

// WithMetadata attaches a value whose JSON is an object.
func WithMetadata(object any) Option {
	return func(message *outgoing) { message.metadata = JSON(object) }
}

// WithCause continues the trace of an earlier message, as from a timer or a goroutine.
func WithCause(cause *Message) Option {
	return func(message *outgoing) { message.cause = cause }
}

type sendFlags uint32

const (
	asRequest sendFlags = C.PLUGBAY_REQUEST | C.PLUGBAY_AWAITED
	asStream  sendFlags = asRequest | C.PLUGBAY_STREAM
	asPart    sendFlags = C.PLUGBAY_PART
	toPort    sendFlags = C.PLUGBAY_EMIT
)

type outgoing struct {
	flags    sendFlags
	to       string
	name     string
	payload  Payload
	metadata Payload
	priority Priority
	timeout  time.Duration
	cause    *Message
	status   Status
}

func newOutgoing(flags sendFlags, to string, payload Payload, options []Option) (*outgoing, error) {
	message := &outgoing{flags: flags, to: to, name: payload.event, payload: payload}
	for _, apply := range options {
		apply(message)
	}
	if payload.err != nil {
		return nil, &Error{Invalid, "the payload cannot be sent: " + payload.err.Error()}
	}
	if message.metadata.err != nil {
		return nil, &Error{Invalid, "the metadata cannot be sent: " + message.metadata.err.Error()}
	}
	return message, nil
}

func (o *outgoing) raw() C.plugbay_outgoing {
	return C.plugbay_outgoing{
		size:     C.sizeof_plugbay_outgoing,
		flags:    C.uint32_t(o.flags),
		to:       lentText(o.to),
		payload:  lent(o.payload.Data),
		name:     lentText(o.name),
		metadata: lent(o.metadata.Data),
		content:  C.int32_t(o.payload.Content),
		priority: C.int32_t(o.priority),
		timeout:  C.int64_t(o.timeout),
		status:   C.plugbay_status(o.status),
	}
}
