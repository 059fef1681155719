"""The host's table of functions, with Python's types. Ids and origins are their bytes."""

from __future__ import annotations

import ctypes
import json
from typing import Literal

from .._messages import Content, Error, Message, Outgoing, Priority, Status, encoded
from . import abi
from .abi import given


def message_from(raw: abi.Message) -> Message:
    origin, metadata = raw.origin, raw.metadata.read()
    return Message(
        data=raw.payload.read(),
        content=Content(raw.content),
        name=raw.name.text(),
        sender=raw.sender.text(),
        priority=Priority(raw.priority),
        metadata=json.loads(metadata) if metadata else {},
        id=origin.id.text(),
        trace=origin.trace.text(),
        port=raw.port.text(),
        is_request=bool(origin.flags & abi.REQUEST),
        is_redelivery=bool(origin.flags & abi.REDELIVERED),
        origin=bytes(origin),
    )


def _fields(
    to: str, message: Outgoing, flags: int, cause: bytes | None, status: int
) -> abi.Outgoing:
    return abi.Outgoing(
        ctypes.sizeof(abi.Outgoing),
        flags,
        given(encoded(to)),
        given(message.data),
        given(encoded(message.name)),
        given(encoded(message.metadata)),
        message.content,
        message.priority,
        message.timeout,
        cause,
        status,
    )


class Host:
    def __init__(self, setup: abi.Setup) -> None:
        self._table = setup.host.contents
        self._self = setup.self

    def _check(self, status: int) -> None:
        if status != abi.OK:
            raise Error(self._table.last_error().text(), Status(status))

    def send(self, to: str, message: Outgoing, flags: int, cause: bytes | None) -> bytes:
        sent = abi.Id()
        self._check(self._table.send(self._self, _fields(to, message, flags, cause, abi.OK), sent))
        return bytes(sent)

    def reply(self, to: Message, answer: Outgoing, flags: int = 0, status: int = abi.OK) -> None:
        if len(to.origin) != ctypes.sizeof(abi.Origin):
            raise Error("only a message that an agent was given can be answered", Status.INVALID)
        fields = _fields(to.sender, answer, flags, None, status)
        self._check(self._table.reply(self._self, to.origin, fields))

    def finish(self, task: bytes, status: int, reason: str) -> None:
        self._table.finish(
            self._self, abi.Id.from_buffer_copy(task), status, given(encoded(reason))
        )

    def read_part(self, request: bytes) -> None:
        self._check(self._table.read_part(self._self, abi.Id.from_buffer_copy(request)))

    def wait(self, what: int, delay: int = 0) -> bytes:
        wait = abi.Id()
        self._check(self._table.wait(self._self, what, delay, wait))
        return bytes(wait)

    def cancel(self, request_or_wait: bytes) -> None:
        self._table.cancel(self._self, abi.Id.from_buffer_copy(request_or_wait))

    def set_timer(self, name: str, delay: int, period: int) -> None:
        self._check(self._table.set_timer(self._self, given(encoded(name)), delay, period))

    def tell(
        self, function: Literal["cancel_timer", "subscribe", "unsubscribe", "dismiss"], text: str
    ) -> None:
        self._check(getattr(self._table, function)(self._self, given(encoded(text))))

    def inquire(self, function: Literal["find", "describe", "spawn"], text: str) -> str:
        pieces: list[bytes] = []
        write = abi.Write(lambda _, piece: pieces.append(abi.Bytes.from_buffer(piece).read()))
        self._check(
            getattr(self._table, function)(self._self, given(encoded(text)), abi.Output(write))
        )
        return b"".join(pieces).decode()

    def exit(self, status: int, reason: str) -> None:
        self._table.exit(self._self, status, given(encoded(reason)))

    def log(self, level: int, text: str) -> None:
        self._table.log(self._self, level, given(text.encode(errors="backslashreplace")))

    def now(self) -> int:
        return int(self._table.now(self._self))

    def random(self) -> int:
        return int(self._table.random(self._self))
