#include "features/stream.h"

#include "features/bus.h"
#include "features/columns.h"
#include "features/decoding.h"
#include "features/privileges.h"
#include "features/records.h"
#include "sql/parser.h"

namespace headrace::features {
namespace {

using kernel::ExprPtr;

constexpr const char* kRecords = "stream_records";
constexpr const char* kDecoded = "stream_decoded";

std::pair<Side, Side> SidesOf(warehouse::Warehouse& warehouse, const Fields& stream) {
  const Fields schemas = stream["schema_config"];
  if (const auto registry = OpenRegistry(warehouse, stream)) {
    const Fields config = schemas["schema_registry_config"];
    return {{config["key_schema_locator"], registry}, {config["payload_schema_locator"], registry}};
  }
  return {Side(schemas["direct_schemas"]["key_schema"]),
          Side(schemas["direct_schemas"]["payload_schema"])};
}

plan::ResolvedQuery Decoded(const kernel::SourcePtr& source, const Side& key, const Side& value) {
  const kernel::RelPtr scan = MakeScan(source);
  std::vector<ExprPtr> raw;
  for (const char* column : {"key", "value", "timestamp", "topic", "partition", "offset"})
    raw.push_back(scan->output[FindField(source->schema(), column).value()].Ref());
  raw.insert(raw.end(), {key.Parse(raw[0]), value.Parse(raw[1])});
  const kernel::RelPtr parsed = MakeProject(scan, std::move(raw));
  const std::vector<ExprPtr> in = RefsOf(parsed->output);
  const ExprPtr fits =
      MakeTest(kernel::Op::kAnd, {key.Fits(in[0], in[6]), value.Fits(in[1], in[7])});
  plan::ResolvedQuery query{MakeProject(
      parsed, {key.Value(in[6]), value.Value(in[7]), in[2], in[3], in[4], in[5], fits})};
  for (const char* name : {"key", "value", "stream_record_timestamp", "kafka_topic",
                           "kafka_partition", "kafka_offset", "record_fits"})
    query.schema.push_back({name, query.rel->output[query.schema.size()].type});
  return query;
}

void CheckSchemaConfig(const Fields& schemas) {
  const bool is_direct =
      schemas.OneOf({"direct_schemas", "schema_registry_config"}) == "direct_schemas";
  const Fields config = schemas[is_direct ? "direct_schemas" : "schema_registry_config"];
  const std::string suffix = is_direct ? "_schema" : "_schema_locator";
  config.Allow(is_direct ? std::vector<std::string>{"key_schema", "payload_schema"}
                         : std::vector<std::string>{"key_schema_locator", "payload_schema_locator",
                                                    "api_secret_ref", "uc_connection"});
  if (!config["key" + suffix] && !config["payload" + suffix])
    throw config.Invalid(fmt::format("needs payload{0} or key{0}", suffix));
}

/// NULL for a row on which the argument fails. What depends on chance stays outside the attempt,
/// which the kernel may repeat.
functions::BoundCall BindTry(const functions::FunctionCall& call) {
  const auto is_random = [](const kernel::Expr& expr) {
    return expr.As<kernel::Call>() && !expr.As<kernel::Call>()->deterministic;
  };
  const auto attempt = [&](const ExprPtr& part) {
    return Contains(*part, is_random) ? nullptr
                                      : MakeExpr(kernel::Op::kTry, part->type, true, {part});
  };
  return {Rewrite(call.args.at(0).expr, attempt), call.args[0].text};
}

/// The argument, which is the key or the value, without the excluded fields.
functions::BoundCall BindKept(const std::string& side, const std::vector<sql::Name>& excluded,
                              const functions::FunctionCall& call) {
  const ExprPtr& whole = call.args.at(0).expr;
  // A registry's later schema may have a map or a text where a path expects fields.
  for (const sql::Name& path : excluded) HasField(DataType::Struct({{side, whole->type}}), path);
  const DataType kept = Without(whole->type, {side}, excluded);
  if (IsHollow(kept)) throw Error(kInvalid, "`excluded_columns` leaves nothing of the {}", side);
  return {Conformed(whole, kept), side};
}

sql::Expectation Expecting(std::string name, const std::string& condition) {
  return {std::move(name), {sql::ParseExpression(condition), condition}};
}

pipeline::QuerySupplier Supplying(const std::string& text) {
  return [query = sql::ParseQuery(text)](plan::Environment&) { return query; };
}

}  // namespace

std::string ExpressionSql(const Fields& text) {
  const std::string written = text.Text();
  text.Checked([&] { sql::ParseExpression(written); });
  return "(" + written + "\n)";  // It may end in a comment.
}

sql::Name PathOf(const Fields& text) {
  const std::string written = text.Text();
  return written.find('`') == std::string::npos
             ? SplitText(written, '.')
             : text.Checked([&] { return sql::ParseName(written); });
}

Stream::Stream(Json definition) : json_(std::move(definition)) {
  const Fields all = fields(), ingestion = all["ingestion_config"];
  name = all["name"].Name();
  CheckSchemaConfig(all["schema_config"]);
  table = ingestion["ingestion_destination"].Allow({"delta_table_name"})["delta_table_name"].Name();
  for (const Fields& path : all["excluded_columns"].Items()) {
    const sql::Name& parts = excluded.emplace_back(PathOf(path));
    if (parts.size() < 2 || !IsWithin(parts, {{"key"}, {"value"}}))
      throw path.Invalid("must be a path under key or value");
  }
  for (const Fields& path : ingestion["deduplication_columns"].Items()) {
    if (IsWithin(identity.emplace_back(PathOf(path)), excluded))
      throw path.Invalid("is an excluded column");
  }
  if (identity.empty()) identity = {{"key"}, {"value"}, {"stream_record_timestamp"}};
}

std::string Stream::PipelineName() const { return fields()["headrace"]["pipeline"].Text(); }

dataflow::Position Stream::Start() const {
  return {JsonText(fields()["headrace"]["start"].json())};
}

bool Stream::AwaitsBackfill() const {
  return fields()["ingestion_config"]["backfill_source"] && !fields()["headrace"]["backfilled"];
}

Schema Stream::DecodedColumns(warehouse::Warehouse& warehouse) const {
  const auto [key, value] = SidesOf(warehouse, fields());
  Schema columns = Decoded(OpenTopics(warehouse, fields()), key, value).schema;
  columns.pop_back();
  return columns;
}

std::string Stream::FilterSql() const {
  const Fields filter = fields()["record_type_filter"];
  return filter ? "stream_try" + ExpressionSql(filter) : "TRUE";
}

warehouse::Scope Stream::WithFunctions(warehouse::Scope scope) const {
  scope.find_function = [paths = excluded](const std::string& function) -> plan::FunctionBinder {
    if (function == "stream_try") return BindTry;
    if (function != "stream_kept_key" && function != "stream_kept_value") return {};
    return std::bind_front(BindKept, function.substr(function.rfind('_') + 1), paths);
  };
  return scope;
}

std::string Stream::RowsSql() const {
  return fmt::format(
      "SELECT stream_kept_key(key) AS key, stream_kept_value(value) AS value, "
      "stream_record_timestamp, "
      "'stream' AS record_source, kafka_topic, kafka_partition, kafka_offset FROM STREAM({}) WHERE "
      "{}",
      kRecords, FilterSql());
}

warehouse::Scope Stream::RowsScope(warehouse::Warehouse& warehouse,
                                   kernel::SourcePtr source) const {
  warehouse::Scope scope = WithFunctions({.defaults = table.parent});
  scope.find_table = [source = std::move(source), sides = SidesOf(warehouse, fields())](
                         const plan::TableRequest& request) -> std::optional<plan::ResolvedQuery> {
    if (request.name != sql::Name{kRecords} && request.name != sql::Name{kDecoded})
      return std::nullopt;
    return Decoded(source, sides.first, sides.second);
  };
  return scope;
}

pipeline::Definition Stream::Ingestion(warehouse::Warehouse& warehouse, bool reads) const {
  using Kind = pipeline::DatasetDefinition::Kind;
  warehouse::Scope scope = RowsScope(
      warehouse,
      StartingAt(OpenTopics(warehouse, fields()), reads ? std::optional(Start()) : std::nullopt));
  scope.configuration.Set("pipelines.enableTypeWidening", "true");
  pipeline::Definition definition{{.name = PipelineName(), .scope = scope, .continuous = reads}};
  std::vector<sql::Expectation> expectations{Expecting("decodable", "record_fits")};
  if (const Fields filter = fields()["record_type_filter"]) {
    expectations.push_back(Expecting(
        "filterable", fmt::format("stream_try(IF({}, 1, 0)) IS NOT NULL", ExpressionSql(filter))));
  }
  definition.datasets.push_back(
      {.kind = Kind::kTemporaryView,
       .name = {kRecords},
       .scope = scope,
       .table = {.expectations = expectations},
       .query = Supplying(fmt::format("SELECT * FROM STREAM({})", kDecoded))});
  definition.datasets.push_back({.name = table.Parts(), .scope = scope});
  // Under the pipeline's lock, so that a Stream that is being deleted does not come back.
  const auto query = [&warehouse, reads, rows = Supplying(RowsSql()), key = name.ToString(),
                      own = PipelineName()](plan::Environment& environment) {
    if (!reads) return rows(environment);
    const Stream now(Records::Streams(warehouse).Get(key));
    if (now.PipelineName() != own) throw Error(kNotFound, "the stream {} was deleted", key);
    RequireLogin(warehouse, OwnerOf(warehouse, now), now);
    return rows(environment);
  };
  definition.flows.push_back({table.Parts(), table.Parts(), scope, {}, query});
  return definition;
}

}  // namespace headrace::features
