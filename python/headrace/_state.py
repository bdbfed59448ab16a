"""The state of one key of a stateful function, and the API through which a processor uses it.

The engine stores a key's state as bytes: a version byte, then a pickle of the fields of `KeyState`.
Values are in PySpark's internal form, in which times are numbers.
"""

import json
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import types

from headrace import _channel, _state_changes
from headrace.pipelines import UnsupportedError

VERSION = b"\x02"
VERSION_WITHOUT_COLUMNS = b"\x01"
PICKLE_PROTOCOL = 5

Values = tuple[Any, ...]
Schema = types.StructType | str
# A value, and the time at which it expires.
Entry = tuple[Values, int | None]


@dataclass
class KeyState:
    # By name: the variable's type as text, and its entries by position or by the user's key.
    variables: dict[str, tuple[str, dict[Any, Entry]]] = field(default_factory=dict)
    timers: set[int] = field(default_factory=set)
    # By the variable's name: the names of its values' fields.
    columns: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: bytes | None) -> "KeyState":
        if stored is None:
            return cls()
        if not stored.startswith((VERSION, VERSION_WITHOUT_COLUMNS)):
            raise RuntimeError("a later version of Headrace stored this state")
        return cls(*pickle.loads(stored[len(VERSION) :]))

    def dump(self) -> bytes | None:
        variables = {name: held for name, held in self.variables.items() if held[1]}
        if not variables and not self.timers:
            return None
        columns = {name: names for name, names in self.columns.items() if name in variables}
        return VERSION + pickle.dumps((variables, self.timers, columns), PICKLE_PROTOCOL)

    def expiries(self) -> Iterator[int]:
        for _, entries in self.variables.values():
            yield from (expiry for _, expiry in entries.values() if expiry is not None)

    def expire(self, now: int) -> None:
        for _, entries in self.variables.values():
            for key, (_, expiry) in list(entries.items()):
                if expiry is not None and expiry <= now:
                    del entries[key]


def plain(value: Any) -> Any:
    """A copy, without the types of NumPy and pandas."""
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for method in "to_pydatetime", "to_pytimedelta", "tolist":
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def struct_of(schema: Schema) -> types.StructType:
    if not isinstance(schema, str):
        return schema
    channel = _channel.current()
    channel.send(b"parse", schema.encode())
    outcome, text = channel.receive() or _channel.leave()
    if outcome != b"result":
        raise ValueError(text.decode())
    return types.StructType.fromJson(json.loads(text))


def types_of(schema: types.StructType) -> str:
    return f"({', '.join(column.dataType.simpleString() for column in schema)})"


def stored_form(schema: types.StructType, values: Iterable[Any]) -> Values:
    copy = plain(tuple(values))
    if len(copy) != len(schema):
        raise ValueError(f"{copy} does not fit the state's schema, {schema.simpleString()}")
    return tuple(schema.toInternal(copy))


def users_form(schema: types.StructType, stored: Values) -> Values:
    return tuple(schema.fromInternal(plain(stored)))


class Handle:
    """PySpark's StatefulProcessorHandle."""

    def __init__(self, clock: str) -> None:
        self.clock = clock
        self.now = 0
        self.key_state: KeyState | None = None
        self.deleted: set[str] = set()

    @property
    def current(self) -> KeyState:
        if self.key_state is None:
            raise RuntimeError("state and timers belong to a key, and `init` has none")
        return self.key_state

    def getValueState(
        self, stateName: str, schema: Schema, ttlDurationMs: int | None = None
    ) -> "ValueState":
        return ValueState(self, stateName, schema, ttlDurationMs)

    def getListState(
        self, stateName: str, schema: Schema, ttlDurationMs: int | None = None
    ) -> "ListState":
        return ListState(self, stateName, schema, ttlDurationMs)

    def getMapState(
        self,
        stateName: str,
        userKeySchema: Schema,
        valueSchema: Schema,
        ttlDurationMs: int | None = None,
    ) -> "MapState":
        return MapState(self, stateName, userKeySchema, valueSchema, ttlDurationMs)

    def _timers(self) -> set[int]:
        if self.clock == "none":
            raise RuntimeError("timers need the time mode ProcessingTime or EventTime")
        return self.current.timers

    def registerTimer(self, expiryTimestampMs: int) -> None:
        self._timers().add(int(expiryTimestampMs))

    def deleteTimer(self, expiryTimestampMs: int) -> None:
        self._timers().discard(int(expiryTimestampMs))

    def listTimers(self) -> Iterator[int]:
        return iter(sorted(self._timers()))

    def deleteIfExists(self, stateName: str) -> None:
        self.deleted.add(stateName)


