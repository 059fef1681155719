package plugbay

// #include "abi.h"
import "C"

import (
	"encoding/json"
	"fmt"
	"time"
)

// ID names a message or a trace. The zero ID means none.
type ID struct{ high, low uint64 }

// String returns the usual form of a UUID.
func (id ID) String() string {
	digits := fmt.Sprintf("%016x%016x", id.high, id.low)
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

func idOf(raw C.plugbay_id) ID { return ID{uint64(raw.high), uint64(raw.low)} }

func (id ID) raw() C.plugbay_id {
	return C.plugbay_id{high: C.uint64_t(id.high), low: C.uint64_t(id.low)}
}

// Priority decides which waiting message an agent gets first.
type Priority int32

// The priorities, from last to first.
const (
	Low    Priority = C.PLUGBAY_LOW
	Normal Priority = C.PLUGBAY_NORMAL
	High   Priority = C.PLUGBAY_HIGH
	Urgent Priority = C.PLUGBAY_URGENT
)

// Message is mail, a timer's tick or a reply. It is a copy, which may be kept and answered later.
type Message struct {
	Payload
	ID       ID
	Trace    ID
	Parent   ID // its cause; for a reply, the request
	Time     time.Time
	From     string
	To       string // the receiver, or the topic or broadcast address
	Port     string // the input port or tool that it was sent to, if any
	Name     string // its type, or the name of its event or timer
	Priority Priority
	Metadata json.RawMessage // a JSON object, or empty

	origin  C.plugbay_origin
	isTimer bool
	status  Status
}

// IsRequest reports whether the sender waits for a reply.
func (m *Message) IsRequest() bool { return m.origin.flags&C.PLUGBAY_REQUEST != 0 }

// IsTimer reports whether it is a tick of the timer m.Name.
func (m *Message) IsTimer() bool { return m.isTimer }

// IsEvent reports whether it is the event of that name.
func (m *Message) IsEvent(name string) bool { return m.Content == EventContent && m.Name == name }

// IsRedelivery reports whether work on it had begun when a host or a child process died.
func (m *Message) IsRedelivery() bool { return m.origin.flags&C.PLUGBAY_REDELIVERED != 0 }

func (m *Message) isPart() bool { return m.origin.flags&C.PLUGBAY_PART != 0 }

func messageOf(raw *C.plugbay_message) *Message {
	msg := &Message{
		Payload:  Payload{Content: Content(raw.content), Data: bytesOf(raw.payload)},
		ID:       idOf(raw.origin.id),
		Trace:    idOf(raw.origin.trace),
		Parent:   idOf(raw.parent),
		Time:     time.Unix(0, int64(raw.timestamp)),
		From:     textOf(raw.from),
		To:       textOf(raw.to),
		Port:     textOf(raw.port),
		Name:     textOf(raw.name),
		Priority: Priority(raw.priority),
		Metadata: bytesOf(raw.metadata),
		origin:   raw.origin,
		isTimer:  raw.kind == C.PLUGBAY_TIMER,
		status:   Status(raw.status),
	}
	if msg.Content == EventContent {
		msg.event = msg.Name
	} else if msg.Content < TextContent || msg.Content > EventContent {
		msg.Content = BinaryContent
	}
	return msg
}
