#include "warehouse/quarantine_log.h"

#include "base/error.h"
#include "base/uuid.h"
#include "delta/compaction.h"
#include "delta/definition.h"
#include "delta/vacuum.h"
#include "types/merge.h"
#include "warehouse/generation.h"
#include "warehouse/table_definition.h"

namespace headrace::warehouse {
namespace {

constexpr const char* kFormatProperty = "headrace.format";
/// How long a query may go on reading files that have left.
constexpr int64_t kReaderMillisMax = 3'600'000;

std::string AppPrefix(const delta::Snapshot& target) {
  return fmt::format("headrace/quarantine/{}/", GenerationOf(target));
}

DataType WiderOf(const Field& held, const Field& given) {
  if (held.type.Is(TypeId::kVoid)) return given.type;
  if (given.type.Is(TypeId::kVoid)) return held.type;
  for (const auto& [wide, narrow] : {std::pair{held, given}, std::pair{given, held}}) {
    try {
      return MergeSchemas({wide}, {narrow})[0].type;
    } catch (const Error&) {  // It may be the other that is wider.
    }
  }
  throw Error("QUARANTINE_TYPE_CHANGED", "the quarantine holds `{}` as {}, and cannot take {}",
              held.name, held.type.ToSql(), given.type.ToSql());
}

/// Those of `files` that `others` lacks.
delta::Files Without(delta::Files files, const delta::Files& others) {
  std::set<std::string_view> uris;
  for (const delta::FilePtr& file : others) uris.insert(file->uri);
  std::erase_if(files, [&](const delta::FilePtr& file) { return uris.contains(file->uri); });
  return files;
}

}  // namespace

Schema QuarantineColumns(const Schema& held, const Schema& given) {
  Schema columns = held;
  for (const Field& field : StorableSchema(given)) {
    const std::optional<size_t> at = FindField(columns, field.name);
    if (at) columns[*at].type = WiderOf(columns[*at], field);
    if (!at) columns.push_back({field.name, field.type});
  }
  std::erase_if(columns, [](const Field& field) { return field.name == kBrokenRules; });
  columns.push_back({kBrokenRules, DataType::Array(TypeId::kString)});
  return columns;
}

QuarantineLog::QuarantineLog(const kernel::Engine& engine, const delta::Snapshot& target,
                             const std::string& flow)
    : app_id_(AppPrefix(target) + flow),
      // No flow's folder starts with a dot.
      log_(engine, fmt::format("{}/_headrace/{}/.quarantine/{}", target.root, GenerationOf(target),
                               storage::PathSegment(flow))) {
  const std::optional<int64_t> version = target.VersionOf(app_id_);
  if (!version) return;
  held_ = log_.Find();
  if (!held_ || held_->metadata.properties.Text(kFormatProperty, "") != "1") {
    throw Error("CHECKPOINT_UNREADABLE", "{} is missing, or from a later version of Headrace",
                log_.root())
        .Hint("restore the folder, or give the table a full refresh");
  }
  if (held_->version != *version) held_ = log_.At(*version);
}

std::vector<std::string> QuarantineLog::FlowsOf(const delta::Snapshot& target) {
  const std::string prefix = AppPrefix(target);
  std::vector<std::string> flows;
  for (const auto& [id, version] : target.apps) {
    if (id.starts_with(prefix)) flows.push_back(id.substr(prefix.size()));
  }
  return flows;
}

delta::Snapshot QuarantineLog::Draft(const Schema& given, bool keeps_rows) const {
  delta::Snapshot draft{log_.root(), 0};
  if (held_ && keeps_rows) draft.files = held_->files;
  draft.metadata = {
      .id = "draft",
      .schema = QuarantineColumns(draft.files.empty() ? Schema() : held_->metadata.schema, given),
      .properties = {{kFormatProperty, "1"}}};
  return draft;
}

void QuarantineLog::Save(delta::Snapshot next, delta::Transaction& target) {
  if (held_ && next.files == held_->files && next.metadata.schema == held_->metadata.schema) return;
  if (const auto compaction =
          delta::Compact(log_.engine(), std::make_shared<const delta::Snapshot>(next),
                         delta::CompactionPolicy::Routine(next.metadata))) {
    next = delta::Redefined(&next, next.root, compaction->actions);
  }

  // Whatever a failed attempt did to the log, this version holds just the files of `next`.
  delta::Transaction change{.base = log_.Find(), .operation = "WRITE", .reads_rows = true};
  const delta::Files before = change.base ? change.base->files : delta::Files();
  change.actions.adds = Without(next.files, before);
  change.actions.removes = Without(before, next.files);
  next.metadata.id = change.base ? change.base->metadata.id : NewUuid();
  if (!change.base) change.actions.protocol = next.protocol;
  if (!change.base || change.base->metadata.schema != next.metadata.schema)
    change.actions.metadata = next.metadata;
  has_removed_ = !change.actions.removes.empty();
  held_ = delta::Commit(log_, std::move(change));
  target.actions.apps[app_id_] = {held_->version};
}

void QuarantineLog::CollectGarbage() {
  if (!std::exchange(has_removed_, false)) return;
  for (const std::string& path : delta::UnneededFiles(log_, kReaderMillisMax))
    log_.engine().files().Remove(path);
}

}  // namespace headrace::warehouse
