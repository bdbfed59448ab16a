#include "incremental/cdc/snapshot_series.h"

#include <algorithm>

#include "connectors/files/file_source.h"
#include "delta/column_mapping.h"
#include "incremental/cdc/change_plan.h"
#include "incremental/changes/plans.h"
#include "types/value_text.h"
#include "warehouse/forwarding_environment.h"

namespace headrace::incremental {
namespace {

using kernel::RelPtr;
using warehouse::ForwardingEnvironment;
using warehouse::Warehouse;
using warehouse::WarehouseEnvironment;

constexpr const char* kHelper = "snapshot version";

Error Fault(std::string_view subclass, const std::string& message) {
  return {fmt::format("APPLY_CHANGES_FROM_SNAPSHOT_ERROR.{}", subclass), "{}", message};
}

sql::Literal LastVersion(const HelperTables& helpers) {
  const delta::SnapshotPtr stored = helpers.Find(kHelper);
  if (!stored) return {{}, TypeId::kVoid};
  return {helpers.ValueOf(kHelper), stored->metadata.schema.at(0).type};
}

void CheckSameType(const sql::Literal& last, const DataType& type) {
  if (last.value.is_null() || last.type == Positional(type)) return;
  throw Fault("VERSION_TYPE_CHANGED",
              fmt::format("the versions of the snapshots were {}, and now one is {}",
                          last.type.ToSql(), type.ToSql()))
      .Hint("give the table a full refresh");
}

class FromFunction final : public SnapshotSeries {
 public:
  FromFunction(const SnapshotFlow& flow, Warehouse& warehouse, const delta::SnapshotPtr& target,
               const sql::Literal& last)
      : SnapshotSeries(flow), warehouse_(warehouse), planned_after_(last.value) {
    if (std::optional<plan::ResolvedQuery> first = Call(last)) {
      query_ = *std::move(first);
      planned_ = query_.rel;
      return;
    }
    if (last.value.is_null()) {
      throw Fault("NO_SNAPSHOT", "the function gives no first snapshot")
          .Hint("when it is called with None, it must return a DataFrame and a version");
    }
    version_ = last;
    query_.schema = delta::WithoutMapping(target->metadata.schema);
    std::erase_if(query_.schema, [](const Field& field) {
      return field.name == kStartColumn || field.name == kEndColumn ||
             field.metadata.contains("delta.generationExpression");
    });
    query_.rel = ScanOf(query_.schema, kernel::MemoryTable({}));
  }

 private:
  std::optional<plan::ResolvedQuery> Call(const sql::Literal& last) {
    WarehouseEnvironment environment(warehouse_, flow_.scope);
    const std::optional<NumberedSnapshot> snapshot = flow_.snapshots(last, environment);
    if (!snapshot) return std::nullopt;
    CheckSameType(last, snapshot->version.type);
    version_ = snapshot->version;
    return plan::ResolveQuery(*snapshot->query, environment);
  }

  RelPtr After(const sql::Literal& last, const std::stop_token&) override {
    if (std::exchange(planned_after_, std::nullopt) == last.value) return planned_;
    const std::optional<plan::ResolvedQuery> next = Call(last);
    if (!next) return nullptr;
    const auto same = [](const Field& a, const Field& b) {
      return a.name == b.name && AsNullable(a.type) == AsNullable(b.type);
    };
    if (next->rel->is_stream || !std::ranges::equal(next->schema, query_.schema, same)) {
      throw Error(connectors::kSchemaEvolved, "the snapshot {} has other columns",
                  FormatValue(version_.value, version_.type));
    }
    return ProjectAs(query_.rel->output, RefsOf(next->rel->output), next->rel);
  }

  Warehouse& warehouse_;
  /// What the call at planning gave, and what it was asked; that answer is used once.
  RelPtr planned_;
  std::optional<Value> planned_after_;
};

/// A table function of one column that gives a version, or no row for NULL.
class VersionRow final : public kernel::Source {
 public:
  VersionRow(std::string name, Field column, const Value& version)
      : name_(std::move(name)), schema_{std::move(column)}, version_(version) {}

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return name_; }
  kernel::TablePtr Snapshot() const override {
    const std::vector rows(version_.is_null() ? 0 : 1, Value::Items(1, version_));
    return kernel::MemoryTable(kernel::BatchesOf({schema_[0].type}, rows));
  }

 private:
  std::string name_;
  Schema schema_;
  const Value& version_;
};

class WithVersionRow final : public ForwardingEnvironment {
 public:
  WithVersionRow(plan::Environment& outer, std::string name, Field column, const Value& version)
      : ForwardingEnvironment(outer),
        row_(std::make_shared<VersionRow>(std::move(name), std::move(column), version)) {}

  kernel::SourcePtr CallTableFunction(const plan::TableFunctionRequest& request) override {
    if (request.name != row_->Describe()) return ForwardingEnvironment::CallTableFunction(request);
    if (request.positional.empty() && request.named.empty()) return row_;
    throw Error("WRONG_NUM_ARGS", "`{}` takes no arguments", request.name);
  }

