"""Makes this process a child of the host: the C ABI's end of a script."""

from __future__ import annotations

import atexit
import ctypes
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from .._types import to_json
from . import abi
from .abi import given
from .failure import Failures
from .instance import Instance
from .script import Declaration, run_module


class _Process:
    _failures: Failures
    _declared: Declaration
    _instance: Instance

    def __init__(self) -> None:
        self._plugin = abi.Plugin(ctypes.sizeof(abi.Plugin), abi.VERSION)

    def guarded(self, body: Callable[..., Any]) -> Callable[..., int]:
        """For a call whose last argument is its output. The body may give bytes, or an outcome."""

        def call(*arguments: Any) -> int:
            try:
                result = body(*arguments[:-1])
            except BaseException as error:
                result = self._failures.outcome(error)
            status, text = result if isinstance(result, tuple) else (abi.OK, result)
            if text:
                out = arguments[-1]
                out.contents.write(out, given(text.encode() if isinstance(text, str) else text))
            return int(status)

        return call

    def open(self, script: Any, descriptor: Any) -> None:
        file = script.contents.file.text()
        self._failures = Failures(file)
        module = run_module(script.contents.source.read(), file, script.contents.folder.text())
        self._declared = declared = Declaration(module, file)
        plugin = self._plugin
        plugin.name = given(declared.name.encode())
        plugin.version = given(declared.version.encode())
        plugin.metadata = given(to_json(declared.metadata()).encode())
        plugin.config_schema = given(to_json(declared.config.schema).encode())
        plugin.flags = abi.BLOCKS if declared.kind.blocking else 0
        plugin.state_version = declared.kind.state_version
        self._bind()
        descriptor[0] = ctypes.addressof(plugin)

    def _init(self, setup: Any, _: object) -> None:
        self._instance = Instance(self._declared, setup.contents, self._failures)

    def _destroy(self, _: object) -> None:
        self._instance.close()
        # The host ends this process without the interpreter's own way out.
        atexit._run_exitfuncs()
        sys.stdout.flush()

    def _bind(self) -> None:
        calls: dict[str, Callable[..., Any]] = {
            "init": self._init,
            "deliver": lambda _, message: self._instance.deliver(message.contents),
            "start": lambda _: self._instance.start(),
            "pause": lambda _: self._instance.hook("on_pause"),
            "resume": lambda _: self._instance.hook("on_resume"),
            "stop": lambda _, reason: self._instance.stop(reason),
            "health": lambda _: self._instance.check_health(),
            "stats": lambda _: self._instance.stats(),
        }
        if self._declared.saves:
            calls["save"] = lambda _: self._instance.save()
            calls["restore"] = lambda _, version, it: self._instance.restore(version, it.read())
        abi.bind(
            self._plugin,
            destroy=self._destroy,
            interrupt=lambda _, task, reason: self._instance.interrupt(task),
            **{name: self.guarded(body) for name, body in calls.items()},
        )


def serve(library: str, words: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    process = _Process()
    loader = abi.Loader(ctypes.sizeof(abi.Loader))
    abi.bind(loader, open=process.guarded(process.open), close=lambda _: None)
    given_words = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
    ctypes.CDLL(library).plugbay_serve(ctypes.byref(loader), len(words), given_words)
