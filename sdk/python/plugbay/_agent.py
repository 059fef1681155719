"""What a script declares."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

from ._messages import Error, Message, Status

if TYPE_CHECKING:
    from ._context import Context

Function = TypeVar("Function", bound=Callable[..., Any])


class Agent:
    """A script has one subclass of this. Its docstring describes it.

    Annotate `config` with a dataclass to have it checked and filled. Give `state` a first value, or
    annotate it with a class that needs no arguments, to have it outlast reloads and crashes.
    """

    name: ClassVar[str] = ""
    version: ClassVar[str] = ""
    role: ClassVar[str] = ""
    tags: ClassVar[Sequence[str]] = ()
    inputs: ClassVar[Sequence[str] | None] = None
    outputs: ClassVar[Sequence[str] | None] = None
    effects: ClassVar[bool] = False
    repeatable: ClassVar[bool] = False
    blocking: ClassVar[bool] = False
    metadata: ClassVar[Mapping[str, Any]] = {}
    state_version: ClassVar[int] = 1

    if TYPE_CHECKING:
        config: Any
        state: Any

    async def on_message(self, ctx: Context, msg: Message) -> object:
        """A result other than None is the reply to a request, and is otherwise emitted on `out`."""
        raise Error("it takes no mail", Status.UNSUPPORTED)

    async def on_timer(self, ctx: Context, tick: Message) -> object:
        return await self.on_message(ctx, tick)

    async def on_init(self, ctx: Context) -> None:
        """It may not send, and an older instance may still be serving."""

    async def on_start(self, ctx: Context) -> None:
        """Runs again after each reload or restart, with the state restored."""

    async def on_pause(self, ctx: Context) -> None: ...

    async def on_resume(self, ctx: Context) -> None: ...

    async def on_stop(self, ctx: Context) -> None:
        """It should report only if `ctx.is_final_stop`."""

    def migrate(self, version: int) -> None:
        """Brings `self.state`, which a build of another `state_version` saved, up to date."""
        reason = f"it reads state version {self.state_version}, not {version}, and has no migrate"
        raise Error(reason, Status.UNSUPPORTED)

    def healthy(self) -> bool:
        return True

    def stats(self) -> Mapping[str, Any]:
        return {}


@dataclasses.dataclass(frozen=True)
class ToolMark:
    name: str
    effects: bool
    repeatable: bool
    blocking: bool


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *, name: str = "", effects: bool = False, repeatable: bool = False, blocking: bool = False
) -> Callable[[Function], Function]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str = "",
    effects: bool = False,
    repeatable: bool = False,
    blocking: bool = False,
) -> Any:
    """Offers a typed function as a tool. It stays an ordinary function."""

    def mark(function: Any) -> Any:
        function.__plugbay_tool__ = ToolMark(
            name or function.__name__, effects, repeatable, blocking
        )
        return function

    return mark if function is None else mark(function)
