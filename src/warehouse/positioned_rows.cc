#include "warehouse/positioned_rows.h"

#include <algorithm>

#include "delta/identities.h"
#include "delta/scan.h"

namespace headrace::warehouse {
namespace {

using kernel::ExprPtr;

size_t FieldAt(const Schema& fields, const std::string& name) {
  if (const auto at = FindField(fields, name)) return *at;
  throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION", "there is no column or field `{}` to set", name)
      .Hint(DidYouMean(name, FieldNames(fields)));
}

}  // namespace

plan::ResolvedQuery FirstColumns(const kernel::RelPtr& rel, Schema schema) {
  const std::vector columns(rel->output.begin(), rel->output.begin() + std::ssize(schema));
  return {MakeRel(kernel::Project{RefsOf(columns)}, {rel}, columns), std::move(schema)};
}

PositionedRows::PositionedRows(const kernel::Engine& engine, const delta::SnapshotPtr& table,
                               const TimeZone& zone) {
  Schema schema = table->metadata.schema;
  kernel::TablePtr rows = delta::ScanTable(engine, table, schema, zone);
  std::ranges::copy(delta::PositionColumns(), std::back_inserter(schema));
  scan = MakeScan(kernel::FixedSource(std::move(schema), std::move(rows), table->root));
  columns = FirstColumns(scan, table->metadata.schema);
}

std::vector<ExprPtr> PositionedRows::Positions() const {
  return RefsOf(std::span(scan->output).subspan(columns.schema.size()));
}

NewRow::NewRow(const plan::ResolvedQuery& old_row, sql::Name qualifier, Settings settings,
               Matching fields)
    : schema_(old_row.schema),
      values_(RefsOf(old_row.rel->output)),
      qualifier_(std::move(qualifier)),
      settings_(std::move(settings)),
      fields_(fields) {}

ExprPtr NewRow::WithField(const ExprPtr& old_value, const Field& field,
                          std::span<const std::string> path, const ExprPtr& value) const {
  if (path.empty()) return Assign(value, field, fields_, settings_);
  const Schema fields = field.type.Is(TypeId::kStruct) ? field.type.fields() : Schema();
  const size_t at = FieldAt(fields, path[0]);
  std::vector<ExprPtr> parts;
  for (size_t i = 0; i < fields.size(); ++i) parts.push_back(MakeGetField(old_value, i));
  parts[at] = WithField(parts[at], fields[at], path.subspan(1), value);
  return MakeExpr(kernel::Op::kMakeStruct, AsNullable(field.type), false, std::move(parts));
}

void NewRow::Set(sql::Name name, const ExprPtr& value, const Place& place) {
  for (size_t count = std::min(qualifier_.size(), name.size() - 1); count > 0; --count) {
    if (std::ranges::equal(std::span(name).first(count), std::span(qualifier_).last(count),
                           EqualsIgnoreCase)) {
      name.erase(name.begin(), name.begin() + static_cast<std::ptrdiff_t>(count));
      break;
    }
  }
  try {
    const std::string path = Lower(sql::FormatName(name)) + ".";
    for (const std::string& other : assigned_) {
      if (!other.starts_with(path) && !path.starts_with(other)) continue;
      throw Error("DELTA_CONFLICT_SET_COLUMN", "{} is set twice", sql::FormatName(name));
    }
    assigned_.insert(path);
    const size_t at = FieldAt(schema_, name[0]);
    if (delta::Identity::Of(schema_[at])) {
      throw Error("DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED",
                  "`{}` is an identity, and cannot be set", schema_[at].name);
    }
    values_[at] = WithField(values_[at], schema_[at], std::span(name).subspan(1), value);
  } catch (Error& error) {
    throw error.At(place);
  }
}

std::pair<Schema, std::vector<ExprPtr>> NewRow::Columns() const {
  std::pair<Schema, std::vector<ExprPtr>> columns;
  for (size_t i = 0; i < schema_.size(); ++i) {
    const bool is_set = assigned_.contains(Lower(QuoteName(schema_[i].name)) + ".");
    if (!is_set && schema_[i].metadata.contains("delta.generationExpression")) continue;
    columns.first.push_back(schema_[i]);
    columns.second.push_back(values_[i]);
  }
  return columns;
}

}  // namespace headrace::warehouse
