#include "functions/binding/call.h"

#include <algorithm>

#include "functions/cast.h"
#include "functions/coercion.h"
#include "kernel/evaluator.h"

namespace headrace::functions {

Call::Call(const FunctionCall& source, const Settings& settings)
    : name(Lower(source.name)), settings(settings), source_(source) {}

Call::~Call() = default;

bool Call::IgnoresNulls() {
  asked_ignore_nulls_ = true;
  return source_.ignore_nulls;
}

const std::vector<SortKey>& Call::WithinGroup() {
  asked_within_group_ = true;
  return source_.within_group;
}

void Call::CheckClauses() const {
  const auto refuse = [&](Text clause) {
    throw Error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", "`{}` does not take {}",
                name, clause);
  };
  if (source_.ignore_nulls && !asked_ignore_nulls_) refuse("IGNORE NULLS");
  if (!source_.within_group.empty() && !asked_within_group_) refuse("WITHIN GROUP");
}

Value Call::Constant(size_t index) {
  if (!kernel::IsConstant(*args[index])) {
    throw Mismatch("NON_FOLDABLE_INPUT", fmt::format("argument {} must be a constant", index + 1));
  }
  Value value = kernel::EvaluateConstant(args[index]);
  DependOn(value.Fingerprint());
  return value;
}

void Call::DependOn(Text detail) { details_.emplace_back(detail); }

ExprPtr Call::Map(const RowFunction& function) { return MapAll(result, args, function); }

ExprPtr Call::Map(const DataType& type, const RowFunction& function) {
  return MapAll(type, args, function);
}

ExprPtr Call::Map(const DataType& type, ExprList inputs, const RowFunction& function) {
  return MapAll(type, inputs, function);
}

ExprPtr Call::MapAll(const DataType& type, const Exprs& inputs, const RowFunction& function) {
  const ExprPtr call = MapColumns(type, inputs, function.Body(settings));
  return function.may_give_null() ? WithNullable(call, true) : call;
}

ExprPtr Call::MapColumns(const DataType& type, const Exprs& inputs, kernel::ScalarBody body) {
  std::vector<std::string> parameters = {std::to_string(bodies_++),
                                         settings.ansi ? "ansi" : "legacy", settings.zone.name()};
  parameters.insert(parameters.end(), details_.begin(), details_.end());
  if (settings.last_key_wins) parameters.emplace_back("last_key_wins");
  for (const ExprPtr& arg : args) {
    if (arg) parameters.push_back(arg->type.ToString());
  }
  kernel::Call call{.key = {name, std::move(parameters)},
                    .body = std::make_shared<const kernel::ScalarBody>(std::move(body)),
                    .never_fails = never_fails};
  return kernel::MakeExpr(std::move(call), type, always_nullable || AnyNullable(inputs), inputs);
}

ExprPtr Call::Apply(Text function, ExprList inputs) const {
  return functions::Apply(function, inputs, settings);
}

ExprPtr Call::Cast(const ExprPtr& value, const DataType& type) const {
  return functions::Cast(value, type, CastMode::kExplicit, settings);
}

DataType Call::Unify(std::span<ExprPtr> values) const {
  std::vector<DataType> types;
  for (const ExprPtr& value : values) types.push_back(value->type);
  const std::optional<DataType> common = CommonType(types, settings);
  if (!common) {
    std::vector<std::string> names;
    for (const DataType& type : types) names.push_back(type.ToSql());
    throw Mismatch("DATA_DIFF_TYPES", "there is no common type for " + JoinText(names, ", "));
  }
  for (ExprPtr& value : values) value = Cast(value, *common);
  return *common;
}

void Call::CheckOrderable(const DataType& type) const {
  if (IsOrderable(type)) return;
  throw Mismatch("INVALID_ORDERING_TYPE", "values of type " + type.ToSql() + " cannot be compared");
}

Error Call::Mismatch(Text kind, Text problem) const {
  return Error(fmt::format("DATATYPE_MISMATCH.{}", kind), "cannot resolve `{}`: {}", Excerpt(text),
               problem);
}

Error Call::WrongType(size_t index, Text wanted) const {
  const ExprPtr& arg = given[index].expr;
  return Mismatch("UNEXPECTED_INPUT_TYPE",
                  fmt::format("argument {} must be {}, not {}", index + 1, wanted,
                              arg ? arg->type.ToSql() : "a lambda"));
}

Error Call::WrongCount(Text wanted) const {
  return Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`{}` takes {}, but got {} argument(s)", name,
               wanted, source_.args.size());
}

std::string Call::Print(Text function, size_t count) const {
  std::string printed = fmt::format("{}({}", function, distinct() ? "DISTINCT " : "");
  for (size_t i = 0; i < std::min(count, given.size()); ++i) {
    printed.append(i > 0 ? ", " : "").append(given[i].text);
  }
  return printed + ")";
}

ExprPtr NullOf(const DataType& type) { return kernel::MakeLiteral({}, type); }
ExprPtr IntLiteral(int value) { return kernel::MakeLiteral(value, TypeId::kInt); }
ExprPtr StringLiteral(Text value) { return kernel::MakeLiteral(value, TypeId::kString); }
ExprPtr Test(Op op, ExprList args) { return kernel::MakeTest(op, args); }

ExprPtr If(const ExprPtr& condition, const ExprPtr& then, const ExprPtr& otherwise) {
  return kernel::MakeExpr(Op::kCase, otherwise->type, then->nullable || otherwise->nullable,
                          {condition, then, otherwise});
}

ExprPtr WithNullable(const ExprPtr& expr, bool nullable) {
  if (expr->nullable == nullable) return expr;
  return kernel::MakeExpr(expr->node, expr->type, nullable, expr->args);
}

ExprPtr Convert(const ExprPtr& value, const DataType& type) {
  if (value->type == type) return value;
  return kernel::MakeExpr(Op::kConvert, type, value->nullable, {value});
}

ExprPtr MakeStruct(std::span<const std::string> names, const Exprs& values) {
  Schema fields;
  for (size_t i = 0; i < values.size(); ++i) {
    fields.push_back({i < names.size() ? names[i] : fmt::format("col{}", i + 1), values[i]->type,
                      values[i]->nullable});
  }
  return kernel::MakeExpr(Op::kMakeStruct, DataType::Struct(std::move(fields)), false, values);
}

bool AnyNullable(std::span<const ExprPtr> exprs) {
  return std::ranges::any_of(exprs, &kernel::Expr::nullable);
}

}  // namespace headrace::functions
