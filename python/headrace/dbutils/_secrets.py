"""`dbutils.secrets`."""

from typing import NamedTuple

from headrace.dbutils._utility import Utility


class SecretMetadata(NamedTuple):
    key: str


class SecretScope(NamedTuple):
    name: str


class Secrets(Utility):
    """What `headrace secret put` has stored."""

    _prefix = "dbutils.secrets"

    def getBytes(self, scope: str, key: str) -> bytes:
        return bytes(self._ask("get", scope, key)[0][0])

    def get(self, scope: str, key: str) -> str:
        return self.getBytes(scope, key).decode()

    def listScopes(self) -> list[SecretScope]:
        return [SecretScope(*row) for row in self._ask("listScopes")]

    def list(self, scope: str) -> list[SecretMetadata]:
        return [SecretMetadata(*row) for row in self._ask("list", scope)]
