#include "connect/python/functions.h"

#include <nlohmann/json.hpp>

#include "base/uuid.h"
#include "connect/arrow/ipc.h"
#include "connect/protocol/types.h"
#include "dataflow/keyed_process.h"
#include "kernel/evaluator.h"
#include "plan/table_functions.h"
#include "types/schema_json.h"

namespace headrace::connect {

struct PythonFunction {
  std::string name;
  std::string_view kind;
  std::string pickle;
  std::string python_version;
  /// VOID for a table function whose `analyze` method gives it.
  DataType result;
  bool deterministic = true;
  /// Which argument of a table function is a table, as an array of its rows; or -1.
  int64_t table_argument = -1;
  /// Of a function with state: its `clock`, and what else its worker must know.
  Options details;
  /// New in each process: the modules that the pickle names may have changed since the last.
  std::string id = NewUuid();
};

namespace {

/// PySpark's PythonEvalType, under the names that the workers know.
const std::map<int64_t, std::string_view> kKinds = {
    {100, "pickled"},
    {101, "rows"},
    {200, "pandas"},
    {204, "pandas_iterator"},
    {250, "arrow"},
    {251, "arrow_iterator"},
    {201, "apply_in_pandas"},
    {209, "apply_in_arrow"},
    {205, "map_in_pandas"},
    {207, "map_in_arrow"},
    {202, "pandas_aggregate"},
    {252, "arrow_aggregate"},
    {206, "cogroup_in_pandas"},
    {210, "cogroup_in_arrow"},
    {208, "state_in_group"},
    {211, "state_in_pandas"},
    {213, "state_in_rows"},
};
constexpr std::string_view kTableKind = "table";
constexpr int64_t kArrowTableFunction = 302;

std::shared_ptr<const PythonFunction> ReadFunction(const Message& function,
                                                   const Options& details = {}) {
  if (!function.Has("python_udf")) throw function.Refusal("function", "kind of function");
  const Message udf = function["python_udf"];
  const auto kind = kKinds.find(udf.Int("eval_type"));
  if (kind == kKinds.end()) {
    throw Unsupported(fmt::format("`{}`, a Python function of the type {}",
                                  function.Text("function_name"), udf.Int("eval_type")));
  }
  const bool of_frames = kind->second.find("_in_") != std::string_view::npos;
  const DataType type = ReadType(udf["output_type"]);
  return std::make_shared<PythonFunction>(
      function.Text("function_name"), kind->second, udf.Text("command"), udf.Text("python_ver"),
      of_frames ? DataType::Array(type) : type, function.Bool("deterministic") && !of_frames, -1,
      details);
}

std::shared_ptr<const PythonFunction> ReadTableFunction(const Message& function) {
  if (!function.Has("python_udtf")) throw function.Refusal("function", "kind of table function");
  const Message udtf = function["python_udtf"];
  if (udtf.Int("eval_type") == kArrowTableFunction) throw Unsupported("arrow_udtf");
  PythonFunction read{function.Text("function_name"), kTableKind, udtf.Text("command"),
                      udtf.Text("python_ver")};
  if (udtf.Has("return_type")) read.result = DataType::Array(ReadType(udtf["return_type"]));
  read.deterministic = false;
  const std::vector<Message> args = function.List("arguments");
  for (int64_t i = 0; i < std::ssize(args); ++i) {
    if (TableArgument(args[i])) read.table_argument = i;
  }
  return std::make_shared<PythonFunction>(std::move(read));
}

/// Asks a table function's `analyze` method, which is given the values of the constant arguments.
DataType Analyze(WorkerPool& workers, const PythonFunction& function, nlohmann::json how,
                 const Schema& inputs, const std::vector<kernel::ExprPtr>& args) {
  how["kind"] = "analyze";
  how["constant"] = nlohmann::json::array();
  std::vector<Value::Items> row(1);
  for (const kernel::ExprPtr& arg : args) {
    const bool constant = kernel::IsConstant(*arg);
    how["constant"].push_back(constant);
    row[0].push_back(constant ? kernel::EvaluateConstant(arg) : Value());
  }
  ArrowWriter values(inputs, how["zone"]);
  values.Append(kernel::BatchesOf(kernel::FieldTypes(inputs), row).at(0));
  const Rows found = ReadArrow(workers.Call(how.dump(), function.pickle, values.Take()), {});
  return DataType::Array(TypeFromJson(found.rows.at(0).at(0).text()));
}

/// Calls a worker for each batch of `inputs`.
kernel::ScalarBody Body(const std::shared_ptr<WorkerPool>& workers,
                        const std::shared_ptr<const PythonFunction>& function,
                        const nlohmann::json& how, const Schema& inputs) {
  return [=, text = how.dump(), zone = how.at("zone").get<std::string>()](
             std::span<const kernel::ColumnView> columns, size_t rows, kernel::ColumnWriter& out) {
    ArrowWriter arguments(inputs, zone);
    arguments.Append(columns, rows);
    ReadArrowColumn(workers->Call(text, function->pickle, arguments.Take()), rows, out);
  };
}

/// `args` are the key and the row.
kernel::ExprPtr BindWithState(const std::shared_ptr<WorkerPool>& workers,
                              const std::shared_ptr<const PythonFunction>& function,
                              nlohmann::json how, const std::vector<kernel::ExprPtr>& args) {
  using Clock = dataflow::KeyedProcess::Clock;
  static const std::map<std::string, Clock> kClocks = {{"none", Clock::kNone},
                                                       {"processingtime", Clock::kProcessingTime},
                                                       {"eventtime", Clock::kEventTime}};
  static const std::map<std::string_view, std::string> kOperators = {
      {"state_in_group", "applyInPandasWithState"},
      {"state_in_pandas", "transformWithStateInPandas"},
      {"state_in_rows", "transformWithState"}};
  const std::string clock = function->details.Text("clock", "");
  if (!kClocks.contains(clock)) {
    throw Error("INVALID_OPTION_VALUE", "'{}' is no time mode or kind of timeout", clock);
  }
  const Schema inputs = {{"key", AsNullable(args.at(0)->type)},
                         {"rows", DataType::Array(AsNullable(args.at(1)->type))},
                         {"state", TypeId::kBinary},
                         {"watermark", TypeId::kLong},
                         {"now", TypeId::kLong}};
  how["inputs"] = SchemaToJson(inputs);
  for (const auto& [key, value] : function->details) how[key] = value;
  return dataflow::ProcessByKey(
      {kOperators.at(function->kind), kClocks.at(clock), Body(workers, function, how, inputs)},
      args[0], args[1], function->result);
}

functions::BoundCall Bind(const std::shared_ptr<WorkerPool>& workers,
                          const std::shared_ptr<const PythonFunction>& function,
                          const Options& configuration, const functions::FunctionCall& call) {
  Schema inputs;
  std::vector<kernel::ExprPtr> args;
  std::vector<std::string> keywords;
  std::vector<std::string> texts;
  for (const functions::Argument& argument : call.args) {
    if (!argument.expr) throw Unsupported("a lambda as an argument of a Python function");
    inputs.push_back({fmt::format("_{}", args.size()), AsNullable(argument.expr->type)});
    args.push_back(argument.expr);
    keywords.push_back(argument.keyword);
    texts.push_back(argument.keyword.empty() ? argument.text
                                             : argument.keyword + " => " + argument.text);
  }
  nlohmann::json described = {
      {"id", function->id},
      {"kind", function->kind},
      {"python", function->python_version},
      {"inputs", SchemaToJson(inputs)},
      {"result", TypeToJson(function->result)},
      {"keywords", keywords},
      {"table", function->table_argument},
      {"rows_max", configuration.Int("spark.sql.execution.arrow.maxRecordsPerBatch", 0)},
      {"zone", Settings::From(configuration).zone.name()}};
  if (function->kind.starts_with("state")) {
    return {BindWithState(workers, function, described, args), function->name};
  }
  DataType result = function->result;
  if (function->kind == kTableKind && result.Is(TypeId::kVoid)) {
    result = Analyze(*workers, *function, described, inputs, args);
    described["result"] = TypeToJson(result);
  }
  if (function->kind.ends_with("aggregate")) {
    constexpr std::string_view kWrapping = "collect_list(struct(";
    texts[0] = texts[0].substr(kWrapping.size(), texts[0].size() - kWrapping.size() - 2);
  }
  const kernel::Call node{
      .key = {.name = "python", .digest = described.dump()},
      .body = std::make_shared<kernel::ScalarBody>(Body(workers, function, described, inputs)),
      .deterministic = function->deterministic,
      .per_row = true};
  return {kernel::MakeExpr(node, result, true, std::move(args)),
          fmt::format("{}({})", function->name, JoinText(texts, ", "))};
}

}  // namespace

bool IsAggregate(const Message& function) {
  const auto kind = kKinds.find(function["python_udf"].Int("eval_type"));
  return kind != kKinds.end() && kind->second.ends_with("aggregate");
}

std::optional<Message> TableArgument(const Message& argument) {
  const Message value = argument.Has("named_argument_expression")
                            ? argument["named_argument_expression"]["value"]
                            : argument;
  const Message subquery = value["subquery_expression"];
  if (subquery.Enum("subquery_type") != "SUBQUERY_TYPE_TABLE_ARG") return std::nullopt;
  return subquery;
}

std::string PythonFunctions::Add(const Message& function, const Options& details) {
  return Add(ReadFunction(function, details));
}

std::string PythonFunctions::AddTableFunction(const Message& function) {
  return Add(ReadTableFunction(function));
}

void PythonFunctions::Register(const Message& function) {
  if (IsAggregate(function)) throw Unsupported("registering a Python aggregate for SQL");
  const FunctionPtr read = ReadFunction(function);
  const std::lock_guard lock(mutex_);
  Put(read->name, read);
}

void PythonFunctions::RegisterTableFunction(const Message& function) {
  const FunctionPtr read = ReadTableFunction(function);
  const std::lock_guard lock(mutex_);
  Put(read->name, read);
}

std::string PythonFunctions::Add(const FunctionPtr& function) {
  std::string identity =
      fmt::format("{:?} {} {} {} {} {}", function->name, function->kind, function->deterministic,
                  function->table_argument, TypeToJson(function->result), function->pickle);
  for (const auto& [key, value] : function->details) identity += " " + value;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      names_.emplace(identity, fmt::format("{}#{}", function->name, names_.size()));
  if (is_new) Put(known->second, function);
  return known->second;
}

void PythonFunctions::Put(const std::string& name, const FunctionPtr& function) {
  functions_[function->kind == kTableKind ? plan::TableFunctionName(name) : name] = function;
}

plan::FunctionBinder PythonFunctions::Find(const std::string& name, const Options& configuration) {
  const std::lock_guard lock(mutex_);
  const auto found = functions_.find(name);
  if (found == functions_.end()) return {};
  return std::bind_front(Bind, workers_, found->second, configuration);
}

}  // namespace headrace::connect
