"""Joins asyncio to the host: tasks, replies and sleeps."""

from __future__ import annotations

import asyncio
import contextvars
import dataclasses
from collections.abc import Callable, Coroutine
from typing import Any

from .._messages import Error, Message, Status, nanoseconds
from . import abi
from .failure import Failures
from .host import Host, message_from
from .turns import TurnLoop, Turns


@dataclasses.dataclass(eq=False)
class Task:
    id: bytes
    message: Message
    work: asyncio.Task[None] | None = None
    has_ended: bool = False
    outcome: tuple[int, str] = (abi.OK, "")
    sleeps: set[_Sleep] = dataclasses.field(default_factory=set)

    def cause(self) -> bytes:
        """Work that outlasts the task stays in its trace, but is not held to its deadline."""
        if not self.has_ended:
            return self.message.origin
        origin = abi.Origin.from_buffer_copy(self.message.origin)
        return bytes(abi.Origin(origin.id, origin.trace))


_task_in_hand: contextvars.ContextVar[Task | None] = contextvars.ContextVar("task", default=None)


class _Sleep:
    """An asyncio.sleep that the host keeps, so that it is recorded."""

    def __init__(self, link: Link, task: Task, delay: float, wake: Callable[[], None]) -> None:
        self._link, self._task, self._wake = link, task, wake
        self._due = link.loop.time() + delay
        self._wait = link.host.wait(abi.WAIT_TIME, nanoseconds(delay))
        self._own_timer: asyncio.TimerHandle | None = None
        task.sleeps.add(self)
        link.awaited[self._wait] = task, self._ring

    def _ring(self, _: abi.Message) -> None:
        self._task.sleeps.discard(self)
        self._wake()

    def cancel(self) -> None:
        if self._own_timer is not None:
            self._own_timer.cancel()
        self._task.sleeps.discard(self)
        if self._link.awaited.pop(self._wait, None):
            self._link.host.cancel(self._wait)

    def leave_to_loop(self) -> None:
        self.cancel()
        self._own_timer = self._link.loop.call_at(self._due, self._wake)


class _Loop(TurnLoop):
    link: Link

    def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        task = _task_in_hand.get()
        # A timeout races the world outside, so only a sleep goes by the host's clock.
        is_sleep = getattr(callback, "__name__", "") == "_set_result_unless_cancelled"
        if is_sleep and task is not None and task is self.link.delivered and not task.has_ended:
            return _Sleep(self.link, task, max(delay, 0), lambda: callback(*args))
        return super().call_later(delay, callback, *args, context=context)


class Link:
    def __init__(self, setup: abi.Setup, failures: Failures) -> None:
        self.host = Host(setup)
        self.name: str = setup.name.text()
        self.is_first_start: bool = setup.generation == 0
        self.is_final_stop = False
        self.awaited: dict[bytes, tuple[Task | None, Callable[[abi.Message], None]]] = {}
        self.delivered: Task | None = None  # the one that the host's call is about
        self._failures = failures
        self._tasks: dict[bytes, Task] = {}
        self._arrived: Task | None = None  # its end is what deliver returns
        self._hook: asyncio.Task[Any] | None = None
        self._turns = Turns(_Loop)
        self.loop = self._turns.loop
        self.loop.link = self  # type: ignore[attr-defined]
        self.loop.set_exception_handler(self._report)

    def _report(self, _: object, context: dict[str, Any]) -> None:
        error = context.get("exception")
        reason = f": {self._failures.reason(error)}" if error else ""
        self.host.log(abi.ERROR, context["message"] + reason)

    def _ask_for_turn(self) -> bool:
        try:
            self.host.wait(abi.WAIT_TURN)
        except Error:
            return False
        return True

    def begin_serving(self) -> None:
        self._turns.keep_watch(self._ask_for_turn)

    def run_hook(self, hook: Callable[[], Coroutine[Any, Any, object]]) -> None:
        async def marked() -> None:
            self._hook = asyncio.current_task()
            await hook()

        self._turns.complete(marked())

    def check_may_wait(self) -> None:
        if asyncio.current_task() is self._hook:
            reason = "no reply comes during a hook; ask from a handler, or from asyncio.create_task"
            raise Error(reason, Status.WRONG_STATE)

    async def answer_to(self, request: bytes) -> tuple[Message, bool]:
        """The next that comes for a request or a wait, and whether more follows."""
        future: asyncio.Future[tuple[Message, bool]] = self.loop.create_future()

        def arrive(raw: abi.Message) -> None:
            if future.done():
                return
            if raw.status == abi.OK:
                future.set_result((message_from(raw), bool(raw.origin.flags & abi.PART)))
            else:
                future.set_exception(Error(raw.payload.text(), Status(raw.status)))

        self.awaited[request] = _task_in_hand.get(), arrive
        try:
            return await future
        finally:
            if self.awaited.pop(request, None):
                self.host.cancel(request)

    def _take_turn(self, task: Task | None, looks_outside: bool = False) -> None:
        self.delivered = task
        try:
            self._turns.take_turn(looks_outside)
        finally:
            self.delivered = self._arrived = None

    def begin(
        self, raw: abi.Message, handle: Callable[[Task], Coroutine[Any, Any, None]]
    ) -> tuple[int, str]:
        task = self._arrived = Task(bytes(raw.origin.id), message_from(raw))
        self._tasks[task.id] = task
        task.work = self.loop.create_task(self._work_on(task, handle))
        self._take_turn(task)
        return task.outcome if task.has_ended else (abi.PENDING, "")

    async def _work_on(
        self, task: Task, handle: Callable[[Task], Coroutine[Any, Any, None]]
    ) -> None:
        _task_in_hand.set(task)
        try:
            await handle(task)
        except BaseException as error:
            if task.has_ended:
                return
            self.host.log(abi.DEBUG, self._failures.details(error))
            task.outcome = self._failures.outcome(error)
        if not task.has_ended:
            self._end(task)
            if task is not self._arrived:
                self.host.finish(task.id, *task.outcome)

    def _end(self, task: Task) -> None:
        task.has_ended = True
        del self._tasks[task.id]
        for sleep in list(task.sleeps):
            sleep.leave_to_loop()

    def go_on(self, raw: abi.Message) -> None:
        task, arrive = self.awaited.pop(bytes(raw.parent), (None, None))
        if arrive is not None:
            arrive(raw)
        self._take_turn(task, looks_outside=arrive is None and raw.kind == abi.WAKE)

    def interrupt(self, task_id: bytes | None) -> None:
        """With no id, every task."""
        for task in [each for each in self._tasks.values() if task_id in (None, each.id)]:
            self._end(task)
            assert task.work is not None
            task.work.cancel()
        self._take_turn(None)

    def close(self, patience: float) -> None:
        async def cancel_the_rest() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for other in others:
                other.cancel()
            if others:
                await asyncio.wait(others, timeout=patience)

        self._turns.complete(cancel_the_rest())
