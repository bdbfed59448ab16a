#include "connectors/delta/delta_source.h"

#include "base/error.h"
#include "base/key_table.h"
#include "connectors/delta/delta_stream.h"
#include "delta/change_feed.h"
#include "delta/column_mapping.h"
#include "delta/history.h"
#include "delta/stored_rows.h"
#include "types/calendar.h"
#include "types/datetime_text.h"

namespace headrace::connectors {
namespace {

void CheckBatchOptions(const Options& options) {
  static constexpr KeyRule kRules[] = {
      Honoured("endingTimestamp"), Honoured("endingVersion"), Honoured("readChangeData"),
      Honoured("readChangeFeed"), Honoured("startingTimestamp"), Honoured("startingVersion"),
      Honoured("timestampAsOf"), Honoured("versionAsOf"),
      // Those of streams and of other formats, which Delta passes over too.
      Harmless("header"), Harmless("ignoreChanges"), Harmless("ignoreDeletes"),
      Harmless("inferSchema"), Harmless("max*PerTrigger"), Harmless("mergeSchema"),
      Harmless("path"), Harmless("skipChangeCommits"), Refused("*RebaseMode", "CORRECTED"),
      Refused("ignoreCorruptFiles", "false"), Refused("ignoreMissingFiles", "false")};
  static const KeyTable table("Delta option", {kRules}, UnknownKey::kWarn);
  table.Check(options);
}

/// The version that one of two options names, or else nullopt.
std::optional<int64_t> VersionBy(const DeltaSourceSpec& spec, const char* version_key,
                                 const char* time_key, int64_t (*at_time)(delta::Log&, int64_t)) {
  const std::optional<int64_t> millis = spec.Millis(time_key);
  if (!spec.options.Has(version_key))
    return millis ? std::optional(at_time(*spec.log, *millis)) : std::nullopt;
  if (millis)
    throw Error("INVALID_OPTION_VALUE", "give `{}` or `{}`, not both", version_key, time_key);
  const int64_t version = spec.options.Int(version_key, 0);
  if (version < 0) throw Error("INVALID_OPTION_VALUE", "`{}` is negative", version_key);
  return version;
}

/// The changes of a range of versions, whose end may be open.
class ChangeFeed final : public kernel::Source, public delta::StoredSource {
 public:
  explicit ChangeFeed(DeltaSourceSpec spec) : spec_(std::move(spec)), schema_(spec_.schema) {
    for (const Field& field : delta::ChangeColumns()) schema_.push_back(field);
  }

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return "the changes of " + spec_.name; }

  kernel::TablePtr Snapshot() const override {
    const delta::SnapshotPtr table = spec_.log->Latest();
    const std::optional<int64_t> first = spec_.StartingVersion();
    if (!first)
      throw Error("DELTA_NO_START_FOR_CDC_READ", "give startingVersion or startingTimestamp");
    const int64_t last = std::min(
        VersionBy(spec_, "endingVersion", "endingTimestamp", delta::VersionAt).value_or(INT64_MAX),
        table->version);
    if (*first > last)
      throw Error("DELTA_INVALID_CDC_RANGE", "the changes of {} from version {} to {} are none",
                  spec_.name, *first, last);
    std::vector<delta::ChangedRows> changes;
    for (int64_t version = *first; version <= last; ++version) {
      for (auto& rows : ChangesOf(*spec_.log, *table, version, version == first))
        changes.push_back(std::move(rows));
    }
    return ScanChanges(*spec_.log, table, changes, {spec_.schema, spec_.zone});
  }

 private:
  DeltaSourceSpec spec_;
  Schema schema_;
};

}  // namespace

std::optional<int64_t> DeltaSourceSpec::Millis(const char* key) const {
  const std::optional<std::string> text = options.Get(key);
  if (!text) return std::nullopt;
  if (const auto micros = ParseTimestamp(*text, zone)) return FloorDiv(*micros, 1000);
  throw Error("INVALID_OPTION_VALUE", "`{}` is '{}', which is no timestamp", key, *text);
}

std::optional<int64_t> DeltaSourceSpec::StartingVersion() const {
  if (Lower(options.Text("startingVersion", "")) == "latest") return log->Latest()->version + 1;
  return VersionBy(*this, "startingVersion", "startingTimestamp", delta::VersionFrom);
}

delta::SnapshotPtr DeltaSource::Version() const { return spec_.log->Latest(); }

kernel::TablePtr DeltaSource::Snapshot() const {
  return delta::ScanTable(spec_.log->engine(), Version(), spec_.schema, spec_.zone);
}

kernel::SourcePtr OpenDelta(DeltaSourceSpec spec, bool streaming) {
  if (!streaming) CheckBatchOptions(spec.options);
  spec.schema = delta::WithoutMapping(std::move(spec.schema));
  if (const auto version = VersionBy(spec, "versionAsOf", "timestampAsOf", delta::VersionAt)) {
    if (streaming || spec.ReadsChanges())
      throw Error("INVALID_OPTION_VALUE",
                  "a stream or a change feed has a start, and no one version");
    const delta::SnapshotPtr past = spec.log->At(*version);
    const Schema schema = delta::WithoutMapping(past->metadata.schema);
    return FixedSource(schema, delta::ScanTable(spec.log->engine(), past, schema, spec.zone),
                       spec.name);
  }
  if (streaming) return OpenDeltaStream(std::move(spec));
  if (spec.ReadsChanges()) return std::make_shared<ChangeFeed>(std::move(spec));
  return std::make_shared<DeltaSource>(std::move(spec));
}

}  // namespace headrace::connectors
