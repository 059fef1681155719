package plugbay

import (
	"fmt"
	"reflect"

	"plugbay/internal/schema"
)

// RegisterTool makes a function this library's tool. Call it once, in an init function.
//
// The struct Args gives the JSON Schema of its arguments. A string result is sent as text, a
// Payload as it is, and any other as JSON. The result of a plain send goes to the port "out".
func RegisterTool[Args, Result any](plugin Plugin, call func(*Context, Args) (Result, error)) {
	if plugin.Role == "" {
		plugin.Role = "tool"
	}
	if plugin.Outputs == nil {
		plugin.Outputs = []string{"out"}
	}
	arguments, err := schema.OfObject(reflect.TypeOf((*Args)(nil)).Elem())
	if err != nil {
		err = fmt.Errorf("its arguments: %w", err)
	}
	metadata := plugin.metadataObject()
	metadata["tools"] = []map[string]any{{"description": plugin.Description, "schema": arguments}}
	register(plugin, metadata, func() Agent { return tool[Args, Result]{arguments, call} }, err)
}

type tool[Args, Result any] struct {
	arguments *schema.Schema
	call      func(*Context, Args) (Result, error)
}

// Handle serves one call.
func (t tool[Args, Result]) Handle(ctx *Context, msg *Message) error {
	var args Args
	if err := t.arguments.Decode(msg.Data, &args); err != nil {
		return &Error{Invalid, "bad arguments: " + err.Error()}
	}
	result, err := t.call(ctx, args)
	if err != nil {
		return err
	}
	return ctx.ReplyOrEmit(msg, "out", payloadOf(result))
}

func payloadOf(result any) Payload {
	switch result := result.(type) {
	case string:
		return Text(result)
	case Payload:
		return result
	}
	return JSON(result)
}
