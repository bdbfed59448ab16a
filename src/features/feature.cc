#include "features/feature.h"

#include <algorithm>
#include <cmath>

#include "features/columns.h"
#include "features/queries.h"
#include "features/records.h"
#include "features/stream.h"
#include "sql/parser.h"
#include "types/calendar.h"

namespace headrace::features {
namespace {

/// Ties in time go by value, so that the order of arrival does not matter.
constexpr const char* kFirst = "(min(struct(t, v)) FILTER (WHERE t IS NOT NULL)).v";
constexpr const char* kLast = "(max(struct(t, v)) FILTER (WHERE t IS NOT NULL)).v";
constexpr const char* kInOrder =
    "transform(array_sort(collect_list(struct(t, v)) FILTER (WHERE t IS NOT NULL)), x -> x.v)";

/// "1.5s", as the REST API writes durations.
int64_t MicrosOf(const Fields& duration, int64_t least) {
  constexpr double kSecondsMax = 1000 * 365.0 * 86'400;
  const std::string text = duration.Text();
  const Json seconds =
      Json::parse(text.substr(0, text.size() - 1), nullptr, /*allow_exceptions=*/false);
  if (!text.ends_with('s') || !seconds.is_number() || std::abs(seconds.get<double>()) > kSecondsMax)
    throw duration.Invalid("must be seconds, as in '3600s', and under 1,000 years");
  const int64_t micros = std::llround(seconds.get<double>() * kMicrosPerSecond);
  if (micros < least)
    throw duration.Invalid(least > 0 ? "must be positive" : "must not be negative");
  return micros;
}

Window WindowOf(const Fields& choice) {
  Window window{choice.OneOf({"rolling", "tumbling", "sliding", "sawtooth"})};
  const Fields given = choice[window.kind], length = given["window_duration"];
  const bool is_aligned = window.kind == "tumbling" || window.kind == "sliding";
  given.Allow({"window_duration", "delay", is_aligned ? "offset" : "delay",
               window.kind == "sliding" ? "slide_duration" : "delay"});
  if (length || window.kind != "sawtooth") window.length = MicrosOf(length, 1);
  if (given["delay"]) window.delay = MicrosOf(given["delay"], 0);
  if (given["offset"]) window.offset = MicrosOf(given["offset"], 0);
  if (window.kind == "tumbling") window.step = *window.length;
  if (window.kind == "sliding" &&
      (window.step = MicrosOf(given["slide_duration"], 1)) >= *window.length)
    throw given["slide_duration"].Invalid("must be less than window_duration");
  if (window.kind == "sawtooth") {
    window.start_step = kMicrosPerDay;
    if (window.length.value_or(INT64_MAX) <= 2 * kMicrosPerDay)
      throw length.Invalid("must be over two days");
  }
  return window;
}

std::string FloorSql(const std::string& value, int64_t step, int64_t offset = 0) {
  return step == 1 ? value : fmt::format("({0} - pmod({0} - {1}L, {2}L))", value, offset, step);
}

std::string CeilingSql(const std::string& value, int64_t step, int64_t offset = 0) {
  return FloorSql(fmt::format("({} + {}L)", value, step - 1), step, offset);
}

std::string OrderedSql(const std::string& name, const Fields& given) {
  const double count = given.Allow({"input", "n"})["n"].Number();
  if (count < 1 || count > INT32_MAX || count != std::floor(count))
    throw given["n"].Invalid("must be a positive whole number");
  const char* turn = name.starts_with("last") ? "reverse" : "";
  return fmt::format("CASE WHEN count(t) > 0 THEN {0}(slice({1}({0}({2})), 1, {3})) END", turn,
                     name.ends_with("distinct") ? "array_distinct" : "", kInOrder,
                     static_cast<int>(count));
}

std::string OperatorSql(const std::string& name, const Fields& given) {
  if (name.ends_with("_n") || name == "first_distinct" || name == "last_distinct")
    return OrderedSql(name, given);
  if (name == "approx_percentile") {
    const double share = given.Allow({"input", "percentile", "accuracy"})["percentile"].Number();
    if (share < 0 || share > 1) throw given["percentile"].Invalid("must be from 0 to 1");
    return fmt::format("percentile_approx(v, {}D)", share);
  }
  given.Allow({"input", name == "approx_count_distinct" ? "relative_sd" : "input"});
  return name == "first"            ? kFirst
         : name == "last"           ? kLast
         : name == "count_function" ? "count(v)"
                                    : name + "(v)";
}

}  // namespace

std::pair<int64_t, int64_t> Window::At(int64_t micros) const {
  const int64_t end = micros - delay - FloorMod(micros - delay - offset, step);
  return {length ? end - *length - FloorMod(end - *length, start_step) : INT64_MIN, end};
}

Feature::Feature(Json definition) : json_(std::move(definition)) {
  const Fields all(json_);
  const Fields source = Source();
  source
      .Allow(
          {"full_name", "filter_condition", "transformation_sql", "dataframe_schema"})["full_name"]
      .Name();
  if (all["source"]["stream_source"]) stream = source["full_name"].Name();
  if (source["transformation_sql"]) source["dataframe_schema"].Text();
  for (const Fields& entity : all["entities"].Items()) entities.push_back(PathOf(entity["name"]));
  if (entities.empty()) throw all["entities"].Invalid("is required");
  time = PathOf(all["timeseries_column"]["name"]);

  const Fields function = all["function"];
  if (function.OneOf({"aggregation_function", "column_selection"}) == "aggregation_function") {
    ReadAggregation(function["aggregation_function"]);
  } else {
    input = PathOf(function["column_selection"]["column"]);
    window.delay = -1;  // An event counts from its own instant.
    value_sql_ = kLast;
  }
}

void Feature::ReadAggregation(const Fields& aggregation) {
  const std::string name = aggregation.OneOf(
      {"sum", "avg", "count_function", "min", "max", "first", "last", "stddev_pop", "stddev_samp",
       "var_pop", "var_samp", "approx_count_distinct", "approx_percentile", "first_n", "last_n",
       "first_distinct", "last_distinct"},
      {"time_window"});
  input = PathOf(aggregation[name]["input"]);
  value_sql_ = OperatorSql(name, aggregation[name]);
  window = WindowOf(aggregation["time_window"]);
  if (stream ? window.kind == "tumbling" || window.kind == "sliding" : window.kind == "sawtooth")
    throw aggregation["time_window"].Invalid(
        fmt::format("cannot be {} over a {}", window.kind, stream ? "Stream" : "Delta table"));
}

Fields Feature::Source() const {
  const Fields source = Fields(json_)["source"];
  return source[source.OneOf({"stream_source", "delta_table_source"})];
}

catalog::TableName Feature::TableIn(warehouse::Warehouse& warehouse) const {
  if (!stream) return Source()["full_name"].Name();
  return Source()["full_name"].Checked(
      [&] { return Stream(Records::Streams(warehouse).Get(stream->ToString())).table; });
}

std::string Feature::TransformedSql(const std::string& rows) const {
  const Fields filter = Source()["filter_condition"], items = Source()["transformation_sql"];
  const std::string list = items.TextOr("*");
  const sql::QueryPtr alone =
      items.Checked([&] { return sql::ParseQuery("SELECT " + list + "\nFROM r"); });
  if (!alone->As<sql::Project>() || !alone->inputs.at(0)->As<sql::Table>())
    throw items.Invalid("must be only a list of expressions");
  return fmt::format("(SELECT {}\nFROM {} WHERE {})", list, rows,
                     filter ? ExpressionSql(filter) : "TRUE");
}

std::vector<std::string> Feature::Check(warehouse::Warehouse& warehouse,
                                        const warehouse::Scope& scope) const {
  const Fields all(json_);
  const std::string table = TableIn(warehouse).ToString();
  const plan::ResolvedQuery rows =
      Source().Checked([&] { return Resolve(warehouse, scope, "FROM " + TransformedSql(table)); });
  ForEachRel(*rows.rel, [&](const kernel::Rel& rel) {
    const auto is_wide = [](const kernel::Expr& e) {
      return e.As<kernel::Window>() || e.As<kernel::Subquery>();
    };
    const bool has_wide =
        std::ranges::any_of(ExprsOf(rel), [&](const auto& e) { return Contains(*e, is_wide); });
    if (stream && (has_wide || rel.As<kernel::Group>()))
      throw Source().Invalid("must look at one row at a time");
  });
  const bool is_raw = stream && !Source()["transformation_sql"];
  const auto excluded = is_raw
                            ? Stream(Records::Streams(warehouse).Get(stream->ToString())).excluded
                            : std::vector<sql::Name>();
  const auto type_of = [&](const sql::Name& path, const Fields& field) {
    if (IsWithin(path, excluded))
      throw field.Invalid(fmt::format("uses {}, which the Stream excludes", sql::FormatName(path)));
    if (const auto type = TypeAt(DataType::Struct(rows.schema), path)) return *type;
    throw field.Invalid(fmt::format("uses {}, which the source lacks", sql::FormatName(path)));
  };
  for (const sql::Name& entity : entities) {
    const DataType type = type_of(entity, all["entities"]);
    if (type.IsNested() || type.Is(TypeId::kDate) || type.Is(TypeId::kTimestamp) ||
        type.Is(TypeId::kTimestampNtz))
      throw all["entities"].Invalid("cannot be of the type " + type.ToSql());
  }
  if (const DataType type = type_of(time, all["timeseries_column"]);
      !type.Is(TypeId::kTimestamp) && !type.Is(TypeId::kTimestampNtz))
    throw all["timeseries_column"].Invalid("must be a TIMESTAMP, not " + type.ToSql());
  type_of(input, all["function"]);
  all["function"].Checked([&] {
    Resolve(warehouse, scope, fmt::format("SELECT {} FROM ({})", value_sql_, EventsSql(table)));
  });
  return FieldNames(rows.schema);
}

std::string Feature::EventsSql(const std::string& rows) const {
  std::string keys;
  for (size_t i = 0; i < entities.size(); ++i)
    keys += fmt::format("{} AS e{}, ", sql::FormatName(entities[i]), i);
  return fmt::format(
      "SELECT {0}unix_micros(CAST({1} AS TIMESTAMP)) AS t, {2} AS v FROM {3} WHERE {1} IS NOT NULL",
      keys, sql::FormatName(time), sql::FormatName(input), TransformedSql(rows));
}

std::string Feature::PointInTimeSql(const std::string& rows, const std::string& labels) const {
  std::string keys, named, matches;
  for (size_t i = 0; i < entities.size(); ++i) {
    keys += fmt::format("{} AS k{}, ", QuoteName(entities[i].back()), i);
    named += fmt::format("k{}, ", i);
    matches += fmt::format("k{0} = e{0} AND ", i);
  }
  const std::string end =
      FloorSql(fmt::format("(unix_micros(CAST(at AS TIMESTAMP)) - {}L)", window.delay), window.step,
               window.offset);
  if (window.length)
    matches += fmt::format("t >= {} AND ", FloorSql(fmt::format("({} - {}L)", end, *window.length),
                                                    window.start_step));
  return fmt::format(
      "SELECT {0}at, {1} AS value FROM (SELECT DISTINCT {2}{3} AS at FROM {4}) LEFT JOIN ({5}) ON "
      "{6}t < {7} GROUP BY {0}at",
      named, value_sql_, keys, QuoteName(time.back()), labels, EventsSql(rows), matches, end);
}

std::string Feature::ChangesSql(const std::string& rows) const {
  const auto first_with_end = [&](const std::string& end) {
    return fmt::format("{} + {}L", CeilingSql(end, window.step, window.offset), window.delay);
  };
  std::string keys, instants = first_with_end("(t + 1)");
  if (window.length)
    instants += ", " + first_with_end(fmt::format(
                           "({} + {}L)", CeilingSql("(t + 1)", window.start_step), *window.length));
  for (size_t i = 0; i < entities.size(); ++i)
    keys += fmt::format("e{} AS {}, ", i, QuoteName(entities[i].back()));
  return fmt::format(
      "(SELECT {}timestamp_micros(instant) AS {} FROM ({}) LATERAL VIEW explode(array({})) AS "
      "instant WHERE instant <= unix_micros(now()))",
      keys, QuoteName(time.back()), EventsSql(rows), instants);
}

}  // namespace headrace::features
