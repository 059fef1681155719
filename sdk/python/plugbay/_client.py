"""A host, from an asyncio program outside it."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._connection import Connection, Frame
from ._messages import Content, Error, Message, Options, Priority, Status, outgoing

if TYPE_CHECKING:
    from typing_extensions import Unpack

Place = str | os.PathLike[str]

# A host takes 512 clients in all.
MOST_CALLS_AT_ONCE = 256
SECONDS_BETWEEN_TRIES = 0.01


def _message(frame: Frame) -> Message:
    header, body = frame
    return Message(
        data=body,
        content=Content(header["content"]),
        name=header["name"],
        sender=header["from"],
        priority=Priority(header["priority"]),
        metadata=json.loads(header["metadata"] or "{}"),
        id=header["id"],
        trace=header["trace"],
    )


def _request(to: str, payload: object, options: Options) -> Frame:
    header = outgoing(payload, **options)._asdict()
    body = header.pop("data")
    return {"to": to} | header, body


class AsyncSubscription:
    """Gives each message of a topic, until it is closed or the host stops."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._has_ended = False

    def __aiter__(self) -> AsyncSubscription:
        return self

    async def __anext__(self) -> Message:
        try:
            if not self._has_ended and (frame := await self._connection.read())[0].get("part"):
                return _message(frame)
        except Error:
            if not self._has_ended:
                raise
        self.close()
        raise StopAsyncIteration

    def close(self) -> None:
        self._has_ended = True
        self._connection.close()

    async def __aenter__(self) -> AsyncSubscription:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class AsyncHost:
    """Payloads and options are those of a Context. Failures are raised as Error."""

    def __init__(self, state_dir: Path, process: subprocess.Popen[bytes] | None = None) -> None:
        self.state_dir = state_dir
        self._process = process
        self._idle: list[Connection] = []
        self._subscriptions: set[AsyncSubscription] = set()
        self._calls = asyncio.Semaphore(MOST_CALLS_AT_ONCE)

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[Connection]:
        async with self._calls:
            while self._idle and self._idle[-1].has_ended():
                self._idle.pop().close()
            connection = self._idle.pop() if self._idle else await Connection.open(self.state_dir)
            try:
                yield connection
            except BaseException:
                connection.close()  # which also cancels a request
                raise
            self._idle.append(connection)

    async def _call(self, operation: str, header: dict[str, Any], body: bytes = b"") -> Frame:
        async with self._connection() as connection:
            connection.write(operation, header, body)
            return await connection.read()

    async def send(self, to: str, payload: object, **options: Unpack[Options]) -> str:
        """Gives the message's id, once it is on disk and inside a mailbox."""
        return (await self._call("send", *_request(to, payload, options)))[1].decode()

    async def ask(self, to: str, payload: object, **options: Unpack[Options]) -> Message:
        return _message(await self._call("ask", *_request(to, payload, options)))

    async def stream(
        self, to: str, payload: object, **options: Unpack[Options]
    ) -> AsyncGenerator[Message, None]:
        """Asks, and gives the reply piece by piece."""
        header, body = _request(to, payload, options)
        async with self._connection() as connection:
            connection.write("ask", header | {"stream": True}, body)
            while (frame := await connection.read())[0].get("part"):
                yield _message(frame)
        if frame[1]:
            yield _message(frame)

    async def subscribe(self, topic: str) -> AsyncSubscription:
        """It gets all that is published once this has returned, and must be read or closed."""
        connection = await Connection.open(self.state_dir)
        try:
            connection.write("subscribe", {"to": topic})
            await connection.read()
        except BaseException:
            connection.close()
            raise
        subscription = AsyncSubscription(connection)
        self._subscriptions = {it for it in self._subscriptions if not it._has_ended}
        self._subscriptions.add(subscription)
        return subscription

    async def status(self) -> list[dict[str, Any]]:
        """What `plugbay ps --json` prints."""
        return list(json.loads((await self._call("status", {}))[1]))

    async def stop(self) -> None:
        """Has the host drain and end."""
        await self._call("stop-host", {})

    async def close(self) -> None:
        """Leaves the host, and stops it if this started it."""
        for subscription in self._subscriptions:
            subscription.close()
        try:
            if self._process is not None and self._process.poll() is None:
                await self.stop()
        except Error as error:
            if error.status not in (Status.STOPPED, Status.CLOSED):
                raise
        finally:
            while self._idle:
                self._idle.pop().close()
            while self._process is not None and self._process.poll() is None:
                await asyncio.sleep(SECONDS_BETWEEN_TRIES)

    async def __aenter__(self) -> AsyncHost:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _state_dir(manifest: Place, state_dir: Place | None) -> Path:
    file = Path(manifest)
    return Path(state_dir or file.parent / ".plugbay" / file.stem).absolute()


async def attach_async(
    manifest: Place = "plugbay.yaml", state_dir: Place | None = None
) -> AsyncHost:
    """Joins the host that is running a manifest."""
    host = AsyncHost(_state_dir(manifest, state_dir))
    await host.status()
    return host


async def _wait_for_start(process: subprocess.Popen[bytes], state_dir: Path) -> bool:
    while process.poll() is None:
        # The one who answers may be another host, for which this one is about to give up.
        with contextlib.suppress(Error), contextlib.closing(await Connection.open(state_dir)) as it:
            if it.process == process.pid:
                it.write("status", {})
                await it.read()
                return True
        await asyncio.sleep(SECONDS_BETWEEN_TRIES)
    return False


async def start_async(
    manifest: Place = "plugbay.yaml",
    state_dir: Place | None = None,
    *,
    program: Place = "plugbay",
    options: Sequence[str] = (),
) -> AsyncHost:
    """Runs `plugbay run` with these options, and returns once everything has started."""
    if not (found := shutil.which(program)):
        raise Error(f"cannot find {program}; put it on the PATH, or name it in `program`")
    folder = _state_dir(manifest, state_dir)
    command = [found, "run", "--state-dir", str(folder), *options, "--", os.fspath(manifest)]
    # Its scripts run in the environment of this program.
    environment = {"PLUGBAY_PYTHON": sys.executable, **os.environ}
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
    try:
        if await _wait_for_start(process, folder):
            # A host that a program forgets to close drains and ends with it.
            atexit.register(process.terminate)
            return AsyncHost(folder, process)
    except BaseException:
        process.terminate()
        raise
    status = Status.BAD_CONFIG if process.returncode == 2 else Status.STOPPED
    raise Error(f"the host exited with code {process.returncode}; see its standard error", status)
