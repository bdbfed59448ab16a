#include "warehouse/quarantine_reading.h"

#include "connectors/delta/delta_source.h"
#include "delta/scan.h"
#include "warehouse/quarantine_log.h"

namespace headrace::warehouse {
namespace {

/// Of each flow, as of the table's latest version.
std::vector<delta::SnapshotPtr> HeldBy(delta::Log& log) {
  std::vector<delta::SnapshotPtr> held;
  if (const delta::SnapshotPtr table = log.Find()) {
    for (const std::string& flow : QuarantineLog::FlowsOf(*table))
      held.push_back(QuarantineLog(log.engine(), *table, flow).held());
  }
  return held;
}

struct Concatenation final : kernel::Table {
  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    std::vector<kernel::Split> splits;
    for (const kernel::TablePtr& part : parts)
      std::ranges::move(part->Splits(request), std::back_inserter(splits));
    return splits;
  }

  int64_t EstimateRows() const override {
    int64_t rows = 0;
    for (const kernel::TablePtr& part : parts) rows += part->EstimateRows();
    return rows;
  }

  std::string Version() const override {
    std::string version = "quarantine";
    for (const kernel::TablePtr& part : parts) version += " " + part->Version();
    return version;
  }

  std::vector<kernel::TablePtr> parts;
};

class QuarantineSource final : public kernel::Source {
 public:
  QuarantineSource(connectors::DeltaSourceSpec table, Schema schema)
      : table_(std::move(table)), schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return "the quarantine of " + table_.name; }

  kernel::TablePtr Snapshot() const override {
    const auto rows = std::make_shared<Concatenation>();
    for (const delta::SnapshotPtr& held : HeldBy(*table_.log)) {
      // Files are matched by name, so the columns of other flows are NULL.
      const auto widened = std::make_shared<delta::Snapshot>(*held);
      widened->metadata.schema = schema_;
      rows->parts.push_back(delta::ScanTable(table_.log->engine(), widened, schema_));
    }
    return rows;
  }

 private:
  connectors::DeltaSourceSpec table_;
  Schema schema_;
};

}  // namespace

kernel::SourcePtr ReadQuarantine(
    plan::Environment& environment, const plan::TableFunctionRequest& request,
    const std::function<std::optional<PlannedQuarantine>(const sql::Name&)>& plan_of) {
  if (request.positional.size() != 1 || request.positional[0].table.empty() ||
      !request.named.empty() || !request.options.empty()) {
    throw Error("WRONG_NUM_ARGS", "`quarantine` takes one table")
        .Hint("write quarantine(TABLE(name))");
  }
  if (request.streaming) throw Unsupported("reading a quarantine as a stream");
  const sql::Name& name = request.positional[0].table;
  const plan::FoundTable found = environment.FindTable({name, false, {}, request.place});
  const auto* source = std::get_if<kernel::SourcePtr>(&found.content);
  const auto* table =
      source ? dynamic_cast<const connectors::DeltaSource*>(source->get()) : nullptr;
  if (!table) {
    throw Error("EXPECT_TABLE_NOT_VIEW", "{} is a view, or a table that is read through a policy",
                sql::FormatName(name));
  }

  const connectors::DeltaSourceSpec& spec = table->spec();
  const std::optional<PlannedQuarantine> planned = plan_of ? plan_of(name) : std::nullopt;
  if (!HasQuarantine(planned ? planned->properties : spec.log->Latest()->metadata.properties)) {
    throw Error("QUARANTINE_NOT_ENABLED", "{} has no quarantine", spec.name)
        .Hint(fmt::format("give it the property '{}' = 'true' in its pipeline, and run that",
                          kQuarantineProperty));
  }
  Schema schema;
  if (!planned || !planned->starts_empty) {
    for (const delta::SnapshotPtr& held : HeldBy(*spec.log)) {
      if (!planned || !held->files.empty())
        schema = QuarantineColumns(schema, held->metadata.schema);
    }
  }
  for (const Schema& query : planned ? planned->queries : std::vector<Schema>())
    schema = QuarantineColumns(schema, query);
  if (schema.empty()) schema = QuarantineColumns({}, spec.schema);
  return std::make_shared<QuarantineSource>(spec, std::move(schema));
}

}  // namespace headrace::warehouse
