#include "functions/cast.h"

#include <algorithm>
#include <atomic>

#include "base/log.h"
#include "functions/binding/call.h"
#include "functions/casts/cell.h"
#include "functions/casts/rules.h"
#include "functions/casts/special_times.h"
#include "functions/code_points.h"
#include "functions/implicit_casts.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/utf8.h"

namespace headrace::functions {
namespace {

Error Refusal(const DataType& from, const DataType& to, CastMode mode) {
  if (mode == CastMode::kStoreAssignment) {
    return Error("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", "cannot safely store {} as {}",
                 from.ToSql(), to.ToSql());
  }
  const bool legacy = CanCast(from, to, mode, {.ansi = false});
  return Error(legacy ? "DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION"
                      : "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
               "cannot cast {} to {}{}", from.ToSql(), to.ToSql(), legacy ? " in ANSI mode" : "");
}

/// Whether only nested names differ, or what may be NULL, and no NULL has to be ruled out.
bool OnlyRenames(const DataType& from, const DataType& to) {
  return SameShape(from, to) &&
         std::ranges::equal(from.fields(), to.fields(), [](const Field& a, const Field& b) {
           return (b.nullable || !a.nullable) && OnlyRenames(a.type, b.type);
         });
}

/// Uses `usual`, a shortcut for one pair of types, on each row for which it gives a value.
template <class Shortcut>
kernel::ScalarBody CastRows(const CastRules& rules, Shortcut usual) {
  return [rules, usual](std::span<const kernel::ColumnView> args, size_t rows,
                        kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      const Cell value{&args[0], row};
      if (const auto cast = value.null() ? std::nullopt : usual(value)) {
        Slot{&out, row}.Set(*cast);
      } else {
        CastCell(value, {&out, row}, rules);
      }
    }
  };
}

kernel::ScalarBody CastBody(const DataType& from, const DataType& to, const CastRules& rules) {
  using enum TypeId;
  using Whole = std::optional<int64_t>;
  if (from.Is(kString) && to.Is(kTimestamp)) {
    return CastRows(rules,
                    [zone = rules.zone](Cell value) { return ParseTimestamp(value.text(), zone); });
  }
  if (from.Is(kTimestamp) && to.Is(kDate)) {
    return CastRows(rules, [zone = rules.zone](Cell value) -> Whole {
      return FloorDiv(zone.ToLocal(value.whole()), kMicrosPerDay);
    });
  }
  if (from.IsFloating() && to.Is(kDecimal)) {
    return CastRows(rules, [to](Cell value) {
      return DoubleToDecimal(value.real(), to.precision(), to.scale());
    });
  }
  if (from.Is(kBinary) && to.Is(kString)) {
    return CastRows(rules, [](Cell value) -> std::optional<Text> {
      static std::atomic_flag warned;
      if (IsUtf8(value.text())) return value.text();
      if (!warned.test_and_set())
        Warn("a cast to STRING met bytes that are not UTF-8; `decode` reads other character sets");
      return std::nullopt;
    });
  }
  return CastRows(rules, [](Cell) { return Whole(); });
}

}  // namespace

ExprPtr Cast(ExprPtr value, const DataType& to, CastMode mode, const Settings& settings) {
  const DataType& from = value->type;
  if (from == to) return value;
  if (!CanCast(from, to, mode, settings)) throw Refusal(from, to, mode);
  const auto* literal = value->As<kernel::Literal>();
  if (literal && literal->value.is_null()) return NullOf(to);
  if (literal && from.Is(TypeId::kString) && IsDatetime(to)) {
    if (ExprPtr time = SpecialTime(literal->value.text(), to, settings)) return time;
  }
  if (from.Is(TypeId::kVoid) || OnlyRenames(from, to) || HoldsExactly(from, to))
    return Convert(value, to);

  const bool stores = mode == CastMode::kStoreAssignment;
  const bool tries = mode == CastMode::kTry;
  const CastRules rules{.checked = settings.ansi || stores || tries,
                        .throws = stores || (settings.ansi && !tries),
                        .stores = stores,
                        .zone = settings.zone};
  const char* style = stores ? "store" : tries ? "try" : settings.ansi ? "ansi" : "legacy";
  kernel::CallKey key{"cast", {style, settings.zone.name(), from.ToString()}};
  const bool nullable = value->nullable || tries || CastAddsNulls(from, to);
  return kernel::MakeCall(std::move(key), CastBody(from, to, rules), tries ? AsNullable(to) : to,
                          nullable, {value});
}

}  // namespace headrace::functions
