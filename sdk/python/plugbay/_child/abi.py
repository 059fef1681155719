"""<plugbay/abi.h> and <plugbay/loader.h>, for ctypes."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

VERSION = 1
OK, PENDING = 0, 1
DEBUG, INFO, WARNING, ERROR = range(4)
MAIL, TIMER, REPLY, WAKE = range(4)
REQUEST, STREAM, AWAITED, PART, EMIT, REDELIVERED = (1 << bit for bit in range(6))
WAIT_TURN, WAIT_TIME, WAIT_ROOM = range(3)
STOP_FINAL = 0
BLOCKS = 2


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


def _gives_status(*arguments: Any) -> Any:
    return CFUNCTYPE(c_int32, *arguments)


class Bytes(Structure):
    _fields_ = _fields((POINTER(ctypes.c_char), "data"), (c_uint64, "size"))

    def read(self) -> bytes:
        return self.data[: self.size] if self.size else b""

    def text(self) -> str:
        return self.read().decode(errors="surrogateescape")


class Given(Structure):
    """The same, for bytes on their way to the host. It keeps them alive."""

    _fields_ = _fields((ctypes.c_char_p, "data"), (c_uint64, "size"))


def given(data: bytes) -> Given:
    return Given(data, len(data))


class Id(Structure):
    _fields_ = _fields((c_uint64, "high low"))

    def text(self) -> str:
        digits = f"{self.high:016x}{self.low:016x}"
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


Write = CFUNCTYPE(None, c_void_p, Given)


class Output(Structure):
    _fields_ = _fields((Write, "write"))


class Origin(Structure):
    _fields_ = _fields((Id, "id trace"), (c_int64, "deadline"), (c_uint32, "depth flags"))


class Message(Structure):
    _fields_ = _fields(
        (c_uint32, "size"),
        (c_int32, "kind"),
        (Origin, "origin"),
        (Id, "parent"),
        (c_int64, "timestamp"),
        (c_int32, "content priority status reserved"),
        (Bytes, "sender to port name metadata payload"),
    )


class Outgoing(Structure):
    _fields_ = _fields(
        (c_uint32, "size flags"),
        (Given, "to payload name metadata"),
        (c_int32, "content priority"),
        (c_int64, "timeout"),
        (ctypes.c_char_p, "cause"),
        (c_int32, "status reserved"),
    )


_with_id = _gives_status(c_uint64, Id)
_with_text = _gives_status(c_uint64, Given)
_for_text = _gives_status(c_uint64, Given, POINTER(Output))


class Host(Structure):
    _fields_ = _fields(
        (c_uint32, "size abi_version"),
        (_gives_status(c_uint64, POINTER(Outgoing), POINTER(Id)), "send"),
        (_gives_status(c_uint64, ctypes.c_char_p, POINTER(Outgoing)), "reply"),
        (_gives_status(c_uint64, Id, c_int32, Given), "finish"),
        (_gives_status(c_uint64), "receive"),
        (_with_id, "read_part"),
        (_gives_status(c_uint64, c_int32, c_int64, POINTER(Id)), "wait"),
        (_with_id, "cancel"),
        (_gives_status(c_uint64, Given, c_int64, c_int64), "set_timer"),
        (_with_text, "cancel_timer subscribe unsubscribe"),
        (_for_text, "find describe"),
        (_gives_status(c_uint64, c_int32, Given), "exit"),
        (_for_text, "spawn"),
        (_with_text, "dismiss"),
        (_with_id, "interrupted"),
        (CFUNCTYPE(None, c_uint64, c_int32, Given), "log"),
        (CFUNCTYPE(c_int64, c_uint64), "now"),
        (CFUNCTYPE(c_uint64, c_uint64), "random"),
        (c_void_p, "retain release"),
        (CFUNCTYPE(Bytes), "last_error"),
        (c_void_p, "extension"),
    )


class Setup(Structure):
    _fields_ = _fields(
        (c_uint32, "size generation"),
        (POINTER(Host), "host"),
        (c_void_p, "plugin"),
        (c_uint64, "self"),
        (Bytes, "name config"),
    )


_hook = _gives_status(c_void_p, POINTER(Output))


class Plugin(Structure):
    _fields_ = _fields(
        (c_uint32, "size abi_version"),
        (Given, "name version metadata config_schema"),
        (c_uint32, "flags state_version"),
        (c_void_p, "load unload"),
        (_gives_status(POINTER(Setup), c_void_p, POINTER(Output)), "init"),
        (CFUNCTYPE(None, c_void_p), "destroy"),
        (_gives_status(c_void_p, POINTER(Message), POINTER(Output)), "deliver"),
        (_hook, "start pause resume"),
        (_gives_status(c_void_p, c_int32, POINTER(Output)), "stop"),
        (CFUNCTYPE(None, c_void_p, Id, c_int32), "interrupt"),
        (_hook, "health stats save"),
        (_gives_status(c_void_p, c_uint32, Bytes, POINTER(Output)), "restore"),
        (c_void_p, "extension"),
    )


class Script(Structure):
    _fields_ = _fields((c_uint32, "size reserved"), (Bytes, "source file folder sdk"))


class Loader(Structure):
    _fields_ = _fields(
        (c_uint32, "size reserved"),
        (_gives_status(POINTER(Script), POINTER(c_void_p), POINTER(Output)), "open"),
        (CFUNCTYPE(None, c_void_p), "close"),
        (c_void_p, "command"),
    )


def bind(table: Structure, **functions: Any) -> None:
    """Fills function pointers, which the table keeps alive."""
    kinds = {field[0]: field[1] for field in table._fields_}
    for name, function in functions.items():
        setattr(table, name, kinds[name](function))
