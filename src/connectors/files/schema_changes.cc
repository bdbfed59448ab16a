#include "connectors/files/schema_changes.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/name_index.h"
#include "sql/parser.h"
#include "types/merge.h"

namespace headrace::connectors {
namespace {

/// What holds a field called `name`, where nothing was inferred that could.
DataType HolderOf(std::string_view name) {
  if (name == "element") return DataType::Array(TypeId::kString);
  if (name == "key" || name == "value") return DataType::Map(TypeId::kString, TypeId::kString);
  return DataType::Struct({});
}

DataType WithHint(const DataType& type, std::span<const std::string> path, const DataType& hinted) {
  if (path.empty()) return AsNullable(hinted);
  const DataType holder = type.IsNested() ? type : HolderOf(path[0]);
  Schema fields = holder.fields();
  const size_t at = FindField(fields, path[0]).value_or(fields.size());
  if (at == fields.size()) {
    if (!holder.Is(TypeId::kStruct)) {
      throw Error("CF_INVALID_SCHEMA_HINTS", "`schemaHints` name `{}` within {}", path[0],
                  holder.ToSql())
          .Hint("an array has `element`, and a map has `key` and `value`");
    }
    fields.emplace_back();
  }
  if (holder.Is(TypeId::kStruct)) fields[at].name = path[0];
  fields[at].type = WithHint(fields[at].type, path.subspan(1), hinted);
  return holder.WithFields(std::move(fields));
}

formats::NameIndex IndexOf(const Schema& schema) {
  formats::NameIndex names;
  for (const Field& field : schema) names.Add(field.name);
  return names;
}

/// The narrowest type that `type` may widen to and that holds `found`; else `type`.
DataType Widened(const DataType& type, const DataType& found, bool widens_dates) {
  if (type.IsNested()) {
    return type.id() == found.id()
               ? type.WithFields(WidenTypes(type.fields(), found.fields(), widens_dates))
               : type;
  }
  if (found.IsNested() || Widens(found, type) || (type.Is(TypeId::kDate) && !widens_dates))
    return type;
  if (Widens(type, found)) return found;
  if (type.Is(TypeId::kFloat) && found.Is(TypeId::kInt)) return TypeId::kDouble;
  if (type.IsIntegral() && found.Is(TypeId::kFloat))
    return Widened(type, TypeId::kDouble, widens_dates);
  if (!type.IsNumeric() || !found.IsNumeric() || type.IsFloating() || found.IsFloating())
    return type;
  const auto whole_digits = [](const DataType& of) {
    return of.Is(TypeId::kDecimal) ? of.precision() - of.scale() : of.Is(TypeId::kLong) ? 20 : 10;
  };
  const int scale = std::max(type.scale(), found.scale());
  const int precision = std::max(whole_digits(type), whole_digits(found)) + scale;
  return type == found || precision > kDecimalPrecisionMax ? type
                                                           : DataType::Decimal(precision, scale);
}

}  // namespace

Schema ApplyHints(const Schema& schema, std::string_view hints, const Dialect& dialect) {
  if (Trim(hints).empty()) return schema;
  DataType type = DataType::Struct(schema);
  for (const sql::SchemaHint& hint : sql::ParseSchemaHints(hints, dialect)) {
    type = WithHint(type, hint.path, hint.type);
  }
  return type.fields();
}

Schema AddNewFields(const Schema& schema, const Schema& found) {
  const formats::NameIndex names = IndexOf(schema);
  Schema wider = schema;
  for (const Field& field : found) {
    const auto match = names.Find(field.name);
    if (!match) {
      wider.push_back(field);
    } else if (DataType& type = wider[match->position].type;
               type.IsNested() && type.id() == field.type.id()) {
      type = type.WithFields(AddNewFields(type.fields(), field.type.fields()));
    }
  }
  return wider;
}

std::vector<std::string> NewFieldNames(const Schema& schema, const Schema& wider) {
  const formats::NameIndex known = IndexOf(schema);
  std::vector<std::string> names;
  for (const Field& field : wider) {
    const auto match = known.Find(field.name);
    if (!match) {
      names.push_back(QuoteName(field.name));
      continue;
    }
    for (const std::string& inner :
         NewFieldNames(schema[match->position].type.fields(), field.type.fields())) {
      names.push_back(QuoteName(field.name) + "." + inner);
    }
  }
  return names;
}

Schema WidenTypes(const Schema& schema, const Schema& found, bool widens_dates) {
  const formats::NameIndex names = IndexOf(found);
  Schema wider = schema;
  for (Field& field : wider) {
    if (const auto match = names.Find(field.name))
      field.type = Widened(field.type, found[match->position].type, widens_dates);
  }
  return wider;
}

std::vector<std::string> TypeChanges(const Schema& schema, const Schema& wider) {
  const formats::NameIndex known = IndexOf(schema);
  std::vector<std::string> changes;
  for (const Field& field : wider) {
    const auto match = known.Find(field.name);
    if (!match) continue;
    const DataType& before = schema[match->position].type;
    if (!before.IsNested() && before != field.type) {
      changes.push_back(fmt::format("{} from {} to {}", QuoteName(field.name), before.ToSql(),
                                    field.type.ToSql()));
    }
    for (const std::string& inner : TypeChanges(before.fields(), field.type.fields()))
      changes.push_back(QuoteName(field.name) + "." + inner);
  }
  return changes;
}

std::vector<std::string> ReshapedFields(const Schema& stored, const Schema& before,
                                        const Schema& now) {
  const formats::NameIndex names_before = IndexOf(before), names_now = IndexOf(now);
  std::vector<std::string> changes;
  for (const Field& field : stored) {
    const std::string name = QuoteName(field.name);
    const auto old_match = names_before.Find(field.name), match = names_now.Find(field.name);
    if (!match) {
      if (old_match) changes.push_back(name + " is not found");
      continue;
    }
    const DataType was = old_match ? before[old_match->position].type : DataType();
    const DataType& type = now[match->position].type;
    if (type == was || type == field.type) continue;
    if (type.IsNested() && type.id() == field.type.id()) {
      for (const std::string& inner :
           ReshapedFields(field.type.fields(), was.fields(), type.fields()))
        changes.push_back(name + "." + inner);
    } else if (!Widens(type, field.type)) {
      changes.push_back(fmt::format("{} from {} to {}", name, field.type.ToSql(), type.ToSql()));
    }
  }
  return changes;
}

std::string NameSome(std::span<const std::string> names) {
  constexpr size_t kNamedMax = 10;
  if (names.size() <= kNamedMax) return JoinText(names, ", ");
  return fmt::format("{} and {} more", JoinText(names.first(kNamedMax), ", "),
                     names.size() - kNamedMax);
}

}  // namespace headrace::connectors
