"""`dbutils.fs`. The engine does the work, as it knows the volumes and the mounts."""

from typing import NamedTuple

from headrace import _mounts
from headrace.dbutils._utility import Utility
from headrace.pipelines import UnsupportedError


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")

    def isFile(self) -> bool:
        return not self.isDir()


class MountInfo(NamedTuple):
    mountPoint: str
    source: str
    encryptionType: str = ""


class Files(Utility):
    _prefix = "dbutils.fs"

    def ls(self, dir: str) -> list[FileInfo]:
        return [FileInfo(*row) for row in self._ask("ls", dir)]

    def head(self, file: str, maxBytes: int = 65536, *, max_bytes: int | None = None) -> str:
        count = maxBytes if max_bytes is None else max_bytes
        return bytes(self._ask("head", file, str(count))[0][0]).decode(errors="replace")

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        self._ask("put", file, contents, "overwrite" if overwrite else "")
        return True

    def rm(self, dir: str, recurse: bool = False) -> bool:
        return bool(self._ask("rm", dir, "recurse" if recurse else "")[0][0])

    def mkdirs(self, dir: str) -> bool:
        self._ask("mkdirs", dir)
        return True

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        self._ask("cp", source, dest, "recurse" if recurse else "")
        return True

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        self._ask("mv", source, dest, "recurse" if recurse else "")
        return True

    def mounts(self) -> list[MountInfo]:
        return [MountInfo(*pair) for pair in _mounts.Mounts.of(self._session).folders.items()]

    def mount(self, source: str, mount_point: str, *_how: object, **_named: object) -> bool:
        """The user's own mount stands for `source`."""
        return self.unmount(mount_point)

    updateMount = mount

    def unmount(self, mount_point: str) -> bool:
        covering, path = (
            _mounts.Mounts.of(self._session).covering,
            mount_point.removeprefix("dbfs:"),
        )
        if not (covering(path) or covering(f"/dbfs{path}")):
            raise UnsupportedError(
                f"mounting {mount_point} while a program runs; list it under `mounts` in "
                "headrace.yml"
            )
        return True

    def refreshMounts(self) -> bool:
        return True
