#include "warehouse/write_options.h"

#include "base/key_table.h"

namespace headrace::warehouse {

void CheckWriteOptions(const Options& options, bool of_stream) {
  static constexpr KeyRule kShared[] = {
      Honoured("mergeSchema"),
      Honoured("path"),
      Harmless("autoCompact"),
      Harmless("checkpointLocation"),
      Harmless("compression"),
      Harmless("header"),
      Harmless("maxRecordsPerFile"),
      Harmless("optimizeWrite"),
      Harmless("queryName"),
      Refused("clusterByAuto", "false").Note("create the table with CLUSTER BY AUTO"),
      Refused("dataChange", "true"),
      Refused("delta.*").Note("create the table with TBLPROPERTIES"),
      Refused("replaceOn"),
      Refused("replaceUsing"),
      Refused("txnAppId"),
      Refused("txnVersion"),
      Refused("userMetadata")};
  static constexpr KeyRule kOfBatch[] = {
      Honoured("overwriteSchema"), Honoured("replaceWhere"),
      Honoured("partitionOverwriteMode").OneOf("STATIC|DYNAMIC")};
  static constexpr KeyRule kOfStream[] = {Honoured("partitionBy"), Honoured("tableName"),
                                          Harmless("overwriteSchema"), Refused("replaceWhere"),
                                          Refused("partitionOverwriteMode", "STATIC")};
  // A misspelt option of an overwrite could cost rows.
  static const KeyTable batch("write option", {kShared, kOfBatch}, UnknownKey::kRefuse);
  static const KeyTable stream("sink option", {kShared, kOfStream}, UnknownKey::kWarn);
  (of_stream ? stream : batch).Check(options);
}

bool OverwritesDynamically(const Options& options, const Options& configuration) {
  const std::string setting =
      configuration.Text("spark.sql.sources.partitionOverwriteMode", "STATIC");
  return EqualsIgnoreCase(Trim(options.Text("partitionOverwriteMode", setting)), "DYNAMIC");
}

}  // namespace headrace::warehouse
