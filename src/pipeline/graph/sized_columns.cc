#include "pipeline/graph/sized_columns.h"

#include <algorithm>

#include "base/log.h"
#include "pipeline/graph/stored_columns.h"
#include "sql/parser.h"
#include "warehouse/row_checks.h"
#include "warehouse/string_lengths.h"

namespace headrace::pipeline {
namespace {

using warehouse::FitsSql;
using warehouse::HoldsForAllRows;

/// The n, if every flow gives the column as CHAR(n); else -1.
int64_t GivenCharLength(const Dataset& table, const std::string& column) {
  std::set<int64_t> lengths;
  for (const Flow* flow : table.flows) {
    const Schema given =
        flow->As<CdcFlow>() ? flow->As<CdcFlow>()->TargetColumns() : flow->query.schema;
    if (const auto at = FindField(given, column))
      lengths.insert(StringSizes::CharLength(given[*at].metadata));
  }
  return lengths.size() == 1 ? *lengths.begin() : -1;
}

bool HasDeclaredType(const Dataset& table, const std::string& column) {
  return std::ranges::any_of(table.definition.table.columns, [&](const auto& written) {
    return written.type && EqualsIgnoreCase(written.name, column);
  });
}

bool IsKey(const Dataset& table, const std::string& column) {
  return std::ranges::any_of(table.flows, [&](const Flow* flow) {
    return flow->As<CdcFlow>() && std::ranges::count(flow->As<CdcFlow>()->keys, Lower(column)) > 0;
  });
}

bool IsAppend(const Flow* flow) {
  return std::holds_alternative<sql::Append>(flow->definition.mode);
}

void KeepLengths(const Dataset& table, Field& field, const Field& stored,
                 plan::Environment& environment) {
  const DataType& type = stored.type;
  const StringSizes before = StringSizes::Of(stored), wanted = StringSizes::Of(field);
  // Fields that are new have no values yet.
  const StringSizes after = StringSizes::Parse(wanted.ToString(field.type), type);
  const std::string name = QuoteName(stored.name), text = after.ToString(type);
  if (!after.any() || text == before.ToString(type)) return;
  const auto holds = [&](const std::string& test) {
    return HoldsForAllRows(*sql::ParseExpression(test), table.log->engine(), table.stored,
                           environment);
  };
  if (after.pads()) {
    if (!type.IsNested() &&
        holds(fmt::format("coalesce(length({}) = {}, true)", name, after.length)))
      return;
    const bool is_declared = HasDeclaredType(table, field.name);
    if (IsKey(table, field.name) || (is_declared && before.pads())) {
      throw Error("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
                  "{}: `{}` cannot change to {} in place, as its stored values have other lengths",
                  table.label, field.name, text)
          .Hint(FullRefreshHint(table));
    }
    if (!is_declared) return StringSizes().WriteTo(field);
    Warn(fmt::format("{}: `{}` has values that were stored without padding, and is not padded; {}",
                     table.label, field.name, FullRefreshHint(table)));
    wanted.Unpadded().WriteTo(field);
    if (after.Unpadded().ToString(type) == before.ToString(type)) return;
  }
  if (holds(FitsSql(name, type, after))) return;
  throw Error("DELTA_EXCEED_CHAR_VARCHAR_LIMIT", "{}: `{}` has values that are too long for {}",
              table.label, field.name, text)
      .Hint("declare a type that holds them, or " + FullRefreshHint(table));
}

}  // namespace

void PlanCharColumns(Dataset& table) {
  const bool pads =
      table.kind == Dataset::Kind::kMaterializedView || std::ranges::all_of(table.flows, IsAppend);
  for (Field& field : table.plan.wanted.schema) {
    const int64_t given = GivenCharLength(table, field.name);
    if (given >= 0 && field.type.Is(TypeId::kString) && !HasDeclaredType(table, field.name))
      StringSizes{StringSizes::Kind::kChar, given}.WriteTo(field);
    // The other flows find their rows again by their values, which padding would change.
    if (!pads && (given < 0 || given != StringSizes::CharLength(field.metadata)))
      StringSizes::Of(field).Unpadded().WriteTo(field);
  }
}

void KeepStoredLengths(Dataset& table, plan::Environment& environment) {
  if (!table.stored || table.refresh.is_full || table.stored->files.empty()) return;
  const Schema& stored = table.stored->metadata.schema;
  for (Field& field : table.plan.wanted.schema) {
    if (const auto at = FindField(stored, field.name))
      KeepLengths(table, field, stored[*at], environment);
  }
}

}  // namespace headrace::pipeline
