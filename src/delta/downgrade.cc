#include "delta/downgrade.h"

#include <algorithm>

#include "base/error.h"
#include "delta/checkpointer.h"
#include "delta/compaction.h"
#include "delta/features.h"
#include "delta/properties.h"

namespace headrace::delta {
namespace {

struct Droppable {
  std::string_view name;
  /// What turns it on, and what only it uses.
  std::vector<const char*> properties;
};

const Droppable& FindDroppable(const std::string& feature) {
  static const std::vector<Droppable> all = {
      {"checkConstraints"},
      {"deletionVectors", {kDeletionVectors}},
      {"inCommitTimestamp",
       {kInCommitTimestamps, "delta.inCommitTimestampEnablementVersion",
        "delta.inCommitTimestampEnablementTimestamp"}},
      {"typeWidening", {kTypeWidening}},
      {"typeWidening-preview", {kTypeWidening}},
      {"v2Checkpoint", {"delta.checkpointPolicy"}},
      {"vacuumProtocolCheck"}};
  const auto found = std::ranges::find(all, feature, &Droppable::name);
  if (found == all.end())
    throw Unsupported(fmt::format("dropping the table feature `{}`", feature));
  return *found;
}

/// Returns whether any field had such notes.
bool ForgetTypeChanges(Schema& fields) {
  bool any = false;
  for (Field& field : fields) {
    any |= field.metadata.erase("delta.typeChanges") > 0;
    if (!field.type.IsNested()) continue;
    Schema inner = field.type.fields();
    any |= ForgetTypeChanges(inner);
    field.type = field.type.WithFields(std::move(inner));
  }
  return any;
}

Protocol Without(const std::string& feature, const Protocol& current, const Metadata& metadata) {
  std::set<std::string> others = FeaturesOf(current);
  others.erase(feature);
  // A version from before table features brings all those of the versions below it.
  for (const Protocol& least : {Protocol(), Protocol{1, 7}}) {
    Protocol protocol = ProtocolFor(least, metadata, others);
    if (!FeaturesOf(protocol).contains(feature)) return protocol;
  }
  throw Error("DELTA_FEATURE_DROP_IN_USE", "the table still uses `{}`", feature)
      .Hint(feature == "checkConstraints" ? "first drop its CHECK constraints" : "");
}

}  // namespace

void DropFeature(Log& log, const std::string& name, bool truncates_history,
                 const std::stop_token& stop) {
  const SnapshotPtr table = log.Latest();
  const std::set<std::string> features = FeaturesOf(table->protocol);
  const auto feature = std::ranges::find_if(
      features, [&](const std::string& present) { return EqualsIgnoreCase(present, name); });
  if (feature == features.end()) {
    throw Error("DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT", "the table has no feature `{}`", name)
        .Hint("DESCRIBE DETAIL lists its features");
  }
  Metadata metadata = table->metadata;
  for (const char* key : FindDroppable(*feature).properties) metadata.properties.Erase(key);
  metadata.properties.Erase("delta.feature." + *feature);
  // A pipeline would otherwise turn them on again.
  if (*feature == "deletionVectors") metadata.properties.Set(kDeletionVectors, "false");
  const bool widened = feature->starts_with("typeWidening") && ForgetTypeChanges(metadata.schema);
  const Protocol protocol = Without(*feature, table->protocol, metadata);

  std::vector<Files> bins;
  for (const FilePtr& file : table->files) {
    if (widened || (file->deleted && *feature == "deletionVectors")) bins.push_back({file});
  }
  Transaction transaction = Merge(log.engine(), table, bins, stop);
  transaction.operation = "DROP FEATURE";
  transaction.parameters["featureName"] = *feature;
  transaction.reads_rows = true;
  transaction.actions.metadata = std::move(metadata);
  transaction.actions.protocol = protocol;
  const SnapshotPtr after = Commit(log, std::move(transaction));

  // From here a reader needs none of the commits that used the feature.
  log.AwaitCheckpoints();
  const auto commit = log.engine().files().Stat(log.CommitPath(after->version));
  if (commit) WriteCheckpoint(log, *after, *commit);
  if (!truncates_history) return;
  const LogListing listing = log.List();
  if (!listing.checkpoints.contains(after->version)) return;
  for (const auto& [earlier, file] : listing.all) {
    if (earlier < after->version) log.engine().files().Remove(file.path);
  }
}

}  // namespace headrace::delta