 private:
  kernel::SourcePtr row_;
};

/// A query with the columns of `query`, but none of its conditions.
sql::QueryPtr WithoutConditions(const sql::Query& query) {
  if (query.As<sql::Filter>() || query.As<sql::Having>() || query.As<sql::Qualify>()) {
    return WithoutConditions(*query.inputs[0]);
  }
  sql::Query::Node node = query.node;
  if (auto* with = std::get_if<sql::With>(&node)) {
    for (auto& table : with->definitions) table.query = WithoutConditions(*table.query);
  }
  std::vector<sql::QueryPtr> inputs;
  for (const sql::QueryPtr& input : query.inputs) inputs.push_back(WithoutConditions(*input));
  return sql::MakeQuery(std::move(node), std::move(inputs), query.place);
}

/// The name that the outermost select list gives its first column with AS; else empty.
std::string AliasOf(const sql::Query& query) {
  const auto* project = query.As<sql::Project>();
  const auto* aggregate = query.As<sql::Aggregate>();
  if (!project && !aggregate) return query.inputs.empty() ? "" : AliasOf(*query.inputs[0]);
  const auto* alias = (project ? project->items : aggregate->items).at(0)->As<sql::Alias>();
  return alias ? alias->names.at(0) : "";
}

class FromQuery final : public SnapshotSeries {
 public:
  FromQuery(const SnapshotFlow& flow, const sql::Query& written, WarehouseEnvironment& environment)
      : SnapshotSeries(flow), engine_(environment.warehouse().engine()) {
    // The query reads a row with its own column, so that is first worked out from an untyped one.
    Field column{AliasOf(written), TypeId::kVoid};
    const sql::QueryPtr outline = WithoutConditions(written);
    for (const sql::Query* query : {outline.get(), &written}) {
      WithVersionRow inner(environment, "last_snapshot_version", column, last_);
      const plan::ResolvedQuery resolved = plan::ResolveQuery(*query, inner);
      if (resolved.schema.size() != 1 || resolved.rel->is_stream) {
        throw Fault("INVALID_VERSION_QUERY", "WITH VERSION takes a batch query of one column")
            .At(written.place)
            .Hint("several columns can be one with struct(a, b)");
      }
      column = {resolved.schema[0].name, AsNullable(resolved.schema[0].type)};
      versions_ = MakeRel(kernel::Limit{2}, {resolved.rel}, resolved.rel->output);
    }
    version_.type = column.type;
    WithVersionRow inner(environment, "current_snapshot_version", column, version_.value);
    query_ = plan::ResolveQuery(*flow.query(environment), inner);
  }

 private:
  RelPtr After(const sql::Literal& last, const std::stop_token& stop) override {
    CheckSameType(last, version_.type);
    last_ = last.value;
    std::vector<Value::Items> rows;
    RunOrdered(engine_, versions_, kernel::RunContext::For(*versions_, stop),
               [&](const kernel::Batch& batch) { AppendRows(batch, rows); });
    if (rows.empty()) return nullptr;
    if (rows.size() > 1 || rows[0][0].is_null()) {
      throw Fault("INVALID_VERSION_QUERY",
                  fmt::format("WITH VERSION gives {}", rows.size() > 1 ? "several rows" : "NULL"))
          .Hint("it should give the next version, or no row: end it with ORDER BY ... LIMIT 1");
    }
    version_.value = rows[0][0];
    return query_.rel;
  }

  const kernel::Engine& engine_;
  RelPtr versions_;
  Value last_;
};

}  // namespace

SnapshotSeries::SnapshotSeries(const SnapshotFlow& flow) : flow_(flow) {}

std::shared_ptr<SnapshotSeries> SnapshotSeries::Resolve(const SnapshotFlow& flow,
                                                        WarehouseEnvironment& environment,
                                                        const delta::SnapshotPtr& target,
                                                        int64_t generation) {
  const auto* clauses = flow.clauses;
  if (clauses && clauses->snapshot_version) {
    return std::make_shared<FromQuery>(flow, *clauses->snapshot_version, environment);
  }
  if (!flow.snapshots) return nullptr;
  Warehouse& warehouse = environment.warehouse();
  const sql::Literal last = target ? LastVersion({warehouse.engine(), *target, generation})
                                   : sql::Literal{{}, TypeId::kVoid};
  return std::make_shared<FromFunction>(flow, warehouse, target, last);
}

kernel::ExprPtr SnapshotSeries::Version() const {
  auto body = std::make_shared<const kernel::ScalarBody>(
      [this](std::span<const kernel::ColumnView>, size_t rows, kernel::ColumnWriter& out) {
        for (size_t row = 0; row < rows; ++row) out.SetValue(row, version_.value);
      });
  return MakeExpr(kernel::Call{{"snapshot_version"}, std::move(body), /*deterministic=*/false},
                  version_.type, false);
}

RelPtr SnapshotSeries::Next(HelperTables& helpers, const std::stop_token& stop) {
  const sql::Literal last = LastVersion(helpers);
  RelPtr rows = After(last, stop);
  if (!rows) return nullptr;
  if (version_.value.Compare(last.value) <= 0) {
    throw Fault("OUT_OF_ORDER_SNAPSHOT_VERSION",
                fmt::format("the snapshot {} follows {}, and versions must rise",
                            FormatValue(version_.value, version_.type),
                            FormatValue(last.value, version_.type)));
  }
  helpers.SetValue(kHelper, {"version", Positional(version_.type)}, version_.value);
  return rows;
}

}  // namespace headrace::incremental
