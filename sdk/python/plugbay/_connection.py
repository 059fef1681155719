"""One connection to a host's control channel. A frame is two sizes, a JSON header and a body."""

from __future__ import annotations

import asyncio
import json
import os
import socket
import struct
from pathlib import Path
from typing import Any

from ._messages import Error, Status

PROTOCOL = 2
_SIZES = struct.Struct("<II")
_CREDENTIALS = struct.Struct("iII")

Frame = tuple[dict[str, Any], bytes]


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        peer = writer.get_extra_info("socket").getsockopt(
            socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size
        )
        self.process, self.user, _ = _CREDENTIALS.unpack(peer)

    @classmethod
    async def open(cls, state_dir: Path) -> Connection:
        try:
            # A socket's address holds only 108 bytes, so it names the folder by a descriptor.
            folder = os.open(state_dir, os.O_PATH | os.O_DIRECTORY)
            try:
                address = f"/proc/self/fd/{folder}/control.socket"
                connection = cls(*await asyncio.open_unix_connection(address))
            finally:
                os.close(folder)
        except (FileNotFoundError, ConnectionRefusedError):
            raise Error(f"no host is running on {state_dir}", Status.STOPPED) from None
        if connection.user != os.geteuid():
            connection.close()
            raise Error(f"the host on {state_dir} belongs to another user", Status.INVALID)
        return connection

    def write(self, operation: str, header: dict[str, Any], body: bytes = b"") -> None:
        text = json.dumps({"operation": operation, "protocol": PROTOCOL, **header}).encode()
        self._writer.write(_SIZES.pack(len(text), len(body)) + text + body)

    async def read(self) -> Frame:
        try:
            header_size, body_size = _SIZES.unpack(await self._reader.readexactly(_SIZES.size))
            header = json.loads(await self._reader.readexactly(header_size))
            body = await self._reader.readexactly(body_size)
        except (asyncio.IncompleteReadError, ConnectionError):
            reason = "the host ended before it answered; `plugbay log` shows what it had accepted"
            raise Error(reason, Status.CLOSED) from None
        if header.get("status"):
            raise Error(body.decode(errors="replace"), Status(header["status"]))
        return header, body

    def has_ended(self) -> bool:
        return self._reader.at_eof()

    def close(self) -> None:
        self._writer.close()
