"""Fits the stored values of a state variable to a schema that has changed."""

import re
from collections.abc import Callable
from typing import Any

Values = tuple[Any, ...]

INTEGERS = ("tinyint", "smallint", "int", "bigint")
# As in "MapState of (bigint, string) by (int)".
VARIABLE = re.compile(r"(\w+) of \((.*?)\)((?: by \(.*\))?)")


def widening(old: str, new: str) -> Callable[[Any], Any] | None:
    """What makes a value of the type `new` from one of `old`, if no value changes by that."""
    if old == new or (old in INTEGERS and new in INTEGERS[INTEGERS.index(old) :]):
        return lambda value: value
    if new == "double" and old in (*INTEGERS[:-1], "float"):
        return lambda value: None if value is None else float(value)
    return None


def sources_of(
    old: list[str], old_names: list[str] | None, new: list[str], new_names: list[str]
) -> list[int | None] | None:
    """For each new field, the position of the stored one; None if that is in doubt."""
    if old_names is None:
        # Stored without names, the fields can only be told from added ones by their types.
        added = new[len(old) :]
        if new[: len(old)] != old or set(added) & set(old):
            return None
        return [*range(len(old)), *[None] * len(added)]
    if set(old_names) - set(new_names) and set(new_names) - set(old_names):
        # Fields were renamed, which only their positions can tell.
        pairs = zip(old_names, new_names, strict=False)
        moved = any(was != now and now in old_names for was, now in pairs)
        return list(range(len(old))) if len(old) == len(new) and not moved else None
    return [old_names.index(name) if name in old_names else None for name in new_names]


def conversion(
    stored: str, stored_names: list[str] | None, wanted: str, wanted_names: list[str]
) -> Callable[[Values], Values] | None:
    """Fields may be added, dropped, reordered, renamed or widened. None for any other change."""
    before, after = VARIABLE.fullmatch(stored), VARIABLE.fullmatch(wanted)
    if not before or not after or before.group(1, 3) != after.group(1, 3):
        return None
    old, new = before[2].split(", "), after[2].split(", ")
    sources = sources_of(old, stored_names, new, wanted_names)
    if sources is None:
        return None
    fields = {}
    for position, source in enumerate(sources):
        if source is not None:
            if not (widen := widening(old[source], new[position])):
                return None
            fields[position] = source, widen

    def convert(values: Values) -> Values:
        found = {position: widen(values[source]) for position, (source, widen) in fields.items()}
        return tuple(map(found.get, range(len(new))))

    return convert
