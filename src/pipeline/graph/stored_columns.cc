#include "pipeline/graph/stored_columns.h"

#include <algorithm>

#include "delta/column_mapping.h"
#include "delta/properties.h"
#include "types/merge.h"
#include "types/schema_change.h"
#include "warehouse/evolution.h"

namespace headrace::pipeline {
namespace {

using warehouse::Evolve;

/// Names as SQL quotes them, each followed by a semicolon.
constexpr const char* kInactive = "pipelines.inactiveColumns";

bool IsInactive(const delta::Metadata& table, const std::string& column) {
  return (";" + table.properties.Text(kInactive, "")).find(";" + QuoteName(column) + ";") !=
         std::string::npos;
}

bool IsUnwritten(const Dataset& table) {
  return table.stored->files.empty() && std::ranges::none_of(table.flows, [&](const Flow* flow) {
           return table.stored->VersionOf(flow->AppId()).has_value();
         });
}

void AllowWidening(Dataset& table) {
  Options& properties = table.plan.wanted.properties;
  const bool allows =
      table.definition.scope.configuration.Bool("pipelines.enableTypeWidening", false) ||
      (table.stored && table.stored->metadata.properties.Bool(delta::kTypeWidening, false));
  if (allows && !properties.Has(delta::kTypeWidening)) properties.Set(delta::kTypeWidening, "true");
}

void CheckTypes(const Dataset& table, const Schema& written) {
  using Kind = SchemaChange::Kind;
  for (const auto& [kind, path, stored, given] :
       CompareSchemas(table.plan.wanted.schema, written)) {
    if (kind == Kind::kDropped || Widens(given.type, stored.type)) continue;
    throw Error("DELTA_FAILED_TO_MERGE_FIELDS", "{}: `{}` is stored as {} and cannot take {}",
                table.label, path, stored.type.ToSql(), given.type.ToSql())
        .Hint((kind == Kind::kWidened ? "set pipelines.enableTypeWidening = true, or " : "") +
              FullRefreshHint(table));
  }
}

/// A column takes what the definition says of it, and keeps what the table has recorded.
void TakeMetadata(Field& field, const Field& written) {
  const auto before = delta::Identity::Of(field);
  auto type_changes = field.metadata.extract("delta.typeChanges");
  field.metadata = written.metadata;
  field.metadata.insert(std::move(type_changes));
  if (auto identity = delta::Identity::Of(field); identity && before) {
    identity->mark = before->mark;
    identity->WriteTo(field);
  }
}

}  // namespace

std::string FullRefreshHint(const Dataset& table) {
  return fmt::format("--full-refresh {} rebuilds the table from its sources", table.label);
}

Schema ActiveColumns(const delta::Metadata& table) {
  Schema columns = delta::WithoutMapping(table.schema);
  std::erase_if(columns, [&](const Field& field) { return IsInactive(table, field.name); });
  return columns;
}

void KeepStored(Dataset& table) {
  AllowWidening(table);
  if (!table.stored || table.refresh.is_full || IsUnwritten(table)) return;
  const delta::Metadata& stored = table.stored->metadata;
  delta::Definition& wanted = table.plan.wanted;
  if (!std::ranges::equal(stored.partition_columns, wanted.partition_columns, EqualsIgnoreCase)) {
    throw Error("CANNOT_UPDATE_PARTITION_COLUMNS", "{} is partitioned by ({}), not by ({})",
                table.label, JoinText(stored.partition_columns, ", "),
                JoinText(wanted.partition_columns, ", "))
        .Hint(FullRefreshHint(table));
  }
  const Schema written = std::exchange(wanted.schema, delta::WithoutMapping(stored.schema));
  for (const Field& field : wanted.properties.Has(kIngestedFrom) ? wanted.schema : Schema()) {
    if (!IsInactive(stored, field.name) || !FindField(written, field.name)) continue;
    throw Error("INACTIVE_COLUMN_RETURNED",
                "{} keeps the values of a dropped column `{}`, and its source has a new one",
                table.label, field.name)
        .Hint("drop the old one with ALTER TABLE, or " + FullRefreshHint(table));
  }
  Evolve(wanted, written);
  CheckTypes(table, written);
  std::string inactive;
  for (Field& field : wanted.schema) {
    const auto at = FindField(written, field.name);
    field.nullable |= !at || written[*at].nullable;
    if (at) TakeMetadata(field, written[*at]);
    if (!at) inactive += QuoteName(field.name) + ";";
  }
  if (!inactive.empty()) wanted.properties.Set(kInactive, inactive);
}

}  // namespace headrace::pipeline
