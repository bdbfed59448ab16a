"""Lets Python's own file functions see volumes and mounts, as they do on Databricks."""

import builtins
import errno
import functools
import io
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headrace._calls import ask

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

READERS = ("access", "chdir", "getxattr", "listdir", "listxattr", "lstat", "readlink", "stat")
WRITERS = ("chmod", "mkdir", "remove", "rmdir", "setxattr", "truncate", "unlink", "utime")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Of /Volumes/catalog/schema/volume.
VOLUME_PARTS = 5


class RefusedWrite(Exception):
    """No OSError, as callers pass over those."""

    def __init__(self, condition: str, message: str) -> None:
        super().__init__(message)
        self.condition = condition


@dataclass
class Mounts:
    folders: dict[str, str]
    """The local folder for each absolute path; empty for a place in an object store."""
    is_read_only: bool
    writable_folder: str
    """If set, nothing outside it may be written."""

    @staticmethod
    def of(session: "SparkSession") -> "Mounts":
        return Mounts(**json.loads(bytes(ask(session, "mounts")[0][0])))

    def covering(self, path: str) -> str | None:
        """The longest mount point above or at `path`."""
        points = [point for point in self.folders if f"{path}/".startswith(f"{point}/")]
        return max(points, key=len, default=None)

    def local(self, path: Any, *, writes: bool) -> Any:
        """Where `path` lies; itself if no mount covers it."""
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(text, str):
            return path
        if text.startswith("/dbfs/") and self.covering(text) is None:
            text = text.removeprefix("/dbfs")
        point = self.covering(text)
        if point is None or self.folders[point] == point:
            return path
        if not self.folders[point]:
            raise OSError(errno.ENOTSUP, "use dbutils.fs for a path in an object store", text)
        place = self.folders[point] + text.removeprefix(point)
        if writes:
            self._check_write(text, place)
            if point == "/Volumes":  # A volume is there without having been made.
                volume = Path(text).parent.parts[2:VOLUME_PARTS]
                Path(self.folders[point], *volume).mkdir(parents=True, exist_ok=True)
        return place

    def _check_write(self, path: str, place: str) -> None:
        if self.is_read_only:
            message = f"this would write to {path}, and `dry-run` and `plan` write nothing"
            raise RefusedWrite("WRITE_IN_DRY_RUN", message)
        if not Path(place).resolve().is_relative_to(Path(self.writable_folder or "/").resolve()):
            message = f"a test writes only to its own warehouse, and not to {path}"
            raise RefusedWrite("WRITE_OUTSIDE_TEST", message)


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
    return getattr({"posix": os, "shutil": shutil}.get(module, builtins), name)


def install(mounts: Mounts) -> None:
    # The project and Python itself may lie under a mount point, and stay where they are.
    for folder in sys.path:
        if (point := mounts.covering(folder)) and point != folder:
            mounts.folders[folder] = folder

    def on_path(writes: bool, original: Any, path: Any = ".", *args: Any, **named: Any) -> Any:
        return original(mounts.local(path, writes=writes), *args, **named)

    def move(original: Any, src: Any, dst: Any, **named: Any) -> Any:
        return original(mounts.local(src, writes=True), mounts.local(dst, writes=True), **named)

    def open_file(original: Any, file: Any, mode: str = "r", *args: Any, **named: Any) -> Any:
        return on_path(not set(mode) <= set("rbt"), original, file, mode, *args, **named)

    def open_descriptor(original: Any, path: Any, flags: int, *args: Any, **named: Any) -> Any:
        return on_path(bool(flags & WRITE_FLAGS), original, path, flags, *args, **named)

    def scan(original: Any, path: Any = ".") -> Any:
        place = mounts.local(path, writes=False)
        return original(path) if place is path else Listing(os.fspath(path), original(place))

    calls: dict[str, Callable[..., Any]] = {
        "open": open_descriptor,
        "scandir": scan,
        "rename": move,
        "replace": move,
    }
    for name in READERS + WRITERS:
        calls[name] = functools.partial(on_path, name in WRITERS)
    for name, call in calls.items():
        original = getattr(os, name)
        setattr(os, name, redirected := Redirected(original, call))
        for able in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
            if original in able:
                able.add(redirected)
    # It works through descriptors, which no longer tell of the mount.
    vars(shutil)["rmtree"] = Redirected(shutil.rmtree, functools.partial(on_path, True))
    vars(builtins)["open"] = vars(io)["open"] = Redirected(builtins.open, open_file)
