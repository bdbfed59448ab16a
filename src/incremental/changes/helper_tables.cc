#include "incremental/changes/helper_tables.h"

#include <algorithm>

#include "base/error.h"
#include "delta/action_json.h"
#include "delta/compaction.h"
#include "delta/definition.h"
#include "delta/deletion_vectors.h"
#include "delta/new_files.h"
#include "delta/properties.h"
#include "delta/row_changes.h"
#include "delta/scan.h"

namespace headrace::incremental {
namespace {

// This line, and then for each table an empty line and its actions, as in a Delta log.
constexpr std::string_view kHeading = "headrace helper tables 2\n";
// Format 1 differs only in what it lacks.
constexpr std::string_view kFirstHeading = "headrace helper tables 1\n";

}  // namespace

bool IsStorable(const DataType& type) {
  if (type.Is(TypeId::kCalendarInterval) || (type.Is(TypeId::kStruct) && type.fields().empty()))
    return false;
  return std::ranges::all_of(type.fields(), [](const Field& field) {
    return !field.type.Is(TypeId::kVoid) && IsStorable(field.type);
  });
}

HelperTables::HelperTables(const kernel::Engine& engine, const delta::Snapshot& target,
                           int64_t generation, bool load)
    : engine_(engine),
      // No flow's folder starts with a dot.
      folder_(fmt::format("{}/_headrace/{}/.helpers", target.root, generation)),
      app_id_(fmt::format("headrace/helpers/{}", generation)),
      number_(target.VersionOf(app_id_).value_or(-1)) {
  if (number_ < 0 || !load) return;
  const std::string path = ListPath(number_);
  const std::string text = engine.files().Stat(path) ? engine.files().ReadAll(path) : "";
  if (!text.starts_with(kHeading) && !text.starts_with(kFirstHeading)) {
    throw Error("CHECKPOINT_UNREADABLE",
                "{} is missing, damaged, or from a later version of Headrace", path)
        .Hint("restore the file, or give the table a full refresh");
  }
  for (size_t start = kHeading.size(), end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find("\n\n", start), text.size());
    const delta::Actions actions =
        delta::ParseActions(std::string_view(text).substr(start, end - start), path);
    auto table = std::make_shared<delta::Snapshot>(delta::Redefined(nullptr, folder_, actions));
    table->version = 0;
    tables_[table->metadata.id] = table;
  }
}

std::string HelperTables::ListPath(int64_t number) const {
  return fmt::format("{}/{:020}.list", folder_, number);
}

delta::SnapshotPtr HelperTables::Find(const std::string& name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

delta::SnapshotPtr HelperTables::Scratch(const Schema& schema) const {
  const delta::Protocol protocol{3, 7, {"deletionVectors"}, {"deletionVectors"}};
  const delta::Metadata metadata{
      .id = "scratch", .schema = schema, .properties = {{delta::kDeletionVectors, "true"}}};
  return std::make_shared<const delta::Snapshot>(delta::Snapshot{folder_, 0, protocol, metadata});
}

delta::SnapshotPtr HelperTables::Open(const std::string& name, const Schema& schema,
                                      const std::string& description, const Options& properties) {
  auto table = std::make_shared<delta::Snapshot>(*Scratch(schema));
  table->metadata.id = name;
  table->metadata.description = description;
  table->metadata.properties.SetAll(properties);
  if (const delta::SnapshotPtr stored = Find(name)) table->files = stored->files;
  return tables_[name] = table;
}

delta::SnapshotPtr HelperTables::Apply(const std::string& name, const delta::Actions& actions) {
  delta::SnapshotPtr& table = tables_.at(name);
  return table = std::make_shared<const delta::Snapshot>(
             delta::Redefined(table.get(), folder_, actions));
}

void HelperTables::Change(const std::string& name, const RowsByFile& removed,
                          std::vector<kernel::Batch> added, const std::stop_token& stop) {
  delta::RowChanges changes(engine_, tables_.at(name));
  for (const auto& [file, rows] : removed) changes.Remove(file, rows.Numbers());
  const auto sink = changes.Additions()(0);
  for (kernel::Batch& batch : added) sink->Push(batch);
  sink->Finish();
  Apply(name, changes.Finish("", stop).actions);
}

bool HelperTables::HasDeletedRows() const {
  return std::ranges::any_of(tables_, [](const auto& table) {
    return std::ranges::any_of(table.second->files,
                               [](const auto& file) { return !!file->deleted; });
  });
}

void HelperTables::Purge(const std::stop_token& stop) {
  for (const auto& [name, table] : tables_) {
    if (const auto rewrite = delta::Compact(engine_, table, {}, stop))
      Apply(name, rewrite->actions);
  }
}

void HelperTables::CommitAlone(delta::Log& log, const delta::SnapshotPtr& target,
                               const std::stop_token& stop) {
  delta::Transaction transaction{target, "UPDATE STATE", {}, /*reads_rows=*/true};
  Save(transaction, stop, /*compacts=*/false);
  delta::Commit(log, std::move(transaction));
  CollectGarbage();
}

Value HelperTables::ValueOf(const std::string& name) const {
  const delta::SnapshotPtr table = Find(name);
  if (!table) return {};
  std::vector<Value::Items> rows;
  CopyRows(engine_, *delta::ScanTable(engine_, table, table->metadata.schema), {0},
           kernel::CallbackSinks([&](const kernel::Batch& batch) { AppendRows(batch, rows); }));
  return rows.at(0)[0];
}

void HelperTables::SetValue(const std::string& name, const Field& field, const Value& value) {
  delta::Transaction replacement{Open(name, {field})};
  delta::NewFiles files(engine_, *replacement.base);
  const Value::Items row(1, value);
  CopyRows(engine_, *MemoryTable(kernel::BatchesOf({field.type}, {&row, 1})), {0}, files.Sinks());
  replacement.RemoveAll();
  replacement.actions.adds = files.Take();
  Apply(name, replacement.actions);
}

void HelperTables::Save(delta::Transaction& transaction, const std::stop_token& stop,
                        bool compacts) {
  if (tables_.empty() && number_ < 0) return;
  std::string text(kHeading);
  for (auto& [name, table] : tables_) {
    const auto compaction =
        compacts ? delta::Compact(engine_, table, delta::CompactionPolicy::Routine(table->metadata),
                                  stop)
                 : std::nullopt;
    if (compaction) Apply(name, compaction->actions);
    text += "\n" +
            delta::FormatActions(
                {.protocol = table->protocol, .metadata = table->metadata, .adds = table->files});
  }
  do {
    ++number_;
  } while (!engine_.files().PutIfAbsent(ListPath(number_), text));
  transaction.actions.apps[app_id_] = {number_};
}

void HelperTables::CollectGarbage() const {
  std::set<std::string> needed = {ListPath(number_)};
  for (const auto& [name, table] : tables_) {
    for (const delta::FilePtr& file : table->files) {
      needed.insert(file->Path(folder_));
      if (file->deleted) needed.insert(delta::DeletionVectorPath(folder_, *file->deleted));
    }
  }
  RemoveOthers(engine_.files(), folder_, needed);
}

bool RemoveOthers(storage::FileSystem& files, const std::string& folder,
                  const std::set<std::string>& needed) {
  bool is_empty = true;
  for (const storage::FileInfo& file : files.List(folder)) {
    const bool goes =
        file.is_directory ? RemoveOthers(files, file.path, needed) : !needed.contains(file.path);
    if (goes) files.Remove(file.path);
    is_empty &= goes;
  }
  return is_empty;
}

}  // namespace headrace::incremental
