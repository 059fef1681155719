"""The one agent of this process: turns the host's calls into calls of its members."""

from __future__ import annotations

import json
import pickle
from typing import Any

from .._context import Context
from .._messages import Error
from .._types import to_json
from . import abi
from .failure import Failures
from .link import Link, Task
from .script import Declaration

PICKLE_PROTOCOL = 5
SECONDS_FOR_TASKS_TO_END = 2.0


def _parts_of(state: object) -> dict[Any, Any]:
    return state if isinstance(state, dict) else getattr(state, "__dict__", {})


class Instance:
    def __init__(self, declared: Declaration, setup: abi.Setup, failures: Failures) -> None:
        self._declared = declared
        self._link = Link(setup, failures)
        self._context = Context(self._link)
        config = json.loads(setup.config.read())
        self._link.run_hook(lambda: self._make_agent(config))

    async def _make_agent(self, config: object) -> None:
        # Both are there before __init__ runs.
        self._agent = agent = self._declared.kind.__new__(self._declared.kind)
        agent.config = self._declared.config.read(config)
        if self._declared.saves:
            agent.state = self._declared.first_state()
        agent.__init__()  # type: ignore[misc]
        await agent.on_init(self._context)
        self._first_keys = list(_parts_of(agent.state)) if self._declared.saves else []

    def hook(self, name: str) -> None:
        self._link.run_hook(lambda: getattr(self._agent, name)(self._context))

    def start(self) -> None:
        self.hook("on_start")
        if not self._declared.saves and hasattr(self._agent, "state"):
            raise Error("declare `state` in the class, as in `state = {}`, or it cannot be saved")
        self._link.begin_serving()

    def stop(self, reason: int) -> None:
        self._link.is_final_stop = reason == abi.STOP_FINAL
        self._link.interrupt(None)
        self.hook("on_stop")

    def close(self) -> None:
        self._link.close(SECONDS_FOR_TASKS_TO_END)

    def interrupt(self, task: abi.Id) -> None:
        self._link.interrupt(bytes(task))

    def deliver(self, raw: abi.Message) -> tuple[int, str]:
        if raw.kind not in (abi.MAIL, abi.TIMER):
            self._link.go_on(raw)
            return abi.OK, ""
        handler = self._agent.on_timer if raw.kind == abi.TIMER else self._agent.on_message

        async def handle(task: Task) -> None:
            context = Context(self._link, task)
            result = await handler(context, task.message)
            if result is not None:
                context.reply_or_emit(task.message, "out", result)

        return self._link.begin(raw, handle)

    def check_health(self) -> None:
        if not self._agent.healthy():
            raise Error("it reports that it is not healthy")

    def stats(self) -> bytes:
        figures = self._agent.stats()
        return to_json(figures).encode() if figures else b""

    def save(self) -> bytes:
        return pickle.dumps((self._first_keys, self._agent.state), PICKLE_PROTOCOL)

    def restore(self, version: int, saved: bytes) -> None:
        agent = self._agent
        first_values = _parts_of(agent.state)
        keys_before, agent.state = pickle.loads(saved)
        if version != agent.state_version:
            agent.migrate(version)
        # A key that is new in this build gets its first value; one that was deleted stays so.
        parts = _parts_of(agent.state)
        for key in first_values.keys() - keys_before - parts.keys():
            parts[key] = first_values[key]
