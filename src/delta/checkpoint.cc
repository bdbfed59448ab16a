#include "delta/checkpoint.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "delta/action_json.h"
#include "delta/statistics.h"
#include "kernel/parquet_reader.h"
#include "kernel/parquet_writer.h"

namespace headrace::delta {
namespace {

using Json = nlohmann::json;

Schema CheckpointSchema() {
  const DataType text = TypeId::kString, whole = TypeId::kLong, small = TypeId::kInt;
  const DataType flag = TypeId::kBoolean;
  const DataType map = DataType::Map(text, text), list = DataType::Array(text);
  const auto file = [&](const Schema& own) {
    Schema fields = {{"path", text},
                     {"partitionValues", map},
                     {"size", whole},
                     {"dataChange", flag},
                     {"deletionVector", DataType::Struct({{"storageType", text},
                                                          {"pathOrInlineDv", text},
                                                          {"offset", small},
                                                          {"sizeInBytes", small},
                                                          {"cardinality", whole}})},
                     {"baseRowId", whole},
                     {"defaultRowCommitVersion", whole}};
    fields.insert(fields.end(), own.begin(), own.end());
    return DataType::Struct(fields);
  };
  return {{"txn", DataType::Struct({{"appId", text}, {"version", whole}, {"lastUpdated", whole}})},
          {"add", file({{"modificationTime", whole},
                        {"stats", text},
                        {"tags", map},
                        {"clusteringProvider", text}})},
          {"metaData",
           DataType::Struct({{"id", text},
                             {"name", text},
                             {"description", text},
                             {"format", DataType::Struct({{"provider", text}, {"options", map}})},
                             {"schemaString", text},
                             {"partitionColumns", list},
                             {"configuration", map},
                             {"createdTime", whole}})},
          {"protocol", DataType::Struct({{"minReaderVersion", small},
                                         {"minWriterVersion", small},
                                         {"readerFeatures", list},
                                         {"writerFeatures", list}})},
          {"domainMetadata",
           DataType::Struct({{"domain", text}, {"configuration", text}, {"removed", flag}})},
          {"remove", file({{"deletionTimestamp", whole}, {"extendedFileMetadata", flag}})}};
}

Json ToJson(const kernel::ColumnView& column, size_t row) {
  if (column.IsNull(row)) return nullptr;
  const DataType& type = column.type();
  if (type.Is(TypeId::kString)) return column.Get<std::string_view>(row);
  if (type.Is(TypeId::kBoolean)) return column.Get<bool>(row);
  if (!type.IsNested()) return column.GetValue(row).integer();
  Json json = type.Is(TypeId::kArray) ? Json::array() : Json::object();
  if (type.Is(TypeId::kStruct)) {
    for (size_t i = 0; i < type.fields().size(); ++i) {
      if (!column.child(i).IsNull(row)) json[type.fields()[i].name] = ToJson(column.child(i), row);
    }
    return json;
  }
  const auto [offset, length] = column.Get<kernel::ListEntry>(row);
  for (size_t i = offset; i < offset + length; ++i) {
    if (json.is_array()) {
      json.push_back(ToJson(column.child(0), i));
    } else {
      json[column.child(0).Get<std::string_view>(i)] = ToJson(column.child(1), i);
    }
  }
  return json;
}

Value ToValue(const Json& json, const DataType& type) {
  if (json.is_null()) return {};
  if (json.is_string()) return json.get<std::string>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<int64_t>();
  Value::Items items;
  if (type.Is(TypeId::kStruct)) {
    for (const Field& field : type.fields()) {
      const auto found = json.find(field.name);
      items.push_back(found == json.end() ? Value() : ToValue(*found, field.type));
    }
    return items;
  }
  for (const auto& [key, item] : json.items()) {
    items.push_back(json.is_array() ? ToValue(item, type.element())
                                    : Value::Items{key, ToValue(item, type.value())});
  }
  return items;
}

/// Reads `add`, with only its `stats_parsed`; null if the file has none.
std::unique_ptr<kernel::BatchReader> ParsedStatistics(const kernel::ParquetFile& file) {
  const auto add = FindField(file.schema(), "add");
  if (!add) return nullptr;
  const Schema& fields = file.schema()[*add].type.fields();
  const auto parsed = FindField(fields, "stats_parsed");
  if (!parsed) return nullptr;
  return file.Read({{"add", DataType::Struct({fields[*parsed]})}}, 0, file.row_groups().size());
}

Schema ColumnsOf(CheckpointPart part) {
  Schema schema = CheckpointSchema();
  std::erase_if(schema, [&](const Field& column) {
    if (part == CheckpointPart::kDefinition)
      return column.name != "metaData" && column.name != "protocol";
    return (column.name == "remove") != (part == CheckpointPart::kTombstones);
  });
  schema.push_back({"sidecar", DataType::Struct({{"path", TypeId::kString}})});
  return schema;
}

void ReadParquet(const kernel::Engine& engine, const std::string& path, CheckpointPart part,
                 Actions& actions) {
  const Schema schema = ColumnsOf(part);
  const kernel::ParquetFile file(engine, path);
  const auto reader = file.Read(schema, 0, file.row_groups().size());
  const auto parsed_reader = part == CheckpointPart::kSnapshot ? ParsedStatistics(file) : nullptr;
  while (const kernel::Batch* batch = reader->Next()) {
    std::optional<kernel::ColumnView> parsed;
    if (parsed_reader) parsed = parsed_reader->Next()->View(0).child(0);
    for (size_t column = 0; column < schema.size(); ++column) {
      const kernel::ColumnView view = batch->View(column);
      for (size_t row = 0; row < batch->rows(); ++row) {
        if (view.IsNull(row)) continue;
        Json action;
        action[schema[column].name] = ToJson(view, row);
        if (parsed && schema[column].name == "add" && !parsed->IsNull(row) &&
            !action["add"].contains("stats"))
          action["add"]["stats"] = StatisticsJson(*parsed, row);
        try {
          ReadAction(action, actions);
        } catch (const Json::exception& error) {
          throw Error(kDamagedLog, "{}: {}", path, error.what());
        }
      }
    }
  }
}

}  // namespace

Actions ReadCheckpoint(const kernel::Engine& engine, const std::string& log_folder,
                       const std::string& path, CheckpointPart part) {
  Actions actions;
  if (path.ends_with(".json")) {
    actions = ParseActions(engine.files().ReadAll(path), path);
  } else {
    ReadParquet(engine, path, part, actions);
  }
  // Sidecars hold only files.
  if (part == CheckpointPart::kDefinition) actions.sidecars.clear();
  const std::string folder = storage::JoinPath(log_folder, "_sidecars");
  for (const std::string& sidecar : std::exchange(actions.sidecars, {})) {
    ReadParquet(engine, storage::JoinPath(folder, PercentDecode(storage::BaseName(sidecar))), part,
                actions);
  }
  return actions;
}

std::string EncodeCheckpoint(const Actions& actions) {
  const Schema schema = CheckpointSchema();
  const DataType row_type = DataType::Struct(schema);
  std::string bytes;
  kernel::ParquetWriter writer(schema, "snappy", [&](std::string_view part) { bytes += part; });
  const auto append = [&](const Actions& some) {
    std::vector<Value::Items> rows;
    for (Json& action : ActionsToJson(some)) {
      if (Json& fields = action.front(); fields.contains("dataChange"))
        fields["dataChange"] = false;
      rows.push_back(ToValue(action, row_type).items());
    }
    for (const kernel::Batch& batch : kernel::BatchesOf(kernel::FieldTypes(schema), rows))
      writer.Append(batch);
  };
  append({.protocol = actions.protocol,
          .metadata = actions.metadata,
          .apps = actions.apps,
          .domains = actions.domains});
  // As JSON, a file takes many times its size in the checkpoint.
  constexpr size_t kFilesAtOnce = 1024;
  for (const auto member : {&Actions::removes, &Actions::adds}) {
    const Files& files = actions.*member;
    for (size_t first = 0; first < files.size(); first += kFilesAtOnce) {
      const auto piece =
          std::span(files).subspan(first, std::min(kFilesAtOnce, files.size() - first));
      Actions some;
      (some.*member).assign(piece.begin(), piece.end());
      append(some);
    }
  }
  writer.Finish();
  return bytes;
}

}  // namespace headrace::delta
