"""Exceptions as the host's statuses and reasons."""

from __future__ import annotations

import traceback

from .._messages import Error, Status


class Failures:
    def __init__(self, file: str) -> None:
        self._file = file

    def reason(self, error: BaseException) -> str:
        """With the innermost line of the script."""
        if isinstance(error, SyntaxError) and error.filename == self._file:
            return f"{self._file}:{error.lineno}: {error.msg}"
        lines = [
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == self._file
        ]
        place = f"{self._file}:{lines[-1]}" if lines else self._file
        what = (
            str(error) if isinstance(error, Error) else traceback.format_exception_only(error)[-1]
        )
        return f"{place}: {what.strip()}".encode(errors="backslashreplace").decode()

    def outcome(self, error: BaseException) -> tuple[int, str]:
        return error.status if isinstance(error, Error) else Status.FAILED, self.reason(error)

    @staticmethod
    def details(error: BaseException) -> str:
        return "".join(traceback.format_exception(error))
