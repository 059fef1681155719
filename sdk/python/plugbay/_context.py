"""What an agent can do."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING, Any

from ._child import abi
from ._messages import Message, Options, Status, nanoseconds, outgoing
from ._types import to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._child.link import Link, Task


class Context:
    """Each handler gets its own, whose sends continue the trace of its message.

    A payload is text, bytes, an Event, a Message to pass on, or anything else as JSON. Times are
    seconds. Failures are raised as Error. Any thread may use the members that are not async.
    """

    def __init__(self, link: Link, task: Task | None = None) -> None:
        self._link = link
        self._host = link.host
        self._task = task

    @property
    def name(self) -> str:
        return self._link.name

    @property
    def is_first_start(self) -> bool:
        """False after a reload or a restart."""
        return self._link.is_first_start

    @property
    def is_final_stop(self) -> bool:
        """In on_stop: False if the agent failed, or is replaced or suspended."""
        return self._link.is_final_stop

    def _send(self, to: str, payload: object, options: Options, flags: int = 0) -> bytes:
        cause = self._task.cause() if self._task else None
        return self._host.send(to, outgoing(payload, **options), flags, cause)

    def send(self, to: str, payload: object, **options: Unpack[Options]) -> None:
        self._send(to, payload, options)

    def emit(self, port: str, payload: object, **options: Unpack[Options]) -> None:
        self._send(port, payload, options, abi.EMIT)

    def publish(self, topic: str, payload: object, **options: Unpack[Options]) -> None:
        self._send(f"topic:{topic}", payload, options)

    def _request(self, to: str, payload: object, options: Options, flags: int = 0) -> bytes:
        self._link.check_may_wait()
        is_awaited = self._task is not None and not self._task.has_ended
        flags |= abi.REQUEST | (abi.AWAITED if is_awaited else 0)
        return self._send(to, payload, options, flags)

    async def ask(self, to: str, payload: object, **options: Unpack[Options]) -> Message:
        """Gives the reply, or raises its error. Cancelling this cancels the request."""
        reply, _ = await self._link.answer_to(self._request(to, payload, options))
        return reply

    async def stream(
        self, to: str, payload: object, **options: Unpack[Options]
    ) -> AsyncIterator[Message]:
        """Asks, and gives the reply piece by piece."""
        request, is_part = self._request(to, payload, options, abi.STREAM), True
        try:
            while is_part:
                self._host.read_part(request)
                piece, is_part = await self._link.answer_to(request)
                if is_part or piece.data:
                    yield piece
        except GeneratorExit:
            self._host.cancel(request)
            raise

    async def room(self) -> None:
        """Waits for an empty outbox. Await it in a loop that sends much."""
        self._link.check_may_wait()
        await self._link.answer_to(self._host.wait(abi.WAIT_ROOM))

    def reply(self, msg: Message, payload: object = "", **options: Unpack[Options]) -> None:
        self._host.reply(msg, outgoing(payload, **({"priority": msg.priority} | options)))

    def reply_part(self, msg: Message, payload: object) -> None:
        """One piece of a streamed answer; reply sends the last."""
        self._host.reply(msg, outgoing(payload, priority=msg.priority), flags=abi.PART)

    def reply_error(self, msg: Message, reason: str, status: Status = Status.FAILED) -> None:
        self._host.reply(msg, outgoing(reason, priority=msg.priority), status=status)

    def reply_or_emit(self, msg: Message, port: str, payload: object) -> None:
        if msg.is_request:
            self.reply(msg, payload)
        else:
            self._host.send(port, outgoing(payload, priority=msg.priority), abi.EMIT, msg.origin)

    def after(self, delay: float, name: str) -> None:
        self._host.set_timer(name, nanoseconds(delay), 0)

    def every(self, period: float, name: str) -> None:
        self._host.set_timer(name, nanoseconds(period), nanoseconds(period))

    def cancel_timer(self, name: str) -> None:
        self._host.tell("cancel_timer", name)

    def subscribe(self, topic: str) -> None:
        self._host.tell("subscribe", topic)

    def unsubscribe(self, topic: str) -> None:
        self._host.tell("unsubscribe", topic)

    def find(self, address: str) -> list[str]:
        """The live instances at an address, such as "role:worker"."""
        return self._host.inquire("find", address).split("\n")[:-1]

    def describe(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self._host.inquire("describe", name)))

    def spawn(self, entry: Mapping[str, Any]) -> str:
        """Starts a child from an agent's manifest keys, and gives its full name."""
        return self._host.inquire("spawn", to_json(entry))

    def dismiss(self, child: str) -> None:
        self._host.tell("dismiss", child)

    def finish(self) -> None:
        """Ends this agent, once the call in hand has returned or waits."""
        self._host.exit(abi.OK, "")

    def abort(self, reason: str) -> None:
        """The same, but it leaves the agent in the error state."""
        self._host.exit(Status.FAILED, reason)

    def now(self) -> float:
        """The host's clock, which replay repeats: seconds since 1970."""
        return self._host.now() / 1e9

    def random(self) -> int:
        """64 bits that replay repeats, and that are not fit for keys."""
        return self._host.random()

    def debug(self, text: object) -> None:
        self._host.log(abi.DEBUG, str(text))

    def log(self, text: object) -> None:
        self._host.log(abi.INFO, str(text))

    def warn(self, text: object) -> None:
        self._host.log(abi.WARNING, str(text))

    def error(self, text: object) -> None:
        self._host.log(abi.ERROR, str(text))
