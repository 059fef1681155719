package plugbay

// Send sends a message to an address: a name, "topic:NAME", "role:NAME", "tag:NAME" or "broadcast".
func (l *Link) Send(to string, payload Payload, options ...Option) error {
	return l.send(0, to, payload, options)
}

// Emit sends a message to wherever the manifest leads an output port.
func (l *Link) Emit(port string, payload Payload, options ...Option) error {
	return l.send(toPort, port, payload, options)
}

// Publish sends a message to every subscriber of a topic.
func (l *Link) Publish(topic string, payload Payload, options ...Option) error {
	return l.Send("topic:"+topic, payload, options...)
}

// Reply answers a message, now or at any later time.
func (l *Link) Reply(to *Message, payload Payload, options ...Option) error {
	return l.reply(0, to, payload, options)
}

// ReplyPart sends one part of an answer, which Reply ends. It fails if the caller has given up.
func (l *Link) ReplyPart(to *Message, payload Payload, options ...Option) error {
	return l.reply(asPart, to, payload, options)
}

// ReplyError answers a message with an error, without making it a dead letter.
func (l *Link) ReplyError(to *Message, failure error) error {
	ended := outcomeOf(failure)
	return l.Reply(to, Payload{Data: ended.output}, func(answer *outgoing) { answer.status = ended.status })
}

// ReplyOrEmit replies to a request, and otherwise emits, for a step that also works in a pipeline.
func (l *Link) ReplyOrEmit(to *Message, port string, payload Payload, options ...Option) error {
	if to.IsRequest() {
		return l.Reply(to, payload, options...)
	}
	return l.Emit(port, payload, append([]Option{WithPriority(to.Priority), WithCause(to)}, options...)...)
}

func (l *Link) send(flags sendFlags, to string, payload Payload, options []Option) error {
	message, err := newOutgoing(flags, to, payload, options)
	if err != nil {
		return err
	}
	return l.call(func(h host) error {
		_, err := h.send(message)
		return err
	})
}

func (l *Link) reply(flags sendFlags, to *Message, payload Payload, options []Option) error {
	answer, err := newOutgoing(flags, to.From, payload, append([]Option{WithPriority(to.Priority)}, options...))
	if err != nil {
		return err
	}
	return l.call(func(h host) error { return h.reply(to, answer) })
}
