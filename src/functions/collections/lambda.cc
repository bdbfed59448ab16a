#include "functions/collections/lambda.h"

#include <algorithm>

#include "base/overloaded.h"

namespace headrace::functions {
namespace {

using kernel::Column;

std::vector<DataType> TypesOf(std::span<const Column> columns) {
  std::vector<DataType> types;
  for (const Column& column : columns) types.push_back(column.type);
  return types;
}

size_t PositionOf(std::span<const Column> columns, kernel::ColumnId id) {
  return std::ranges::find(columns, id, &Column::id) - columns.begin();
}

/// Text that is equal for bodies that do the same with their columns.
void AppendFingerprint(const kernel::Expr& expr, std::span<const Column> columns,
                       std::string& out) {
  out += std::visit(
      Overloaded{[&](const kernel::ColumnRef& ref) {
                   return fmt::format("${}", PositionOf(columns, ref.id));
                 },
                 [](const kernel::Literal& literal) { return literal.value.Fingerprint(); },
                 [](const kernel::Call& call) { return call.key.Fingerprint(); },
                 [](const kernel::Native& native) { return native.name; },
                 [](const Op& op) { return fmt::format("op{}", fmt::underlying(op)); },
                 [](const kernel::GetField& field) { return fmt::format(".{}", field.index); },
                 [](const kernel::Let& let) { return fmt::format("let{}", let.level); },
                 [](const kernel::Operand& used) { return fmt::format("operand{}", used.level); },
                 [](const auto&) -> std::string { throw Unsupported("a subquery in a lambda"); }},
      expr.node);
  out += ":" + expr.type.ToString() + "(";
  for (const ExprPtr& arg : expr.args) AppendFingerprint(*arg, columns, out);
  out += ")";
}

bool IsRandom(const kernel::Expr& expr) {
  return expr.As<kernel::Call>() && !expr.As<kernel::Call>()->deterministic;
}

}  // namespace

LambdaRunner::LambdaRunner(std::span<const Column> columns, size_t parameter_count,
                           const ExprPtr& body)
    : parameter_count_(parameter_count),
      evaluator_(kernel::BoundExprs(columns, {&body, 1}, 0)),
      captures_(TypesOf(columns.subspan(parameter_count))),
      input_(TypesOf(columns)) {}

void LambdaRunner::Capture(std::span<const kernel::ColumnView> args, size_t rows) {
  outer_rows_.clear();
  captures_.Reset();
  captures_.SetRows(rows);
  args = args.last(captures_.columns());
  for (size_t i = 0; i < args.size(); ++i) {
    kernel::ColumnWriter column = captures_.Writer(i);
    for (size_t row = 0; row < rows; ++row) column.Copy(row, args[i], row);
  }
}

void LambdaRunner::Add(size_t outer_row) {
  if (outer_rows_.empty()) {
    input_.Reset();
    writers_.clear();
    for (size_t i = 0; i < parameter_count_; ++i) writers_.push_back(input_.Writer(i));
  }
  outer_rows_.push_back(outer_row);
}

kernel::ColumnView LambdaRunner::Run() {
  input_.SetRows(outer_rows_.size());
  for (size_t i = 0; i < captures_.columns(); ++i) {
    input_.Share(parameter_count_ + i, captures_, i, outer_rows_);
  }
  outer_rows_.clear();
  return evaluator_.Evaluate(input_).View(0);
}

BoundLambda BindLambda(Call& call, size_t index, const Schema& parameters, size_t count_min) {
  const Lambda& lambda = *call.given[index].lambda;
  const size_t count = lambda.parameter_count;
  if (count < count_min || count > parameters.size()) {
    throw Error("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
                "the lambda of `{}` takes {} parameter(s), not {}", call.name, count_min, count);
  }
  std::vector<Column> columns;
  Exprs references;
  std::string variables;
  for (const Field& parameter : std::span(parameters).first(count)) {
    references.push_back(
        columns.emplace_back(Column::New(parameter.type, parameter.nullable)).Ref());
    variables += ", namedlambdavariable()";
  }
  const Named bound = lambda.bind(references);
  call.given[index].text = fmt::format("lambdafunction({}{})", bound.text, variables);
  call.text = call.Print(call.name);

  Exprs captures;
  const ExprPtr body = kernel::Rewrite(bound.expr, [&](const ExprPtr& part) -> ExprPtr {
    const auto* ref = part->As<kernel::ColumnRef>();
    if (ref && PositionOf(columns, ref->id) < columns.size()) return part;
    if (!ref && !part->Is(Op::kQueryTime)) return nullptr;
    captures.push_back(part);
    return columns
        .emplace_back(ref ? Column{ref->id, part->type, part->nullable} : Column::For(*part))
        .Ref();
  });
  if (kernel::Contains(*body, IsRandom)) {
    // A random input keeps the enclosing call from being taken for a constant.
    captures.push_back(call.Apply("rand", {}));
    columns.push_back(Column::For(*captures.back()));
  }
  std::string fingerprint;
  AppendFingerprint(*body, columns, fingerprint);
  call.DependOn(fingerprint);
  return {body->type, body->nullable, captures, Pooled<LambdaRunner>([=] {
            return std::make_unique<LambdaRunner>(columns, count, body);
          })};
}

ExprPtr ApplyToEach(Call& call, const BoundLambda& lambda, const ExprPtr& tuples,
                    bool keeps_fields) {
  Schema fields = tuples->type.element().fields();
  const size_t kept = keeps_fields ? fields.size() : 0;
  fields.push_back({"result", lambda.type, lambda.nullable});
  const DataType type = keeps_fields ? DataType::Array(DataType::Struct(fields), false)
                                     : DataType::Array(lambda.type, lambda.nullable);
  Exprs inputs = lambda.captures;
  inputs.insert(inputs.begin(), tuples);
  const auto body = [pool = lambda.runner, kept](std::span<const kernel::ColumnView> args,
                                                 size_t rows, kernel::ColumnWriter& out) {
    Pooled<LambdaRunner> borrowed = pool;
    LambdaRunner& runner = *borrowed;
    runner.Capture(args, rows);
    kernel::ColumnWriter& results = kept ? out.child(0).child(kept) : out.child(0);
    size_t written = out.element_count();
    const auto flush = [&] {
      const size_t count = runner.queued();
      const kernel::ColumnView view = runner.Run();
      for (size_t i = 0; i < count; ++i) results.Copy(written++, view, i);
    };
    for (size_t row = 0; row < rows; ++row) {
      if (args[0].IsNull(row)) {
        out.SetNull(row);
        continue;
      }
      ListWriter writer({&out, row});
      for (const Cell tuple : List({&args[0], row})) {
        const Slot element = writer.Add();
        for (size_t i = 0; i < kept; ++i) element.field(i).Set(tuple.field(i));
        runner.Add(row);
        for (size_t i = 0; i < runner.parameter_count(); ++i)
          runner.parameter(i).Set(tuple.field(i));
        if (runner.queued() == kernel::kBatchRowsMax) flush();
      }
    }
    if (runner.queued() > 0) flush();
  };
  return WithNullable(call.MapColumns(type, inputs, body), tuples->nullable);
}

}  // namespace headrace::functions
