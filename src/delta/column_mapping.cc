#include "delta/column_mapping.h"

#include <algorithm>

#include "base/error.h"
#include "base/json_text.h"
#include "base/uuid.h"
#include "delta/properties.h"
#include "kernel/parquet_writer.h"
#include "types/user_defined.h"

namespace headrace::delta {
namespace {

constexpr const char* kId = "delta.columnMapping.id";
constexpr const char* kPhysicalName = "delta.columnMapping.physicalName";
constexpr const char* kLastId = "delta.columnMapping.maxColumnId";

template <class Change>
void ChangeFields(Field& field, Change change) {
  if (!field.type.IsNested()) return;
  Schema fields = field.type.fields();
  change(fields);
  field.type = field.type.WithFields(std::move(fields));
}

void Rename(Schema& wanted, const Schema& stored, Mapping mapping) {
  for (Field& field : wanted) {
    const auto at = FindField(stored, field.name);
    if (!at) {
      throw Error("DELTA_SCHEMA_CHANGED", "`{}` has left the table since the query was planned",
                  field.name)
          .Hint("run again");
    }
    const Field& match = stored[*at];
    ChangeFields(field, [&](Schema& fields) { Rename(fields, match.type.fields(), mapping); });
    field.name = PhysicalName(match, mapping);
    field.metadata = match.metadata;
    if (mapping != Mapping::kNone && match.metadata.contains(kId)) {
      field.metadata[kernel::kParquetFieldId] = match.metadata.at(kId);
    }
  }
}

struct Assigner {
  void Assign(Schema& fields, const Schema& previous, bool named) {
    for (Field& field : fields) {
      const auto at = FindField(previous, field.name);
      if (named && !field.metadata.contains(kId)) Name(field, at ? &previous[*at] : nullptr);
      if (field.metadata.contains(kUserDefinedTypeKey)) continue;
      ChangeFields(field, [&](Schema& inner) {
        Assign(inner, at ? previous[*at].type.fields() : Schema(), field.type.Is(TypeId::kStruct));
      });
    }
  }

  void Name(Field& field, const Field* previous) {
    if (previous && previous->metadata.contains(kId)) {
      for (const char* key : {kId, kPhysicalName}) field.metadata[key] = previous->metadata.at(key);
      return;
    }
    field.metadata[kId] = std::to_string(++last_id);
    // Files that were written before the mapping began have the column under its own name.
    field.metadata[kPhysicalName] = JsonString(previous ? previous->name : "col-" + NewUuid());
  }

  int64_t last_id;
};

}  // namespace

Mapping MappingOf(const Metadata& metadata) {
  const std::string mode = Lower(metadata.properties.Text(kMappingMode, "none"));
  if (mode == "none") return Mapping::kNone;
  if (mode == "name") return Mapping::kName;
  if (mode == "id") return Mapping::kId;
  throw Error("INVALID_OPTION_VALUE", "`{}` is '{}', not none, name or id", kMappingMode, mode);
}

std::string PhysicalName(const Field& field, Mapping mapping) {
  const auto found = field.metadata.find(kPhysicalName);
  const bool mapped = mapping != Mapping::kNone && found != field.metadata.end();
  return mapped ? ParseJsonString(found->second) : field.name;
}

Schema PhysicalSchema(const Metadata& metadata) {
  Schema schema = metadata.schema;
  Rename(schema, metadata.schema, MappingOf(metadata));
  return schema;
}

Field PhysicalField(const Field& wanted, const Metadata& metadata) {
  Schema schema = {wanted};
  Rename(schema, metadata.schema, MappingOf(metadata));
  return schema[0];
}

Schema MatchByIds(Schema physical, const Schema& file) {
  const auto id_of = [](const Field& field) {
    const auto found = field.metadata.find(kernel::kParquetFieldId);
    return found == field.metadata.end() ? std::string() : found->second;
  };
  for (Field& field : physical) {
    const std::string id = id_of(field);
    const auto match = std::ranges::find_if(file, [&](const Field& other) {
      return id.empty() ? other.name == field.name : id_of(other) == id;
    });
    field.name = match == file.end() ? "missing-" + NewUuid() : match->name;
    if (match == file.end()) continue;
    ChangeFields(field, [&](Schema& fields) { fields = MatchByIds(fields, match->type.fields()); });
  }
  return physical;
}

void AssignMapping(Metadata& metadata, const Metadata* previous) {
  const Mapping mapping = MappingOf(metadata), before = previous ? MappingOf(*previous) : mapping;
  if (before != mapping && (before != Mapping::kNone || mapping != Mapping::kName)) {
    throw Error("DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
                "`{}` can change only from none to name", kMappingMode);
  }
  if (mapping == Mapping::kNone) return;
  Assigner assigner{previous ? previous->properties.Int(kLastId, 0) : 0};
  assigner.Assign(metadata.schema, previous ? previous->schema : Schema(), true);
  metadata.properties.Set(kLastId, std::to_string(assigner.last_id));
}

Schema WithoutMapping(Schema schema) {
  for (Field& field : schema) {
    std::erase_if(field.metadata, [](const auto& entry) {
      return entry.first.starts_with("delta.columnMapping.");
    });
    ChangeFields(field, [](Schema& fields) { fields = WithoutMapping(fields); });
  }
  return schema;
}

}  // namespace headrace::delta
