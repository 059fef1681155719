"""The same host, for a program without asyncio. Any thread may use it."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import Awaitable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ._client import AsyncHost, AsyncSubscription, Place, attach_async, start_async
from ._messages import Message, Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Result = TypeVar("Result")


@functools.cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """A fork does not take the thread along."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="plugbay", daemon=True).start()
    return loop


def _wait(work: Awaitable[Result]) -> Result:
    async def run() -> Result:
        return await work

    future = asyncio.run_coroutine_threadsafe(run(), _loop_of(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


class Subscription:
    """Gives each message of a topic, until it is closed or the host stops."""

    def __init__(self, inner: AsyncSubscription) -> None:
        self._inner = inner

    def __iter__(self) -> Subscription:
        return self

    def __next__(self) -> Message:
        if (message := _wait(anext(self._inner, None))) is None:
            raise StopIteration
        return message

    def close(self) -> None:
        _wait(self._inner.__aexit__())

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Host:
    """AsyncHost says what each member does."""

    def __init__(self, inner: AsyncHost) -> None:
        self._inner = inner
        self.state_dir = inner.state_dir

    def send(self, to: str, payload: object, **options: Unpack[Options]) -> str:
        return _wait(self._inner.send(to, payload, **options))

    def ask(self, to: str, payload: object, **options: Unpack[Options]) -> Message:
        return _wait(self._inner.ask(to, payload, **options))

    def stream(self, to: str, payload: object, **options: Unpack[Options]) -> Iterator[Message]:
        pieces = self._inner.stream(to, payload, **options)
        while (piece := _wait(anext(pieces, None))) is not None:
            yield piece

    def subscribe(self, topic: str) -> Subscription:
        return Subscription(_wait(self._inner.subscribe(topic)))

    def status(self) -> list[dict[str, Any]]:
        return _wait(self._inner.status())

    def stop(self) -> None:
        _wait(self._inner.stop())

    def close(self) -> None:
        _wait(self._inner.close())

    def __enter__(self) -> Host:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def attach(manifest: Place = "plugbay.yaml", state_dir: Place | None = None) -> Host:
    """Joins the host that is running a manifest."""
    return Host(_wait(attach_async(manifest, state_dir)))


def start(
    manifest: Place = "plugbay.yaml",
    state_dir: Place | None = None,
    *,
    program: Place = "plugbay",
    options: Sequence[str] = (),
) -> Host:
    """Runs `plugbay run` with these options, and returns once everything has started."""
    return Host(_wait(start_async(manifest, state_dir, program=program, options=options)))
