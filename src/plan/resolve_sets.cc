#include <algorithm>
#include <array>
#include <set>

#include "functions/coercion.h"
#include "plan/binder.h"
#include "plan/rules.h"
#include "plan/streams.h"
#include "plan/structs.h"
#include "types/sized_strings.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;
using Kind = sql::SetOperation::Kind;
using Row = std::vector<NamedValue>;

void CheckComparable(const Attribute& attribute) {
  const bool map = Holds(attribute.column.type, TypeId::kMap);
  if (!map && !Holds(attribute.column.type, TypeId::kVariant)) return;
  throw Error(map ? "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE"
                  : "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE",
              "rows cannot be compared on `{}`, which is {}", attribute.name,
              attribute.column.type.ToSql());
}

Schema SchemaOf(const Row& row) { return StructOf(row)->type.fields(); }

/// Puts columns, and the fields inside them, in the order of another input's.
class Aligner {
 public:
  Aligner(bool allow_missing, const Settings& settings)
      : allow_missing_(allow_missing), settings_(settings) {}

  /// Those that `model` lacks come last.
  Row Align(const Row& row, const Schema& model, const char* missing_error) const {
    std::map<std::string, size_t, NameOrder> positions{NameOrder(settings_)};
    for (const NamedValue& column : row) {
      if (positions.emplace(column.name, positions.size()).second) continue;
      throw Error("COLUMN_ALREADY_EXISTS", "cannot match by name, as two columns are called `{}`",
                  column.name);
    }
    Row aligned;
    for (const Field& field : model) {
      if (const auto found = positions.extract(field.name)) {
        aligned.push_back({field.name, Align(row[found.mapped()].value, field.type)});
      } else if (allow_missing_) {
        aligned.push_back({field.name, kernel::MakeLiteral({}, field.type)});
      } else {
        throw Error(missing_error, "only one side of the union has `{}`", field.name)
            .Hint("allowMissingColumns=True fills the other with NULL");
      }
    }
    for (const NamedValue& column : row) {
      if (positions.contains(column.name)) aligned.push_back(column);
    }
    return aligned;
  }

 private:
  ExprPtr Align(const ExprPtr& value, const DataType& model) const {
    const DataType& type = value->type;
    if (type.id() != model.id() || !Holds(type, TypeId::kStruct) || type == model) return value;
    if (type.Is(TypeId::kStruct))
      return Rebuilt(value, Align(FieldsOf(value), model.fields(), "FIELD_NOT_FOUND"));
    if (!type.Is(TypeId::kArray)) return value;
    const functions::Lambda each{1, [&](std::span<const ExprPtr> element) {
                                   return functions::Named{Align(element[0], model.element())};
                                 }};
    return functions::BindCall({"transform", {{value}, {.lambda = each}}}, settings_).expr;
  }

  bool allow_missing_;
  const Settings& settings_;
};

void MatchByName(std::vector<Row>& rows, bool allow_missing, const Settings& settings) {
  const Aligner aligner(allow_missing, settings);
  constexpr const char* kMissing = "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES";
  for (Row& row : std::span(rows).subspan(1)) {
    row = aligner.Align(row, SchemaOf(rows[0]), kMissing);
    if (allow_missing) rows[0] = aligner.Align(rows[0], SchemaOf(row), kMissing);
  }
  for (Row& row : rows) {
    if (allow_missing && rows.size() > 2) row = aligner.Align(row, SchemaOf(rows[0]), kMissing);
  }
}

kernel::Column Unify(std::vector<Row>& rows, size_t at, Kind kind, const sql::Query& query,
                     const Settings& settings) {
  DataType type = rows[0][at].value->type;
  for (size_t i = 1; i < rows.size(); ++i) {
    const DataType& next = rows[i][at].value->type;
    auto common = functions::CommonType(std::array{type, next}, settings);
    if (!common && SameShape(type, next)) common = AsNullable(type);
    if (!common) {
      throw Error("INCOMPATIBLE_COLUMN_TYPE", "column {} is {} here, but {} before", at + 1,
                  next.ToSql(), type.ToSql())
          .At(query.inputs[i]->place);
    }
    type = *common;
  }
  for (Row& row : rows) row[at].value = Coerce(row[at].value, type, settings);
  const auto nullable = [at](const Row& row) { return row[at].value->nullable; };
  return kernel::Column::New(type, kind == Kind::kUnion       ? std::ranges::any_of(rows, nullable)
                                   : kind == Kind::kIntersect ? std::ranges::all_of(rows, nullable)
                                                              : nullable(rows[0]));
}

