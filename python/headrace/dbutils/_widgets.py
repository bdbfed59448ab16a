"""`dbutils.widgets`."""

from typing import TYPE_CHECKING

from headrace._task import TASK
from headrace.dbutils._utility import Utility

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


class InputWidgetNotDefined(KeyError):
    pass


class Widgets(Utility):
    """A widget has the value of the parameter or the setting of its name, or else its default."""

    _prefix = "dbutils.widgets"

    def __init__(self, session: "SparkSession") -> None:
        super().__init__(session)
        self._defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str, *_looks: object, **_named: object) -> None:
        self._defaults[name] = defaultValue

    combobox = dropdown = multiselect = text

    def get(self, name: str) -> str:
        return self.getArgument(name)

    def getArgument(self, name: str, defaultValue: str | None = None) -> str:
        if name in TASK.parameters:
            return TASK.parameters[name]
        value = self._session.conf.get(name, self._defaults.get(name, defaultValue))
        if value is None:
            raise InputWidgetNotDefined(
                f"No input widget named {name} is defined; give it with --conf {name}=VALUE"
            )
        return value

    def getAll(self) -> dict[str, str]:
        given = (name for name in TASK.parameters if not name.startswith("spark."))
        return {name: self.get(name) for name in [*self._defaults, *given]}

    def remove(self, name: str) -> None:
        self._defaults.pop(name, None)

    def removeAll(self) -> None:
        self._defaults.clear()
