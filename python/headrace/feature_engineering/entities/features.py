"""Features and their sources."""

from dataclasses import dataclass, field
from typing import Any, Self

from headrace.feature_engineering._json import Entity, present
from headrace.feature_engineering.entities.operators import OPERATORS, Function
from headrace.feature_engineering.entities.windows import WINDOWS, TimeWindow


def leaf(path: str) -> str:
    return path[:-1].rpartition("`")[2] if path.endswith("`") else path.rpartition(".")[2]


@dataclass(kw_only=True)
class DataSource(Entity):
    filter_condition: str | None = None
    transformation_sql: str | None = None
    dataframe_schema: str | None = None
    lateness: object = None
    _unsupported = ("lateness",)


@dataclass(kw_only=True)
class StreamSource(DataSource):
    full_name: str | None = None
    catalog_name: str | None = None
    schema_name: str | None = None
    stream_name: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        parts = [name for name in (self.catalog_name, self.schema_name, self.stream_name) if name]
        if len(parts) != (0 if self.full_name else 3):
            raise ValueError("give `full_name`, or `catalog_name`, `schema_name` and `stream_name`")
        self.full_name = self.full_name or ".".join(parts)

    def as_dict(self) -> dict[str, Any]:
        parts = ("catalog_name", "schema_name", "stream_name")
        return {"stream_source": {k: v for k, v in super().as_dict().items() if k not in parts}}


@dataclass(kw_only=True)
class DeltaTableSource(DataSource):
    catalog_name: str
    schema_name: str
    table_name: str

    def as_dict(self) -> dict[str, Any]:
        json = super().as_dict()
        name = ".".join(json.pop(f"{part}_name") for part in ("catalog", "schema", "table"))
        return {"delta_table_source": json | {"full_name": name}}

    @classmethod
    def from_dict(cls, json: dict[str, Any]) -> Self:
        names = ("catalog_name", "schema_name", "table_name")
        return super().from_dict(json | dict(zip(names, json["full_name"].split("."), strict=True)))


@dataclass
class ColumnSelection(Entity):
    column: str

    def default_name(self) -> str:
        return f"{self.column.replace('.', '_')}_column_selection"

    def as_dict(self) -> dict[str, Any]:
        return {"column_selection": super().as_dict()}


@dataclass
class AggregationFunction(Entity):
    operator: Function
    time_window: TimeWindow

    def default_name(self) -> str:
        column = leaf(self.operator.as_dict()["input"])
        return f"{column}_{self.operator.name}_{self.time_window}"

    def as_dict(self) -> dict[str, Any]:
        [key] = (key for key, kind in OPERATORS.items() if type(self.operator) is kind)
        window = {self.time_window.kind: self.time_window.as_dict()}
        return {"aggregation_function": {key: self.operator.as_dict(), "time_window": window}}

    @classmethod
    def from_dict(cls, json: dict[str, Any]) -> Self:
        [key] = json.keys() - {"time_window"}
        [(kind, window)] = json["time_window"].items()
        time_window = WINDOWS[kind].from_dict({"window_duration": None} | window)
        return cls(OPERATORS[key].from_dict(json[key]), time_window)


@dataclass(kw_only=True)
class Feature(Entity):
    source: DataSource
    function: AggregationFunction | ColumnSelection
    entity: list[str] | None = None
    timeseries_column: str | None = None
    name: str | None = None
    description: str | None = None
    catalog_name: str | None = field(default=None, init=False)
    schema_name: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.function, AggregationFunction | ColumnSelection):
            raise ValueError("`function` must be an AggregationFunction or a ColumnSelection")
        if isinstance(self.entity, str):
            raise ValueError("`entity` must be a list of columns")
        self.name = self.name or self.function.default_name()

    @property
    def full_name(self) -> str:
        if not self.catalog_name:
            raise ValueError(f"the feature {self.name} is not registered: call register_feature")
        return f"{self.catalog_name}.{self.schema_name}.{self.name}"

    def as_dict(self) -> dict[str, Any]:
        return present(
            source=self.source,
            function=self.function,
            entities=[{"name": name} for name in self.entity or ()],
            timeseries_column={"name": self.timeseries_column},
            description=self.description,
        )

    @classmethod
    def from_dict(cls, json: dict[str, Any]) -> Self:
        [(source_kind, source)] = json["source"].items()
        [(function_kind, function)] = json["function"].items()
        catalog_name, schema_name, name = json["full_name"].split(".")
        feature = cls(
            source=SOURCES[source_kind].from_dict(source),
            function=FUNCTIONS[function_kind].from_dict(function),
            entity=[entity["name"] for entity in json["entities"]],
            timeseries_column=json["timeseries_column"]["name"],
            name=name,
            description=json.get("description"),
        )
        feature.catalog_name, feature.schema_name = catalog_name, schema_name
        return feature


SOURCES: dict[str, type[DataSource]] = {
    "stream_source": StreamSource,
    "delta_table_source": DeltaTableSource,
}
FUNCTIONS: dict[str, type[AggregationFunction | ColumnSelection]] = {
    "aggregation_function": AggregationFunction,
    "column_selection": ColumnSelection,
}
