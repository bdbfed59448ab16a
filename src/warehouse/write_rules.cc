#include "warehouse/write_rules.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "delta/action_json.h"
#include "delta/partition_values.h"
#include "formats/json_writer.h"
#include "sql/parser.h"
#include "warehouse/string_lengths.h"

namespace headrace::warehouse {
namespace {

using kernel::ExprPtr;

constexpr const char* kGenerated = "delta.generationExpression";

void CheckColumns(const Schema& input, const Schema& table) {
  std::set<std::string, LessIgnoreCase> seen;
  for (const Field& field : input) {
    if (!seen.insert(field.name).second) {
      throw Error("COLUMN_ALREADY_EXISTS", "the query has two columns called `{}`", field.name)
          .Hint("rename one with AS");
    }
    if (FindField(table, field.name)) continue;
    throw Error("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", "the table has no column `{}`",
                field.name)
        .Hint(DidYouMean(field.name, FieldNames(table)));
  }
}

void RefuseGivenIdentities(const Schema& input, const Schema& table) {
  for (const Field& field : table) {
    const auto identity = delta::Identity::Of(field);
    if (!identity || identity->allows_explicit || !FindField(input, field.name)) continue;
    throw Error("DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
                "`{}` is GENERATED ALWAYS AS IDENTITY, and takes no given values", field.name)
        .Hint("list the other columns, as in INSERT INTO t (a, b)");
  }
}

/// The conditions that older writers put on single fields.
void AddInvariants(const Schema& fields, std::vector<std::string>& conditions) {
  for (const Field& field : fields) {
    if (const auto found = field.metadata.find("delta.invariants"); found != field.metadata.end()) {
      try {
        conditions.push_back(nlohmann::json::parse(ParseJsonString(found->second))
                                 .at("expression")
                                 .at("expression"));
      } catch (const nlohmann::json::exception& error) {
        throw Error(delta::kDamagedLog, "the invariant of `{}`: {}", field.name, error.what());
      }
    }
    AddInvariants(field.type.fields(), conditions);
  }
}

/// The expression that `field` holds under `key`, as a value of that field; null if it has none.
ExprPtr StoredExpr(const Field& field, const char* key, const plan::ResolvedQuery& row,
                   plan::Environment& environment) {
  const auto found = field.metadata.find(key);
  if (found == field.metadata.end()) return nullptr;
  const sql::ExprPtr expr = sql::ParseExpression(ParseJsonString(found->second));
  const std::string clause = fmt::format("the definition of `{}`", field.name);
  return Assign(plan::ResolveExpression(*expr, row, environment, {clause}), field,
                Matching::kByPosition, environment.settings());
}

/// The columns of `row`, with CHAR and VARCHAR values brought to their lengths.
std::vector<ExprPtr> Fitted(const plan::ResolvedQuery& row, plan::Environment& environment) {
  std::vector<ExprPtr> exprs = RefsOf(row.rel->output);
  for (size_t i = 0; i < exprs.size(); ++i) {
    const Field& field = row.schema[i];
    const StringSizes sizes = StringSizes::Of(field);
    if (!sizes.any()) continue;
    const sql::ExprPtr fitted =
        sql::ParseExpression(FittedSql(QuoteName(field.name), field.type, sizes));
    exprs[i] = Assign(plan::ResolveExpression(*fitted, row, environment, {"a column's type"}),
                      field, Matching::kByPosition, environment.settings());
  }
  return exprs;
}

/// Delta stores an empty partition value as NULL. Those who look for the row later must know that.
std::vector<ExprPtr> WithoutEmptyPartitions(std::vector<ExprPtr> exprs,
                                            const delta::Metadata& table) {
  for (size_t i = 0; const Field& field : table.schema) {
    ExprPtr& value = exprs[i++];
    if (!delta::StoresEmptyAsNull(table, field) || !field.nullable ||
        field.metadata.contains(kGenerated))
      continue;
    const ExprPtr is_empty =
        MakeTest(kernel::Op::kEqual, {value, kernel::MakeLiteral("", value->type)});
    value = MakeExpr(kernel::Op::kCase, value->type, true,
                     {is_empty, kernel::MakeLiteral({}, value->type), value});
  }
  return exprs;
}

struct CheckBody {
  void operator()(std::span<const kernel::ColumnView> columns, size_t rows,
                  kernel::ColumnWriter& out) const {
    for (size_t i = 0; i < rows; ++i) {
      out.Set(i, true);
      if (!columns.back().IsNull(i) && columns.back().Get<bool>(i)) continue;
      throw Error(error_class, "{} does not hold for the row {}", what,
                  RowText(schema, columns.first(schema.size()), i));
    }
  }

