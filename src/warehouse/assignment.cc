#include "warehouse/assignment.h"

#include "base/error.h"
#include "functions/cast.h"

namespace headrace::warehouse {
namespace {

using kernel::ColumnView;
using kernel::ColumnWriter;

/// Rearranges the fields of a value into the order of another type, and changes no leaf.
struct Arrangement {
  Arrangement(const DataType& from, const DataType& to, const std::string& path) : type(from) {
    if (!from.IsNested() || from.id() != to.id()) return;
    for (const Field& field : from.fields()) {
      if (FindField(to.fields(), field.name)) continue;
      throw Error("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS",
                  "the table's `{}` has no field `{}`", path, field.name);
    }
    Schema fields = to.fields();
    for (Field& field : fields) {
      const auto at = FindField(from.fields(), field.name);
      children.emplace_back(at ? from.fields()[*at].type : field.type, field.type,
                            path + "." + field.name);
      changes |= at != sources.size() || children.back().changes;
      sources.push_back(at);
      field = {field.name, children.back().type, !at || from.fields()[*at].nullable};
    }
    type = to.WithFields(std::move(fields));
  }

  void Copy(const ColumnView& from, size_t from_row, ColumnWriter& out, size_t row) const {
    if (from.IsNull(from_row)) return out.SetNull(row);
    if (!changes) return out.Copy(row, from, from_row);
    kernel::ListEntry source{from_row, 1}, target{row, 1};
    if (!type.Is(TypeId::kStruct)) {
      source = from.Get<kernel::ListEntry>(from_row);
      target = {out.AddElements(source.length), source.length};
      out.Set(row, target);
    }
    for (size_t field = 0; field < children.size(); ++field) {
      for (size_t i = 0; i < source.length; ++i) {
        if (sources[field]) {
          children[field].Copy(from.child(*sources[field]), source.offset + i, out.child(field),
                               target.offset + i);
        } else {
          out.child(field).SetNull(target.offset + i);
        }
      }
    }
  }

  DataType type;
  bool changes = false;
  std::vector<std::optional<size_t>> sources;
  std::vector<Arrangement> children;
};

kernel::ExprPtr ByName(kernel::ExprPtr value, const Field& column) {
  const Arrangement arrangement(value->type, column.type, column.name);
  if (!arrangement.changes) return value;
  const auto body = [arrangement](std::span<const ColumnView> args, size_t rows,
                                  ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) arrangement.Copy(args[0], row, out, row);
  };
  return kernel::MakeCall({"arrange", {value->type.ToString()}}, body, arrangement.type,
                          value->nullable, {value});
}

kernel::ExprPtr Store(const kernel::ExprPtr& value, const DataType& type, Settings settings) {
  using Policy = Settings::StoreAssignment;
  if (settings.store_assignment == Policy::kLegacy) {
    settings.ansi = false;
    return functions::Cast(value, type, functions::CastMode::kExplicit, settings);
  }
  if (settings.store_assignment == Policy::kStrict && !functions::CanUpCast(value->type, type)) {
    throw Error("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
                "storing {} as {} may lose something, which the STRICT policy forbids",
                value->type.ToSql(), type.ToSql());
  }
  // Delta stores text into a date or a time, and fails on text that is none.
  if (value->type.Is(TypeId::kString) &&
      (type.Is(TypeId::kDate) || type.Is(TypeId::kTimestamp) || type.Is(TypeId::kTimestampNtz))) {
    settings.ansi = true;
    return functions::Cast(value, type, functions::CastMode::kExplicit, settings);
  }
  return functions::Cast(value, type, functions::CastMode::kStoreAssignment, settings);
}

}  // namespace

kernel::ExprPtr Assign(kernel::ExprPtr value, const Field& column, Matching matching,
                       const Settings& settings) {
  if (matching == Matching::kByName) value = ByName(std::move(value), column);
  try {
    // NOT NULL is checked on the rows, when they are written.
    return Store(value, AsNullable(column.type), settings);
  } catch (Error& error) {
    throw error.Within(fmt::format("column `{}`", column.name));
  }
}

}  // namespace headrace::warehouse
