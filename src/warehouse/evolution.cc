#include "warehouse/evolution.h"

#include "base/error.h"
#include "base/json_text.h"
#include "delta/column_mapping.h"
#include "delta/properties.h"
#include "types/merge.h"
#include "types/schema_change.h"
#include "types/schema_json.h"

namespace headrace::warehouse {
namespace {

using Path = std::span<const std::string>;
using Widenings = std::vector<std::pair<delta::ColumnPath, DataType>>;

/// The note goes on the nearest field of a struct.
/// `owner` is that field if `fields` belong to an array or a map, and `inside` the way from it.
void WidenWithin(Schema& fields, Path path, const DataType& to, Field* owner, std::string inside) {
  Field& field = fields[PositionIn(fields, path[0])];
  if (owner) inside += (inside.empty() ? "" : ".") + field.name;
  Field& noted = owner ? *owner : field;
  if (path.size() > 1) {
    Schema inner = field.type.fields();
    const bool is_struct = field.type.Is(TypeId::kStruct);
    WidenWithin(inner, path.subspan(1), to, is_struct ? nullptr : &noted, is_struct ? "" : inside);
    field.type = field.type.WithFields(std::move(inner));
    return;
  }
  const DataType from = field.type;
  if (from.ToString() == to.ToString()) return;
  if (!Widens(from, to)) {
    throw Error("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
                "`{}` cannot change from {} to {} in place", field.name, from.ToSql(), to.ToSql())
        .Hint("rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT");
  }
  field.type = to;
  if (from.Is(TypeId::kVoid)) return;
  std::string& notes = noted.metadata["delta.typeChanges"];
  notes = fmt::format(R"({}{{"fromType":{},"toType":{}{}}}])",
                      notes.size() > 2 ? notes.substr(0, notes.size() - 1) + "," : "[",
                      TypeToJson(from), TypeToJson(to),
                      inside.empty() ? "" : R"(,"fieldPath":)" + JsonString(inside));
}

void Grow(Schema& fields, const Schema& incoming, delta::ColumnPath path, Widenings& wider) {
  path.emplace_back();
  for (const Field& field : incoming) {
    const auto at = FindField(fields, field.name);
    if (!at) {
      fields.push_back({field.name, AsNullable(field.type), true, field.metadata});
      continue;
    }
    path.back() = field.name;
    DataType& type = fields[*at].type;
    if (type.Is(TypeId::kVoid)) {
      type = AsNullable(field.type);
    } else if (type.IsNested() && type.id() == field.type.id()) {
      Schema inner = type.fields();
      Grow(inner, field.type.fields(), path, wider);
      type = type.WithFields(std::move(inner));
    } else if (Widens(type, field.type)) {
      wider.emplace_back(path, field.type);
    }
  }
}

}  // namespace

bool MergesSchema(const Options& options, const Options& configuration) {
  return options.Bool("mergeSchema",
                      configuration.Bool("spark.databricks.delta.schema.autoMerge.enabled", false));
}

size_t PositionIn(const Schema& fields, const std::string& name) {
  if (const auto at = FindField(fields, name)) return *at;
  throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION", "there is no column or field `{}`", name)
      .Hint(DidYouMean(name, FieldNames(fields)));
}

void Widen(Schema& fields, Path path, const DataType& to) {
  WidenWithin(fields, path, to, nullptr, "");
}

void Evolve(delta::Definition& table, const Schema& incoming) {
  Widenings wider;
  Grow(table.schema, incoming, {}, wider);
  if (!table.properties.Bool(delta::kTypeWidening, false)) return;
  for (const auto& [path, type] : wider) Widen(table.schema, path, type);
}

void CheckTakes(const Schema& table, const Schema& incoming) {
  using Kind = SchemaChange::Kind;
  for (const auto& [kind, path, stored, given] :
       CompareSchemas(delta::WithoutMapping(table), incoming)) {
    if (kind == Kind::kAdded) {
      throw Error("DELTA_METADATA_MISMATCH", "the table has no column `{}`", path)
          .Hint("set the option mergeSchema to true");
    }
    if (kind == Kind::kDropped || Widens(given.type, stored.type)) continue;
    throw Error("DELTA_FAILED_TO_MERGE_FIELDS", "`{}` is stored as {} and cannot take {}", path,
                stored.type.ToSql(), given.type.ToSql())
        .Hint(kind == Kind::kWidened
                  ? fmt::format("it widens if the table has {} = true and the write merges schemas",
                                delta::kTypeWidening)
                  : "cast the column, or overwrite the table with the option overwriteSchema");
  }
}

}  // namespace headrace::warehouse
