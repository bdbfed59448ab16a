"""Where Python's own file functions find volumes and mounts."""

import errno
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headrace import _file_functions
from headrace._calls import ask

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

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
        if not isinstance(path, str | os.PathLike) or not isinstance(text := os.fspath(path), str):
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
            self.check_write(text, place)
            if point == "/Volumes":  # A volume is there without having been made.
                volume = Path(text).parent.parts[2:VOLUME_PARTS]
                Path(self.folders[point], *volume).mkdir(parents=True, exist_ok=True)
        return place

    def check_write(self, path: str, place: str) -> None:
        if self.is_read_only:
            message = f"this would write to {path}, and `dry-run` and `plan` write nothing"
            raise RefusedWrite("WRITE_IN_DRY_RUN", message)
        if not Path(place).resolve().is_relative_to(Path(self.writable_folder or "/").resolve()):
            message = f"a test writes only to its own warehouse, and not to {path}"
            raise RefusedWrite("WRITE_OUTSIDE_TEST", message)


def install(mounts: Mounts) -> None:
    # The project and Python itself may lie under a mount point, and stay where they are.
    for folder in sys.path:
        if (point := mounts.covering(folder)) and point != folder:
            mounts.folders[folder] = folder
    _file_functions.MAPPING.local = mounts.local
    _file_functions.MAPPING.check_write = mounts.check_write
