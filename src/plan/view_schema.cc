#include "plan/view_schema.h"

#include <algorithm>

#include "base/error.h"
#include "functions/cast.h"
#include "functions/implicit_casts.h"

namespace headrace::plan {
namespace {

using enum TypeId;

/// Spark's rule for the casts that it takes to lose nothing.
bool UpCasts(const DataType& from, const DataType& to) {
  if (from.Is(kVoid) || SameShape(from, to)) return true;
  if (from.IsNested()) {
    return from.id() == to.id() &&
           std::ranges::equal(from.fields(), to.fields(), UpCasts, &Field::type, &Field::type);
  }
  if (from.Is(kDecimal) || to.Is(kDecimal)) {
    if (!from.IsNumeric() || !to.IsNumeric() || from.IsFloating() || to.IsFloating())
      return to.Is(kString);
    const DataType a = functions::DecimalFor(from), b = functions::DecimalFor(to);
    const int room = b.precision() - b.scale() - (a.precision() - a.scale());
    return b.scale() >= a.scale() && room >= (to.IsIntegral() ? 1 : 0);
  }
  if (from.IsNumeric() && to.IsNumeric()) return from.id() < to.id();
  if (functions::IsDatetime(from) && functions::IsDatetime(to)) return !to.Is(kDate);
  return to.Is(kString) || (from.Is(kTimestamp) && to.Is(kLong)) ||
         (from.Is(kLong) && to.Is(kTimestamp));
}

}  // namespace

void KeepBoundColumns(Relation& relation, const View& view, const std::string& name,
                      Settings settings) {
  settings.ansi = true;
  // Columns of one name keep their order.
  std::multimap<std::string, Attribute, LessIgnoreCase> queried;
  for (const Attribute& column : relation.columns) queried.emplace(column.name, column);
  relation.columns.clear();
  std::vector<kernel::ExprPtr> values;
  for (const Field& bound : view.bound_columns) {
    if (!queried.contains(bound.name)) {
      throw Error("INCOMPATIBLE_VIEW_SCHEMA_CHANGE",
                  "the query of the view {} no longer gives `{}`", name, bound.name)
          .Hint("make the view again, with CREATE OR REPLACE VIEW");
    }
    const Attribute column = queried.extract(queried.lower_bound(bound.name)).mapped();
    const DataType& type = column.column.type;
    if (view.schema_mode == "BINDING" && !UpCasts(type, bound.type)) {
      throw Error("CANNOT_UP_CAST_DATATYPE",
                  "`{}` is {} in the view {}, and its query now gives {}", bound.name,
                  bound.type.ToSql(), name, type.ToSql())
          .Hint("make the view again, or ALTER VIEW ... WITH SCHEMA TYPE EVOLUTION");
    }
    const bool as_it_is = view.schema_mode == "TYPE EVOLUTION" ||
                          AsNullable(type).ToString() == AsNullable(bound.type).ToString();
    values.push_back(as_it_is ? column.column.Ref()
                              : functions::Cast(column.column.Ref(), AsNullable(bound.type),
                                                functions::CastMode::kExplicit, settings));
    relation.columns.push_back({bound.name, {}, nullptr, column.metadata});
  }
  relation.draft = Extend(relation.draft, std::move(values));
  for (size_t i = 0; Attribute& column : relation.columns)
    column.column = relation.draft->added[i++];
}

}  // namespace headrace::plan
