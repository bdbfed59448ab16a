#include "delta/property_rules.h"

#include "base/key_table.h"

namespace headrace::delta {
namespace {

constexpr KeyRule kDelta[] = {
    Honoured("delta.appendOnly"), Honoured("delta.checkpointInterval"),
    Honoured("delta.columnMapping.maxColumnId"), Honoured("delta.columnMapping.mode"),
    Honoured("delta.constraints.*"), Honoured("delta.dataSkippingNumIndexedCols"),
    Honoured("delta.deletedFileRetentionDuration"), Honoured("delta.enableChangeDataFeed"),
    Honoured("delta.enableDeletionVectors"), Honoured("delta.enableExpiredLogCleanup"),
    Honoured("delta.enableInCommitTimestamps"), Honoured("delta.enableRowTracking"),
    Honoured("delta.enableTypeWidening"), Honoured("delta.enableVariantShredding"),
    Honoured("delta.feature.*"), Honoured("delta.inCommitTimestampEnablement*"),
    Honoured("delta.logRetentionDuration"), Honoured("delta.parquet.compression.codec"),
    Honoured("delta.requireCheckpointProtectionBeforeVersion"), Honoured("delta.rowTracking.*"),
    Honoured("delta.rowTrackingSuspended"), Honoured("delta.targetFileSize"),
    Honoured("delta.checkpointPolicy").OneOf("classic|v2"),
    // These are about the layout of files, or ask for less than Headrace does.
    Harmless("delta.autoOptimize*"), Harmless("delta.checkpoint.*"),
    Harmless("delta.checkpointRetentionDuration"), Harmless("delta.dataSkippingStatsColumns"),
    Harmless("delta.dataSkippingStringPrefixLength"),
    Harmless("delta.dropFeatureTruncateHistory.retentionDuration"),
    Harmless("delta.enableFullRetentionRollback"), Harmless("delta.ignoreProtocolDefaults"),
    Harmless("delta.isolationLevel"), Harmless("delta.lastCommitTimestamp"),
    Harmless("delta.lastUpdateVersion"), Harmless("delta.minReaderVersion"),
    Harmless("delta.minWriterVersion"), Harmless("delta.parquet.format.version*"),
    Harmless("delta.randomizeFilePrefixes"), Harmless("delta.randomPrefixLength"),
    Harmless("delta.sampleRetentionDuration"), Harmless("delta.setTransactionRetentionDuration"),
    Harmless("delta.tuneFileSizesForRewrites"), Harmless("delta.workloadBasedColumns.*"),
    Harmless("delta.writePartitionColumnsToParquet"),
    Refused("delta.compatibility.symlinkFormatManifest.enabled", "false"),
    Refused("delta.coordinatedCommits.*"),
    Refused("delta.enableChangeDataCapture", "false").Note("set delta.enableChangeDataFeed"),
    Refused("delta.enableIceberg*", "false"),
    Refused("delta.enableMaterializePartitionColumnsFeature", "false"), Refused("delta.redirect*"),
    Refused("delta.universalFormat.*")};

constexpr KeyRule kPipelines[] = {
    Honoured("pipelines.altered"), Honoured("pipelines.autoFullRefresh.minIntervalHours"),
    Honoured("pipelines.autoOptimize.managed"), Honoured("pipelines.autoOptimize.zOrderCols"),
    Honoured("pipelines.cdc.tombstoneGCThresholdInSeconds"), Honoured("pipelines.inactiveColumns"),
    Honoured("pipelines.ingestion.*"), Honoured("pipelines.quarantine"),
    Honoured("pipelines.reset.allowed"), Harmless("pipelines.channel"),
    Harmless("pipelines.metastore.tableName"), Harmless("pipelines.pipelineId"),
    Refused("pipelines.enableTypeWidening", "false")
        .Note("set delta.enableTypeWidening, or put this in the pipeline's configuration"),
    // Rows are the same whenever they come.
    Harmless("pipelines.trigger.interval")};

}  // namespace

void CheckNewProperties(const Metadata& table, const Metadata* before) {
  // Delta refuses an unknown key of its own too.
  static const KeyTable delta("table property", {kDelta}, UnknownKey::kRefuse);
  static const KeyTable pipelines("table property", {kPipelines}, UnknownKey::kWarn);
  for (const auto& [key, value] : table.properties) {
    if (before && before->properties.Get(key) == value) continue;
    if (Lower(key).starts_with("delta.")) delta.Check(key, value);
    if (Lower(key).starts_with("pipelines.")) pipelines.Check(key, value);
  }
}

}  // namespace headrace::delta
