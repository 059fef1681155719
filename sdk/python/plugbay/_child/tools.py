"""Typed functions as the tools of one agent."""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Callable
from typing import Any

from .._agent import Agent, ToolMark
from .._context import Context
from .._messages import Message
from .._types import Field, Shapes

_SECTION = re.compile(r"^(?:(?:Args|Arguments|Returns|Raises|Yields):$|:\w+.*:)", re.MULTILINE)


def _explanation(docstring: str, name: str) -> str:
    """In Google's style or Sphinx's."""
    pattern = rf"^(?::param |( +)){name}(?: \(.*?\))?: *(.*(?:\n(?(1)\1) +.*)*)"
    found = re.search(pattern, docstring, re.MULTILINE)
    return " ".join(found[2].split()) if found else ""


class _Tool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.mark: ToolMark = function.__plugbay_tool__  # type: ignore[attr-defined]
        self._function = function
        docstring = inspect.getdoc(function) or ""
        self.description = _SECTION.split(docstring)[0].strip()
        hints = typing.get_type_hints(function, include_extras=True)
        self._context_names = [name for name in hints if hints[name] is Context]
        fields = []
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{parameter} cannot be given by name")
            if name not in hints:
                raise TypeError(f"{name} needs a type, as in `{name}: str`")
            if name not in self._context_names:
                is_required = parameter.default is parameter.empty
                explanation = _explanation(docstring, name)
                fields.append(Field(name, hints[name], is_required, parameter.default, explanation))
        shapes = Shapes()
        self.arguments = shapes.whole(shapes.of_fields(fields))

    async def call(self, ctx: Context, msg: Message) -> object:
        arguments = self.arguments.read(msg.json()) | dict.fromkeys(self._context_names, ctx)
        result = self._function(**arguments)
        return await result if inspect.isawaitable(result) else result


def _tool_from(function: Callable[..., Any]) -> _Tool:
    try:
        return _Tool(function)
    except (TypeError, NameError) as error:
        line = inspect.unwrap(function).__code__.co_firstlineno
        file = inspect.unwrap(function).__code__.co_filename
        place = (file, line, 1, "")
        raise SyntaxError(f"the tool {function.__name__}: {error}", place) from None


def agent_of_tools(functions: list[Callable[..., Any]], docstring: str | None) -> type[Agent]:
    listed = [_tool_from(function) for function in functions]
    tools = {tool.mark.name: tool for tool in listed}
    if len(tools) < len(listed):
        raise TypeError("two of its tools have the same name")

    class Tools(Agent):
        __doc__ = docstring or (listed[0].description if len(listed) == 1 else None)
        role = "tool"
        outputs = ("out",)
        effects = any(tool.mark.effects for tool in listed)
        repeatable = effects and all(tool.mark.repeatable for tool in listed if tool.mark.effects)
        blocking = any(tool.mark.blocking for tool in listed)
        metadata = {
            "tools": [
                {"name": name, "description": tool.description, "schema": tool.arguments.schema}
                for name, tool in tools.items()
            ]
        }

        async def on_message(self, ctx: Context, msg: Message) -> None:
            ctx.reply_or_emit(msg, "out", await tools.get(msg.port, listed[0]).call(ctx, msg))

    return Tools