/// A column of a union is a CHAR(n) only if it is one in each input.
void DropUnsharedChar(Attribute& attribute, size_t at, std::span<const RelationPtr> inputs,
                      bool by_name) {
  const auto length_of = [](const Attribute& of) {
    return of.metadata ? StringSizes::CharLength(*of.metadata) : -1;
  };
  const int64_t length = length_of(attribute);
  const auto differs = [&](const RelationPtr& input) {
    if (!by_name) return length_of(input->columns[at]) != length;
    return std::ranges::any_of(input->columns, [&](const Attribute& other) {
      return EqualsIgnoreCase(other.name, attribute.name) && length_of(other) != length;
    });
  };
  if (length < 0 || std::ranges::none_of(inputs, differs)) return;
  auto entries = *attribute.metadata;
  entries.erase(kSizedTypeKey);
  attribute.metadata = MetadataOf(entries);
}

}  // namespace

Relation Resolve(const sql::SetOperation& node, const sql::Query& query, const Context& context) {
  std::vector<RelationPtr> inputs;
  std::vector<Row> rows;
  for (const sql::QueryPtr& input : query.inputs) {
    Row& row = rows.emplace_back();
    for (const Attribute& attribute : inputs.emplace_back(Resolve(*input, context))->columns) {
      row.push_back({attribute.name, attribute.column.Ref()});
    }
  }
  if (node.by_name) MatchByName(rows, node.allow_missing_columns, context.settings);
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].size() == rows[0].size()) continue;
    throw Error("NUM_COLUMNS_MISMATCH", "this query has {} columns, but the first has {}",
                rows[i].size(), rows[0].size())
        .At(query.inputs[i]->place);
  }
  Relation relation;
  std::vector<kernel::Column> output;
  for (size_t at = 0; at < rows[0].size(); ++at) {
    output.push_back(Unify(rows, at, node.kind, query, context.settings));
    Attribute attribute =
        at < inputs[0]->columns.size() ? inputs[0]->columns[at] : Attribute{rows[0][at].name};
    attribute.column = output.back();
    if (node.kind == Kind::kUnion) DropUnsharedChar(attribute, at, inputs, node.by_name);
    if (node.kind != Kind::kUnion || !node.all) CheckComparable(attribute);
    relation.columns.push_back(std::move(attribute));
  }
  std::vector<DraftPtr> drafts;
  for (size_t i = 0; i < rows.size(); ++i) {
    std::vector<ExprPtr> values;
    for (const NamedValue& column : rows[i]) values.push_back(column.value);
    drafts.push_back(Extend(inputs[i]->draft, std::move(values)));
  }
  relation.draft =
      MakeDraft(kernel::SetOperation{static_cast<kernel::SetOperation::Kind>(node.kind), node.all},
                std::move(drafts), std::move(output));
  return relation;
}

Relation Resolve(const sql::Distinct& node, const sql::Query& query, const Context& context) {
  const RelationPtr input = Resolve(*query.inputs[0], context);
  const std::vector<std::string> all = NamesOf(input->columns);
  const std::vector<std::string>& names = node.columns ? *node.columns : all;
  const NameSet known(all.begin(), all.end(), NameOrder(context.settings));
  const NameSet compared(names.begin(), names.end(), known.key_comp());
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    throw Error("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", "there is no column `{}`", name)
        .Hint(DidYouMean(name, all));
  }
  // Each column keeps its identity: as a key, or as the first value in its group.
  kernel::Group group;
  std::vector<kernel::Column> keys, others;
  std::set<kernel::ColumnId> seen;
  for (const Attribute& attribute : input->columns) {
    const kernel::Column& column = attribute.column;
    if (!seen.insert(column.id).second) continue;
    if (compared.contains(attribute.name)) {
      CheckComparable(attribute);
      group.keys.push_back(keys.emplace_back(column).Ref());
    } else {
      group.aggregates.push_back(MakeExpr(kernel::Aggregate{"first"}, column.type, column.nullable,
                                          {others.emplace_back(column).Ref()}));
    }
  }
  if (node.form == sql::Distinct::Form::kWithinWatermark ||
      (node.form == sql::Distinct::Form::kDropDuplicates && input->draft->is_stream)) {
    return Deduplicated(input, group.keys, node.form == sql::Distinct::Form::kWithinWatermark);
  }
  keys.insert(keys.end(), others.begin(), others.end());
  DraftPtr draft = group.keys.empty()
                       ? MakeDraft(kernel::Limit{1}, {input->draft})
                       : MakeDraft(std::move(group), {input->draft}, std::move(keys));
  return {std::move(draft), input->columns, {}, {input}};
}

}  // namespace headrace::plan