  std::string what;
  Schema schema;
  const char* error_class;
};

}  // namespace

std::string RowText(const Schema& schema, std::span<const kernel::ColumnView> columns, size_t row) {
  std::string text;
  formats::JsonWriter::KeepingNulls().AppendObject(schema, columns, row, text);
  return Excerpt(text, 500);
}

WriteRules::WriteRules(const plan::ResolvedQuery& input, const delta::Metadata& table,
                       plan::Environment& environment, Matching fields, const WriteMode& mode)
    : identities_(mode.identities ? mode.identities
                                  : std::make_shared<IdentityCounters>(table.schema)),
      input_(input.rel->output) {
  CheckColumns(input.schema, table.schema);
  if (!mode.updates) RefuseGivenIdentities(input.schema, table.schema);
  const Settings settings = environment.settings();
  std::vector<ExprPtr> exprs;
  for (const Field& field : table.schema) {
    const auto at = FindField(input.schema, field.name);
    ExprPtr value = at ? Assign(input.rel->output[*at].Ref(), field, fields, settings)
                    : delta::Identity::Of(field)
                        ? identities_->Next(field.name)
                        : StoredExpr(field, "CURRENT_DEFAULT", input, environment);
    exprs.push_back(value ? value : kernel::MakeLiteral({}, field.type));
  }
  plan::ResolvedQuery row = AddStage(input, exprs, table.schema);

  exprs = RefsOf(row.rel->output);
  for (size_t i = 0; const Field& field : table.schema) {
    if (field.metadata.contains(kGenerated) && !FindField(input.schema, field.name)) {
      exprs[i] = StoredExpr(field, kGenerated, row, environment);
    }
    ++i;
  }
  row = AddStage(row, exprs, table.schema);
  row = AddStage(row, WithoutEmptyPartitions(Fitted(row, environment), table), table.schema);
  output_ = row.rel->output;
  row_ = row;

  for (const Field& field : table.schema) {
    const StringSizes sizes = StringSizes::Of(field);
    if (!sizes.any()) continue;
    const std::string what =
        fmt::format("the length of `{}`, which is {},", field.name, sizes.ToString(field.type));
    const sql::ExprPtr fits =
        sql::ParseExpression(FitsSql(QuoteName(field.name), field.type, sizes));
    AddCheck(row, what, plan::ResolveCondition(*fits, row, environment, {what}),
             "DELTA_EXCEED_CHAR_VARCHAR_LIMIT");
  }

  for (size_t i = 0; const Field& field : table.schema) {
    if (field.metadata.contains(kGenerated) && FindField(input.schema, field.name)) {
      AddCheck(row, fmt::format("the definition of the generated column `{}`", field.name),
               MakeTest(kernel::Op::kNullSafeEqual,
                        {output_[i].Ref(), StoredExpr(field, kGenerated, row, environment)}));
    }
    ++i;
  }
  std::vector<std::string> invariants;
  AddInvariants(table.schema, invariants);
  for (const std::string& text : invariants) {
    const std::string what = fmt::format("the invariant ({})", text);
    AddCheck(row, what,
             plan::ResolveCondition(*sql::ParseExpression(text), row, environment, {what}));
  }
  constexpr std::string_view kCheck = "delta.constraints.";
  for (const auto& [key, text] : table.properties) {
    if (!Lower(key).starts_with(kCheck)) continue;
    const std::string what =
        fmt::format("the CHECK constraint {} ({})", key.substr(kCheck.size()), text);
    AddCheck(row, what,
             plan::ResolveCondition(*sql::ParseExpression(text), row, environment, {what}));
  }
}

plan::ResolvedQuery WriteRules::AddStage(const plan::ResolvedQuery& input,
                                         std::vector<ExprPtr> exprs, const Schema& schema) {
  const bool passes =
      std::ranges::equal(exprs, input.rel->output, [](const ExprPtr& expr, const auto& column) {
        const auto* ref = expr->As<kernel::ColumnRef>();
        return ref && ref->id == column.id;
      });
  if (passes) return {input.rel, schema};
  stages_.push_back({input.rel->output, exprs});
  return {kernel::MakeProject(input.rel, std::move(exprs)), schema};
}

void WriteRules::AddCheck(const plan::ResolvedQuery& row, const std::string& what,
                          ExprPtr condition, const char* error_class) {
  std::vector<ExprPtr> args = RefsOf(row.rel->output);
  args.push_back(std::move(condition));
  const CheckBody body{what, row.schema, error_class};
  checks_.push_back(
      kernel::MakeCall({"check", {what}}, body, TypeId::kBoolean, false, std::move(args)));
}

void WriteRules::Require(const sql::Expr& test, const std::string& what, const char* error_class,
                         plan::Environment& environment) {
  AddCheck(row_, what, plan::ResolveCondition(test, row_, environment, {what}), error_class);
}

std::vector<dataflow::Step> WriteRules::Steps(int64_t time_micros) const {
  std::vector<dataflow::Step> steps;
  for (const auto& [input, exprs] : stages_) {
    steps.push_back(dataflow::ProjectStep(input, exprs, time_micros));
  }
  for (const ExprPtr& check : checks_) {
    steps.push_back(dataflow::FilterStep(output_, check, time_micros));
  }
  return steps;
}

const Schema* WriteRules::RowOf(const kernel::Expr& check) {
  const auto* call = check.As<kernel::Call>();
  const auto* body = call && call->body ? call->body->target<CheckBody>() : nullptr;
  return body ? &body->schema : nullptr;
}

kernel::RelPtr WriteRules::Over(kernel::RelPtr rows) const {
  for (size_t i = 0; i < stages_.size(); ++i) {
    rows = MakeRel(kernel::Project{stages_[i].exprs}, {rows},
                   i + 1 < stages_.size() ? stages_[i + 1].input : output_);
  }
  for (const ExprPtr& check : checks_) rows = MakeFilter(rows, check);
  return rows;
}

}  // namespace headrace::warehouse
