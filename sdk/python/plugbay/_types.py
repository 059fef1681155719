"""Type hints as JSON Schema, and values of those types to and from JSON.

A script has to run in an environment with nothing installed, so this leans on no library. It does
take pydantic's models, where the user has them.
"""

from __future__ import annotations

import collections.abc
import dataclasses
import datetime
import enum
import inspect
import json
import pathlib
import types
import typing
import uuid
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

Schema = dict[str, Any]

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_TEXTUAL: dict[type, Callable[[str], object]] = {
    datetime.datetime: datetime.datetime.fromisoformat,
    datetime.date: datetime.date.fromisoformat,
    pathlib.Path: pathlib.Path,
    uuid.UUID: uuid.UUID,
}
_LISTS = {list: list, collections.abc.Sequence: list, set: set, frozenset: frozenset, tuple: tuple}


def _as_plain(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, set | frozenset):
        return sorted(value, key=to_json)
    if isinstance(value, collections.abc.Mapping):
        return dict(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, pathlib.PurePath | uuid.UUID):
        return str(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


to_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_plain
).encode


class Shape(NamedTuple):
    schema: Schema
    read: Callable[[Any], Any]
    """Takes JSON that has passed the schema."""


class Field(NamedTuple):
    name: str
    hint: Any
    is_required: bool
    default: Any = inspect.Parameter.empty
    description: str = ""


def _same(value: Any) -> Any:
    return value


def _fits(value: Any, schema: Schema) -> bool:
    """Enough to choose among the members of a union."""
    if "enum" in schema:
        return value in schema["enum"]
    kind = {list: "array", dict: "object", **_PLAIN}[type(value)]
    # A pydantic model that holds itself is only a reference.
    wanted = "object" if "$ref" in schema else schema.get("type", kind)
    if wanted == "integer" and kind == "number":
        return bool(value.is_integer())
    if kind == wanted == "object" and schema.get("additionalProperties") is False:
        fields = schema["properties"]
        has_keys = set(schema["required"]) <= value.keys() <= fields.keys()
        return has_keys and all(_fits(value[name], fields[name]) for name in value)
    return wanted == kind or (wanted, kind) == ("number", "integer")


class Shapes:
    """Makes the shapes within one schema, whose root must get `definitions`."""

    def __init__(self) -> None:
        self.definitions: Schema = {}
        self._open: list[type] = []

    def whole(self, shape: Shape) -> Shape:
        shared = {"$defs": self.definitions} if self.definitions else {}
        return Shape(shape.schema | shared, shape.read)

    def of(self, hint: Any) -> Shape:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint is Any or hint is object:
            return Shape({}, _same)
        if origin is Annotated:
            return self._annotated(*arguments)
        if origin is Literal:
            return Shape({"enum": list(arguments)}, _same)
        if origin in (Union, types.UnionType):
            return self._union([self.of(member) for member in arguments])
        if hint in _PLAIN:
            return Shape({"type": _PLAIN[hint]}, hint if hint in (int, float) else _same)
        if hint in _TEXTUAL:
            return Shape({"type": "string"}, _TEXTUAL[hint])
        if origin in _LISTS:
            return self._list(_LISTS[origin], arguments or (Any, ...))
        if origin in (dict, collections.abc.Mapping) and arguments[:1] in ((), (str,)):
            item = self.of(arguments[1] if arguments else Any)
            return Shape(
                {"type": "object", "additionalProperties": item.schema},
                lambda given: {key: item.read(value) for key, value in given.items()},
            )
        return self._class(hint)

    def of_fields(self, fields: list[Field]) -> Shape:
        """Reads a dictionary of those that are given."""
        shapes = {}
        for field in fields:
            try:
                schema, read = self.of(field.hint)
            except TypeError as error:
                raise TypeError(f"{field.name}: {error}") from None
            if field.description:
                schema = {"description": field.description} | schema
            if field.default is not inspect.Parameter.empty and field.default is not None:
                schema = schema | {"default": json.loads(to_json(field.default))}
            shapes[field.name] = Shape(schema, read)
        return Shape(
            {
                "type": "object",
                "properties": {name: shape.schema for name, shape in shapes.items()},
                "required": [field.name for field in fields if field.is_required],
                "additionalProperties": False,
            },
            lambda given: {name: shapes[name].read(value) for name, value in given.items()},
        )

    def _annotated(self, hint: Any, *notes: object) -> Shape:
        schema, read = self.of(hint)
        for note in notes:
            if isinstance(note, str | dict):
                schema = schema | (note if isinstance(note, dict) else {"description": note})
        return Shape(schema, read)

    @staticmethod
    def _union(members: list[Shape]) -> Shape:
        def read(value: Any) -> Any:
            fitting = (member for member in members if _fits(value, member.schema))
            return next(fitting, members[0]).read(value)

        return Shape({"anyOf": [member.schema for member in members]}, read)

    def _list(self, kind: type, hints: tuple[Any, ...]) -> Shape:
        if kind is not tuple or hints[-1] is ...:
            item = self.of(hints[0])
            schema = {"type": "array", "items": item.schema}
            return Shape(schema, lambda given: kind(map(item.read, given)))
        items = [self.of(hint) for hint in hints]
        sizes = {"minItems": len(items), "maxItems": len(items)}
        return Shape(
            {"type": "array", "prefixItems": [item.schema for item in items]} | sizes,
            lambda given: tuple(item.read(each) for item, each in zip(items, given, strict=True)),
        )

    def _class(self, kind: Any) -> Shape:
        if isinstance(kind, enum.EnumMeta):
            return Shape({"enum": [member.value for member in kind.__members__.values()]}, kind)  # type: ignore[var-annotated]
        if hasattr(kind, "model_json_schema"):
            schema = kind.model_json_schema()
            self.definitions |= schema.pop("$defs", {})
            return Shape(schema, kind.model_validate)
        if kind in self._open:
            raise TypeError(f"{kind.__name__} holds itself, which only a pydantic model may")
        self._open.append(kind)
        schema, read = self.of_fields(_fields_of(kind))
        self._open.pop()
        return Shape(schema, lambda given: kind(**read(given)))


def _fields_of(kind: Any) -> list[Field]:
    if typing.is_typeddict(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
        return [
            Field(name, _unwrapped(hints[name]), name in kind.__required_keys__) for name in hints
        ]
    if not dataclasses.is_dataclass(kind):
        raise TypeError(f"JSON cannot hold a {getattr(kind, '__name__', kind)}")
    hints, missing = typing.get_type_hints(kind, include_extras=True), dataclasses.MISSING
    return [
        Field(
            field.name,
            hints[field.name],
            field.default is missing and field.default_factory is missing,
            inspect.Parameter.empty if field.default is missing else field.default,
        )
        for field in dataclasses.fields(kind)
        if field.init
    ]


def _unwrapped(hint: Any) -> Any:
    is_mark = getattr(get_origin(hint), "_name", "") in ("Required", "NotRequired")
    return get_args(hint)[0] if is_mark else hint
