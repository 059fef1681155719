"""Messages and failures, for plugins and clients alike."""

from __future__ import annotations

import dataclasses
import enum
import json
from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

from ._types import to_json


class Status(enum.IntEnum):
    FAILED = 100
    INVALID = 101
    WRONG_STATE = 102
    STOPPED = 103
    CRASHED = 104
    KILLED = 105
    BAD_PLUGIN = 200
    UNSUPPORTED = 201
    NOT_FOUND = 300
    FULL = 301
    TOO_LARGE = 302
    TOO_DEEP = 303
    TIMED_OUT = 304
    CANCELLED = 305
    CLOSED = 306
    JOURNAL_FAILED = 307
    OVER_BUDGET = 308
    DENIED = 309
    UNREACHABLE = 310
    BAD_CONFIG = 400

    @classmethod
    def _missing_(cls, value: object) -> Status:
        return cls.FAILED


class Content(enum.IntEnum):
    TEXT = 0
    BINARY = 1
    JSON = 2
    EVENT = 3

    @classmethod
    def _missing_(cls, value: object) -> Content:
        return cls.BINARY


class Priority(enum.IntEnum):
    LOW = -1
    NORMAL = 0
    HIGH = 1
    URGENT = 2


class Error(Exception):
    """A typed failure. Raised out of a handler, it reaches the caller with its status."""

    def __init__(self, reason: str, status: Status = Status.FAILED) -> None:
        super().__init__(reason)
        self.status = status


@dataclasses.dataclass(frozen=True)
class Event:
    """A payload that is an event."""

    name: str
    detail: str = ""


@dataclasses.dataclass(frozen=True, slots=True)
class Message:
    """It can be kept in saved state, and answered by a later build."""

    data: bytes
    content: Content
    name: str
    """Its type, or the name of its event or timer."""
    sender: str
    priority: Priority
    metadata: Mapping[str, Any]
    id: str
    trace: str
    port: str = ""
    is_request: bool = False
    is_redelivery: bool = False
    origin: bytes = dataclasses.field(default=b"", repr=False)

    @property
    def text(self) -> str:
        """Bytes that are not UTF-8 are escaped, so that sending it on restores them."""
        return self.data.decode(errors="surrogateescape")

    def json(self) -> Any:
        return json.loads(self.data)


class Options(TypedDict, total=False):
    """What each way of sending takes as keywords."""

    priority: Priority
    timeout: float
    type: str
    metadata: Mapping[str, Any]


class Outgoing(NamedTuple):
    data: bytes
    content: Content
    name: str
    priority: Priority
    timeout: int
    metadata: str


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def nanoseconds(seconds: float) -> int:
    if not seconds >= 0:
        raise ValueError(f"a time is a number of seconds, and not {seconds}")
    return int(min(seconds, 3e9) * 1e9)


def outgoing(
    payload: object,
    *,
    priority: Priority = Priority.NORMAL,
    timeout: float | None = None,
    type: str = "",
    metadata: Mapping[str, Any] | None = None,
) -> Outgoing:
    if isinstance(payload, str) and not isinstance(payload, enum.Enum):
        data, content, name = encoded(payload), Content.TEXT, ""
    elif isinstance(payload, bytes | bytearray | memoryview):
        data, content, name = bytes(payload), Content.BINARY, ""
    elif isinstance(payload, Event):
        data, content, name = encoded(payload.detail), Content.EVENT, payload.name
    elif isinstance(payload, Message):
        data, content, name = payload.data, payload.content, payload.name
    else:
        data, content, name = to_json(payload).encode(), Content.JSON, ""
    # The host reads a timeout of zero as none.
    limit = 0 if timeout is None else max(nanoseconds(timeout), 1)
    extra = to_json(metadata) if metadata else ""
    return Outgoing(data, content, type or name, Priority(priority), limit, extra)
