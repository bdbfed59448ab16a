#include "pipeline/update/flow_facts.h"

#include "connectors/delta/delta_source.h"
#include "connectors/files/file_rows.h"
#include "connectors/files/file_stamp.h"
#include "dataflow/plan/lineage.h"
#include "storage/object_stores.h"

namespace headrace::pipeline {
namespace {

using incremental::ValueOrigin;

/// A small local file is known by its bytes, since a checkout or a copy gives it a new time.
std::string VersionOf(storage::FileSystem& files, const storage::FileInfo& file) {
  constexpr int32_t kDigestedBytesMax = 8 << 20;
  const bool by_bytes = file.size <= kDigestedBytesMax && !storage::IsInObjectStore(file.path);
  const int64_t version = by_bytes
                              ? connectors::FileStamp::Of(files, file, kDigestedBytesMax).digest
                              : file.modified_micros;
  return dataflow::Digest(
      fmt::format("{}/{}/{}", storage::BaseName(file.path), file.size, version));
}

/// Visits the sources that the flow reads whole.
void ForEachTable(const Flow& flow, const std::function<void(const kernel::Source&)>& visit) {
  ForEachRel(*flow.query.rel, [&](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    try {
      if (scan && !scan->source->is_stream()) visit(*scan->source);
    } catch (const Error& error) {  // It is gone, or the update has yet to make it.
      if (!error.Is(storage::kPathNotFound) && !error.Is("DELTA_TABLE_NOT_FOUND")) throw;
    }
  });
}

}  // namespace

ValueOrigin SequenceOf(const Flow& flow, const Project& project) {
  if (!flow.As<CdcFlow>() || flow.As<CdcFlow>()->written.from_snapshot) return {};
  ValueOrigin origin = ValueOrigin::Of(*flow.As<CdcFlow>()->sequence, *flow.query.rel);
  // A remote engine has other names for the same functions.
  if (project.remote) origin.formula.clear();
  return origin;
}

ValueOrigin KeysOf(const Flow& flow, const Project& project) {
  // By name, since their order decides nothing.
  std::map<std::string, ValueOrigin> keys;
  if (const auto* replaces = std::get_if<sql::ReplaceUsing>(&flow.definition.mode)) {
    for (const std::string& name : replaces->keys) keys[Lower(name)] = {Lower(name), Lower(name)};
  } else if (const auto* cdc = flow.As<CdcFlow>(); cdc && !cdc->written.from_snapshot) {
    for (const size_t key : cdc->key_columns)
      keys[Lower(cdc->payload[key].name)] = ValueOrigin::Of(*cdc->values[key], *flow.query.rel);
  }
  std::vector<std::string> columns, formulas;
  for (const auto& [name, origin] : keys) {
    columns.push_back(origin.columns);
    if (!project.remote) formulas.push_back(origin.formula);
  }
  return {JoinText(columns, "; "), JoinText(formulas, "; ")};
}

std::string TimeZoneOf(const Flow& flow) {
  return Settings::From(flow.definition.scope.configuration).zone.name();
}

std::map<std::string, int64_t> TablesReadBy(const Flow& flow) {
  std::map<std::string, int64_t> tables;
  ForEachTable(flow, [&](const kernel::Source& source) {
    int64_t& rows = tables[source.Describe()];
    rows = source.Snapshot()->EstimateRows();
  });
  return tables;
}

std::set<std::string> PartsReadBy(const Flow& flow) {
  std::set<std::string> parts;
  ForEachTable(flow, [&](const kernel::Source& source) {
    if (const auto* table = dynamic_cast<const connectors::DeltaSource*>(&source))
      parts.insert(dataflow::Digest(table->spec().log->Latest()->metadata.id));
    const auto* files = dynamic_cast<const connectors::FileSetSource*>(&source);
    if (!files) return;
    for (const connectors::ListedFile& file : files->set->List())
      parts.insert(VersionOf(files->set->engine().files(), file.info));
  });
  return parts;
}

}  // namespace headrace::pipeline
