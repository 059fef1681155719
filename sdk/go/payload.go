package plugbay

// #include "abi.h"
import "C"

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Content says what the bytes of a payload are.
type Content int32

// The kinds of content.
const (
	TextContent   Content = C.PLUGBAY_TEXT
	BinaryContent Content = C.PLUGBAY_BINARY
	JSONContent   Content = C.PLUGBAY_JSON
	EventContent  Content = C.PLUGBAY_EVENT
)

// Payload is what a message carries. The zero Payload is empty text.
type Payload struct {
	Content Content
	Data    []byte

	event string
	err   error // reported by the call that sends it
}

// Text makes a payload of text.
func Text(text string) Payload { return Payload{Data: []byte(text)} }

// Textf makes a payload of text, formatted as by fmt.Sprintf.
func Textf(format string, args ...any) Payload { return Text(fmt.Sprintf(format, args...)) }

// Bytes makes a binary payload.
func Bytes(data []byte) Payload { return Payload{Content: BinaryContent, Data: data} }

// JSON makes a payload of a value's JSON. If it has none, the call that sends it fails.
func JSON(value any) Payload {
	data, err := encode(value)
	return Payload{Content: JSONContent, Data: data, err: err}
}

// Event makes a named event, with a text that may be empty.
func Event(name, detail string) Payload {
	return Payload{Content: EventContent, Data: []byte(detail), event: name}
}

// Text returns the payload's bytes as a string.
func (p Payload) Text() string { return string(p.Data) }

// Decode reads the payload as JSON, as json.Unmarshal does. A failure has the status Invalid.
func (p Payload) Decode(into any) error {
	if err := json.Unmarshal(p.Data, into); err != nil {
		return &Error{Invalid, "the payload is not the JSON expected: " + err.Error()}
	}
	return nil
}

// encode is json.Marshal without the escapes for HTML, which people and models would have to read.
func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), nil
}
