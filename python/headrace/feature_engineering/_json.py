"""Entities to and from the JSON of the REST API, by their fields' names and types."""

import dataclasses
import enum
import types
import typing
from datetime import timedelta
from typing import Any, ClassVar, Self

from headrace.pipelines import UnsupportedError


def plain(value: Any) -> Any:
    if isinstance(value, Entity):
        return value.as_dict()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.6f}".rstrip("0").rstrip(".") + "s"
    return value.value if isinstance(value, enum.Enum) else value


def present(**fields: Any) -> dict[str, Any]:
    return {name: plain(value) for name, value in fields.items() if value is not None}


def typed(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        kind = typing.get_args(kind)[0]
    if kind is timedelta:
        return timedelta(seconds=float(value.removesuffix("s")))
    if isinstance(kind, enum.EnumType):
        return kind(value)
    return kind.from_dict(value) if isinstance(kind, type) and issubclass(kind, Entity) else value


@dataclasses.dataclass
class Entity:
    # Fields that Databricks' client has, and that may only be None here.
    _unsupported: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name in self._unsupported:
            if getattr(self, name) is not None:
                raise UnsupportedError(f"`{name}` of a {type(self).__name__}")

    def as_dict(self) -> dict[str, Any]:
        return present(**{f.name: getattr(self, f.name) for f in dataclasses.fields(self)})

    @classmethod
    def from_dict(cls, json: dict[str, Any]) -> Self:
        known = (field for field in dataclasses.fields(cls) if field.name in json)
        return cls(**{field.name: typed(field.type, json[field.name]) for field in known})
