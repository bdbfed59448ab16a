"""What the parts of `dbutils` have in common."""

from typing import TYPE_CHECKING, Any, NoReturn

from headrace._calls import ask
from headrace.pipelines import UnsupportedError

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


class Utility:
    """Refuses by name each method that it lacks."""

    _prefix = "dbutils"

    def __init__(self, session: "SparkSession") -> None:
        self._session = session

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise UnsupportedError(f"`{self._prefix}.{name}`")

    def help(self, method: str = "") -> None:
        names = [name for name in dir(self) if not name.startswith("_") and method in name]
        print(f"{self._prefix}: {', '.join(names)}")

    def _ask(self, name: str, *args: str) -> list[Any]:
        return ask(self._session, f"{self._prefix}.{name}", *args)
