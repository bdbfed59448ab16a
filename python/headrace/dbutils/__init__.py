"""Databricks' `dbutils`."""

from typing import TYPE_CHECKING

from headrace.dbutils._files import Files
from headrace.dbutils._jobs import Jobs
from headrace.dbutils._notebook import EntryPoint, Notebook
from headrace.dbutils._secrets import Secrets
from headrace.dbutils._utility import Utility
from headrace.dbutils._widgets import Widgets

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


class Library(Utility):
    _prefix = "dbutils.library"

    def restartPython(self) -> None:
        """Has nothing to do, since `%pip` installs nothing."""


class DBUtils(Utility):
    def __init__(self, session: "SparkSession") -> None:
        super().__init__(session)
        self.entry_point = EntryPoint(session)
        self.fs = Files(session)
        self.jobs = Jobs(session)
        self.library = Library(session)
        self.notebook = Notebook(session)
        self.secrets = Secrets(session)
        self.widgets = Widgets(session)
