"""Runs a script's top level, and finds what it declares."""

from __future__ import annotations

import ast
import copy
import importlib.util
import inspect
import linecache
import pathlib
import sys
import types
import typing
from typing import Any

from .._agent import Agent
from .._messages import Error
from .._types import Shape, Shapes
from .tools import agent_of_tools

# Saved state names its classes by this, so it does not follow the file's name.
MODULE_NAME = "__plugin__"


def _imports_plugbay(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if "plugbay" in names or (isinstance(node, ast.ImportFrom) and node.module == "plugbay"):
            return True
    return False


def run_module(source: bytes, file: str, folder: str) -> types.ModuleType:
    tree = ast.parse(source, file)
    # Checked before running, so that a stranger's script never does.
    if not _imports_plugbay(tree):
        raise Error("it does not import plugbay, so it is no plugin")
    # Tracebacks show this build's lines, whatever the file holds by then.
    lines = importlib.util.decode_source(source).splitlines(keepends=True)
    linecache.cache[file] = (len(source), None, lines, file)
    module = sys.modules[MODULE_NAME] = types.ModuleType(MODULE_NAME)
    module.__file__ = str(pathlib.Path(folder, pathlib.Path(file).name))
    sys.argv = [file]
    # Last, so that a plugin named email.py does not hide the library of that name.
    sys.path.append(folder)
    # A neighbour's cached code would pass for current after a second edit within a second.
    sys.dont_write_bytecode = True
    exec(compile(tree, file, "exec", dont_inherit=True), vars(module))
    return module


def _agent_in(module: types.ModuleType) -> type[Agent]:
    values: list[Any] = list({id(value): value for value in vars(module).values()}.values())
    tools: list[Any] = [
        it for it in values if inspect.isfunction(it) and hasattr(it, "__plugbay_tool__")
    ]
    classes = [it for it in values if inspect.isclass(it) and Agent in it.__mro__[1:]]
    classes = [it for it in classes if it.__module__ == MODULE_NAME] or classes
    agents = [it for it in classes if not any(it in other.__mro__[1:] for other in classes)]
    if len(agents) + bool(tools) != 1:
        found = ", ".join(it.__name__ for it in [*agents, *tools]) or "neither"
        raise Error(
            f"it needs one plugbay.Agent class, or else @plugbay.tool functions; it has {found}"
        )
    return agent_of_tools(tools, inspect.getdoc(module)) if tools else agents[0]


def _hint(kind: type, name: str) -> Any:
    """Of that one attribute, since the others may name what only a type checker imports."""
    for base in kind.__mro__:
        if name in (written := inspect.get_annotations(base)):
            holder = type("Holder", (), {"__annotations__": {name: written[name]}})
            scope = vars(sys.modules[base.__module__])
            return typing.get_type_hints(holder, scope, dict(vars(base)), include_extras=True)[name]
    return None


class Declaration:
    def __init__(self, module: types.ModuleType, file: str) -> None:
        self.kind = kind = _agent_in(module)
        self.name = kind.name or pathlib.Path(file).stem
        self.version = str(kind.version or getattr(module, "__version__", "0"))
        self.saves = hasattr(kind, "state") or _hint(kind, "state") is not None
        shapes = Shapes()
        self.config: Shape = shapes.whole(shapes.of(_hint(kind, "config") or Any))
        own = (kind.on_message, kind.on_timer, kind.on_start)
        if own == (Agent.on_message, Agent.on_timer, Agent.on_start):
            raise Error(f"{kind.__name__} needs on_message, on_timer or on_start")
        for name in ("message", "timer", "init", "start", "pause", "resume", "stop"):
            if not inspect.iscoroutinefunction(handler := getattr(kind, f"on_{name}")):
                code = inspect.unwrap(handler).__code__
                place = (code.co_filename, code.co_firstlineno, 1, "")
                more = " that does not yield" if inspect.isasyncgenfunction(handler) else ""
                raise SyntaxError(f"on_{name} should be an `async def`{more}", place)

    def first_state(self) -> Any:
        if hasattr(self.kind, "state"):
            return copy.deepcopy(self.kind.state)
        return _hint(self.kind, "state")()

    def metadata(self) -> dict[str, Any]:
        kind = self.kind
        ports = {"inputs": kind.inputs, "outputs": kind.outputs}
        capabilities = dict(kind.metadata.get("capabilities", {}))
        said = {
            "description": inspect.cleandoc(kind.__doc__ or ""),
            "role": kind.role,
            "effects": kind.effects,
            "repeatable": kind.repeatable,
            "ports": {side: names for side, names in ports.items() if names is not None},
            "capabilities": capabilities | ({"tags": kind.tags} if kind.tags else {}),
        }
        return {**kind.metadata, **{key: value for key, value in said.items() if value}}
