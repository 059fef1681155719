"""An event loop that runs only while the host is calling.

So a paused agent runs no code, a save sees no half-done step, and the host can record what a
handler does. Between calls, a thread watches the loop's sockets and timers, and asks for a turn.
What comes from sockets and threads waits for such a turn, after which the host saves the state.
"""

from __future__ import annotations

import asyncio
import collections
import contextlib
import os
import select
import selectors
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")

# A count and not a time, so that a turn ends at the same place when it is replayed.
MOST_ROUNDS_IN_A_TURN = 1000
LONGEST_POLL = 3600.0


class _Selector(selectors.DefaultSelector):
    """Where the loop would wait, it has it stop."""

    on_rest: Callable[[float | None], None] | None = None
    after_look: Callable[[], bool]
    looks_outside = True
    rounds = 0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(0 if self.on_rest else timeout) if self.looks_outside else []
        if self.looks_outside and self.after_look():
            timeout = 0
        if self.on_rest is None:
            return events
        self.rounds += 1
        if self.rounds >= MOST_ROUNDS_IN_A_TURN:
            self.on_rest(0)
        elif not events and timeout != 0:
            self.on_rest(timeout)
        return events


class TurnLoop(asyncio.SelectorEventLoop):
    def __init__(self, selector: _Selector) -> None:
        self._from_threads: collections.deque[asyncio.Handle] = collections.deque()
        selector.after_look = self._let_in
        super().__init__(selector)
        self._bell = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self.add_reader(self._bell, lambda: None)

    def call_soon_threadsafe(self, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        self._from_threads.append(handle := asyncio.Handle(callback, args, self, context))
        os.eventfd_write(self._bell, 1)
        return handle

    def _let_in(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            os.eventfd_read(self._bell)
        handles = [self._from_threads.popleft() for _ in range(len(self._from_threads))]
        for handle in handles:
            self.call_soon(lambda it: None if it.cancelled() else it._run(), handle)
        return bool(handles)


class _Lookout:
    def __init__(self, events: int, ask_for_turn: Callable[[], bool]) -> None:
        self._events = events
        self._ask_for_turn = ask_for_turn
        self._due: float | None = None
        self._is_due_changed, self._change_due = os.pipe()
        self.in_turn = threading.Lock()
        self.has_had_turn = threading.Event()

    def set_due(self, delay: float | None) -> None:
        before = self._due
        self._due = None if delay is None else time.monotonic() + delay
        if self._due is not None and (before is None or self._due < before - 0.001):
            os.write(self._change_due, b".")

    def _has_work(self, events: select.poll) -> bool:
        return (self._due is not None and time.monotonic() >= self._due) or bool(events.poll(0))

    def watch(self) -> None:
        events, anything = select.poll(), select.poll()
        events.register(self._events, select.POLLIN)
        for descriptor in (self._events, self._is_due_changed):
            anything.register(descriptor, select.POLLIN)
        while True:
            due = self._due
            wait = LONGEST_POLL if due is None else min(due - time.monotonic(), LONGEST_POLL)
            if self._is_due_changed in dict(anything.poll(max(wait, 0) * 1000)):
                os.read(self._is_due_changed, 4096)
            # A turn that is under way will see to it.
            with self.in_turn:
                if not self._has_work(events):
                    continue
                self.has_had_turn.clear()
            if not self._ask_for_turn():
                return
            self.has_had_turn.wait()


class Turns:
    def __init__(self, make_loop: Callable[[Any], asyncio.AbstractEventLoop]) -> None:
        self._selector = _Selector()
        self.loop = make_loop(self._selector)
        self._lookout: _Lookout | None = None
        asyncio.set_event_loop(self.loop)

    def keep_watch(self, ask_for_turn: Callable[[], bool]) -> None:
        """`ask_for_turn` is called on another thread, and says whether one will come."""
        self._lookout = _Lookout(self._selector.fileno(), ask_for_turn)
        self._lookout.set_due(0)
        threading.Thread(target=self._lookout.watch, name="plugbay", daemon=True).start()

    def take_turn(self, looks_outside: bool) -> None:
        """Runs all that is ready."""
        assert self._lookout is not None
        lookout = self._lookout

        def rest(delay: float | None) -> None:
            lookout.set_due(delay)
            self.loop.stop()

        self._selector.on_rest, self._selector.rounds = rest, 0
        self._selector.looks_outside = looks_outside
        with lookout.in_turn:
            try:
                self.loop.run_forever()
            finally:
                self._selector.on_rest, self._selector.looks_outside = None, True
                lookout.has_had_turn.set()

    def complete(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Holds the host's call until the work is done."""
        try:
            return self.loop.run_until_complete(work)
        finally:
            if self._lookout is not None:
                self._lookout.set_due(0)