class Variable:
    def __init__(self, handle: Handle, name: str, schema: Schema, ttl: int | None) -> None:
        if ttl and (ttl < 0 or handle.clock != "processingtime"):
            raise ValueError(f"the TTL of `{name}` must be positive, with ProcessingTime")
        if name in handle.deleted:
            raise UnsupportedError(f"using the state `{name}` after deleteIfExists")
        self._handle, self._name, self._ttl = handle, name, ttl
        self._schema = struct_of(schema)
        self._type = f"{type(self).__name__} of {types_of(self._schema)}"

    @property
    def _entries(self) -> dict[Any, Entry]:
        state = self._handle.current
        stored, entries = state.variables.setdefault(self._name, (self._type, {}))
        names = state.columns.get(self._name)
        if entries and (stored != self._type or names not in (None, self._schema.names)):
            convert = _state_changes.conversion(stored, names, self._type, self._schema.names)
            if convert is None:
                raise TypeError(
                    f"the state `{self._name}` is stored as a {stored}, and is now a {self._type}; "
                    "give it a new name, or start from a new checkpoint"
                )
            entries.update({key: (convert(old), expiry) for key, (old, expiry) in entries.items()})
        state.variables[self._name] = self._type, entries
        state.columns[self._name] = self._schema.names
        return entries

    def _put(self, key: Any, values: Iterable[Any]) -> None:
        expiry = self._handle.now + self._ttl if self._ttl else None
        self._entries[key] = stored_form(self._schema, values), expiry

    def _get(self, key: Any) -> Values | None:
        entry = self._entries.get(key)
        return entry and users_form(self._schema, entry[0])

    def _all(self) -> Iterator[Values]:
        return iter([users_form(self._schema, value) for value, _ in self._entries.values()])

    def exists(self) -> bool:
        return bool(self._entries)

    def clear(self) -> None:
        self._entries.clear()


class ValueState(Variable):
    def get(self) -> Values | None:
        return self._get(0)

    def update(self, newValue: Values) -> None:
        self._put(0, newValue)


class ListState(Variable):
    def get(self) -> Iterator[Values]:
        return self._all()

    def put(self, newState: Iterable[Values]) -> None:
        self.clear()
        self.appendList(newState)

    def appendValue(self, newState: Values) -> None:
        self._put(next(reversed(self._entries), -1) + 1, newState)

    def appendList(self, newState: Iterable[Values]) -> None:
        for values in newState:
            self.appendValue(values)


class MapState(Variable):
    def __init__(
        self, handle: Handle, name: str, keys: Schema, values: Schema, ttl: int | None
    ) -> None:
        super().__init__(handle, name, values, ttl)
        self._keys = struct_of(keys)
        self._type += f" by {types_of(self._keys)}"

    def getValue(self, key: Values) -> Values | None:
        return self._get(stored_form(self._keys, key))

    def containsKey(self, key: Values) -> bool:
        return stored_form(self._keys, key) in self._entries

    def updateValue(self, key: Values, value: Values) -> None:
        self._put(stored_form(self._keys, key), value)

    def removeKey(self, key: Values) -> None:
        self._entries.pop(stored_form(self._keys, key), None)

    def keys(self) -> Iterator[Values]:
        return iter([users_form(self._keys, key) for key in self._entries])

    def values(self) -> Iterator[Values]:
        return self._all()

    def iterator(self) -> Iterator[tuple[Values, Values]]:
        return zip(self.keys(), self.values(), strict=True)
