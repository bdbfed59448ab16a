"""Replaces Python's file functions with ones that see volumes and mounts, as on Databricks.

Modules such as `tarfile` keep the functions that they find on import, so this comes before them.
"""

import builtins
import contextlib
import functools
import io
import os
import posix
import sys
from collections.abc import Callable, Iterator
from typing import Any

READERS = ("access", "getxattr", "listdir", "listxattr", "lstat", "readlink", "stat", "statvfs")
WRITERS = ("chmod", "mkdir", "remove", "rmdir", "setxattr", "truncate", "unlink", "utime")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Mapping:
    """`_mounts.install` replaces the two methods."""

    entered: str | None = None
    """The working folder as the program named it, if it did so through a mount."""

    def __init__(self) -> None:
        self.local: Callable[..., Any] = lambda path, writes: path
        self.check_write: Callable[[str, str], None] = lambda path, place: None

    def place(self, path: Any, writes: bool) -> Any:
        if (
            writes
            and self.entered
            and isinstance(path, str | os.PathLike)
            and not os.fsdecode(path).startswith("/")
        ):
            self.check_write(f"{self.entered}/{os.fsdecode(path)}", os.fsdecode(path))
        return self.local(path, writes=writes)


MAPPING = Mapping()


class Entry:
    """An `os.DirEntry` whose path is spelled as its folder's was."""

    def __init__(self, folder: str, entry: "os.DirEntry[str]") -> None:
        self._entry, self.path = entry, os.path.join(folder, entry.name)  # noqa: PTH118

    def __fspath__(self) -> str:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)


class Listing:
    """What `os.scandir` returns."""

    def __init__(self, folder: str, entries: Any) -> None:
        self._folder, self._entries = folder, entries
        self.close = entries.close

    def __iter__(self) -> Iterator[Entry]:
        return self

    def __next__(self) -> Entry:
        return Entry(self._folder, next(self._entries))

    def __enter__(self) -> "Listing":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Redirected:
    """A file function that sees the mounts. Like the one that it replaces it is no method of a
    class that holds it, and is pickled by name."""

    def __init__(self, original: Callable[..., Any], call: Callable[..., Any]) -> None:
        functools.update_wrapper(self, original)
        self._original, self._call = original, call

    def __call__(self, *args: Any, **named: Any) -> Any:
        return self._call(self._original, *args, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_named, (self._original.__module__, self._original.__name__)


def _function_named(module: str, name: str) -> Any:
    return getattr(sys.modules["os" if module == "posix" else module.lstrip("_")], name)


def _on_path(writes: bool, original: Any, path: Any = ".", *args: Any, **named: Any) -> Any:
    return original(MAPPING.place(path, writes), *args, **named)


def _move(original: Any, src: Any, dst: Any, **named: Any) -> Any:
    return original(MAPPING.place(src, True), MAPPING.place(dst, True), **named)


def _open_file(original: Any, file: Any, mode: str = "r", *args: Any, **named: Any) -> Any:
    return _on_path(not set(mode) <= set("rbt"), original, file, mode, *args, **named)


def _open_descriptor(original: Any, path: Any, flags: int, *args: Any, **named: Any) -> Any:
    return _on_path(bool(flags & WRITE_FLAGS), original, path, flags, *args, **named)


def _scan(original: Any, path: Any = ".") -> Any:
    place = MAPPING.place(path, False)
    return original(path) if place is path else Listing(os.fspath(path), original(place))


def _enter(original: Any, path: Any) -> None:
    place = MAPPING.place(path, False)
    original(place)
    if place is not path:
        MAPPING.entered = os.fspath(path)
    elif isinstance(path, int) or os.fsdecode(path).startswith("/"):
        MAPPING.entered = None


def _find_modules(path: str) -> Any:
    """For an entry of `sys.path` that is not there but for a mount."""
    if not posix.access(path, os.F_OK):
        for hook in sys.path_hooks:
            with contextlib.suppress(ImportError, OSError):
                if hook is not _find_modules and (place := MAPPING.place(path, False)) is not path:
                    return hook(place)
    raise ImportError(path)


def redirect() -> None:
    calls: dict[str, Callable[..., Any]] = {
        "chdir": _enter,
        "open": _open_descriptor,
        "rename": _move,
        "replace": _move,
        "scandir": _scan,
    }
    for name in READERS + WRITERS:
        calls[name] = functools.partial(_on_path, name in WRITERS)
    for name, call in calls.items():
        original = getattr(os, name)
        setattr(os, name, redirected := Redirected(original, call))
        for able in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
            if original in able:
                able.add(redirected)
    vars(builtins)["open"] = vars(io)["open"] = Redirected(builtins.open, _open_file)
    sys.path_hooks.insert(0, _find_modules)

    import shutil

    # It works through descriptors, which no longer tell of the mount.
    vars(shutil)["rmtree"] = Redirected(shutil.rmtree, functools.partial(_on_path, True))


# A program of the user's own that imports Headrace keeps its functions.
if sys.orig_argv[1:3] == ["-P", "-m"] and sys.orig_argv[3].startswith("headrace._"):
    redirect()
