#include "functions/binding/signature.h"

#include <algorithm>

#include "functions/implicit_casts.h"
#include "functions/literals.h"
#include "types/number_text.h"
#include "types/text_scanner.h"

namespace headrace::functions {
namespace {

Text TakeUntil(TextScanner& in, Text stops) {
  return in.TakeWhile([&](char c) { return stops.find(c) == Text::npos; });
}

ExprPtr DefaultValue(Text text) {
  if (text == "NULL") return NullOf(TypeId::kVoid);
  if (text[0] == '\'') return StringLiteral(text.substr(1, text.size() - 2));
  if (const auto whole = ParseInt(text)) return IntLiteral(static_cast<int>(*whole));
  if (const auto real = ParseDouble(text)) return kernel::MakeLiteral(*real, TypeId::kDouble);
  return kernel::MakeLiteral(text == "true", TypeId::kBoolean);
}

Argument DefaultArgument(Text text) {
  const ExprPtr value = DefaultValue(text);
  return {value, LiteralText(value->As<kernel::Literal>()->value, value->type, {})};
}

}  // namespace

std::vector<FunctionName> NamesIn(Text signature) {
  std::vector<FunctionName> names;
  TextScanner in(signature);
  do {
    const Text called = TakeUntil(in, " :(");
    names.push_back({called, in.Take(':') ? TakeUntil(in, " (") : called});
  } while (in.Take(' '));
  return names;
}

Signature::Signature(Text text) : text_(text) {
  TextScanner in(text.substr(text.find('(') + 1));
  while (!in.Take(')')) {
    Check(!in.done(), "a signature's parameters end");
    Parameter& parameter = parameters_.emplace_back();
    parameter.bracketed = in.Take('[');
    parameter.name = TakeUntil(in, " ");
    in.Take(' ');
    parameter.types = TakeUntil(in, " ,)]!.");
    parameter.exact = in.Take('!');
    parameter.repeats = in.TakeText("...");
    if (in.TakeText(" = ")) {
      parameter.fallback =
          in.Peek() == '\'' ? in.TakeBytes(in.rest().find('\'', 1) + 1) : TakeUntil(in, ",)]");
    }
    in.Take(']');
    in.TakeText(", ");
  }
  if (in.TakeText(" -> ")) result_ = in.rest();
}

bool Signature::Takes(size_t count) const {
  if (count > parameters_.size()) return !parameters_.empty() && parameters_.back().repeats;
  return count == parameters_.size() || parameters_[count].bracketed ||
         !parameters_[count].fallback.empty();
}

const Signature::Parameter& Signature::ParameterAt(size_t index) const {
  return parameters_[std::min(index, parameters_.size() - 1)];
}

std::optional<DataType> Signature::Target(const Parameter& parameter, const Argument& arg,
                                          const Settings& settings) {
  if (!arg.expr || parameter.types == "LAMBDA") {
    return !arg.expr && parameter.types == "LAMBDA" ? std::optional(DataType()) : std::nullopt;
  }
  const DataType& type = arg.expr->type;
  const std::vector<std::string> choices = SplitText(parameter.types, '|');
  for (const std::string& choice : choices) {
    if (IsOfClass(type, choice)) return type;
  }
  if (parameter.exact && !type.Is(TypeId::kVoid)) return std::nullopt;
  for (const std::string& choice : choices) {
    if (auto target = ImplicitTarget(type, choice, settings)) return target;
  }
  return std::nullopt;
}

Signature::Fit Signature::FitOf(std::span<const Argument> args, const Settings& settings) const {
  if (!Takes(args.size())) return Fit::kWrongCount;
  Fit fit = Fit::kExact;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::optional<DataType> target = Target(ParameterAt(i), args[i], settings);
    if (!target) return Fit::kWrongTypes;
    const bool untyped = !args[i].expr || args[i].expr->type.Is(TypeId::kVoid);
    if (!untyped && *target != args[i].expr->type) fit = Fit::kWithCasts;
  }
  return fit;
}

std::vector<Argument> Signature::Arrange(std::span<const Argument> args, const Call& call) const {
  std::vector<Argument> arranged;
  bool named = false;
  for (const Argument& arg : args) {
    if (arg.keyword.empty()) {
      if (named) {
        throw Error("UNEXPECTED_POSITIONAL_ARGUMENT",
                    "in a call of `{}`, a positional argument follows a named one", call.name);
      }
      arranged.push_back(arg);
      continue;
    }
    named = true;
    const size_t at =
        std::ranges::find(parameters_, arg.keyword, &Parameter::name) - parameters_.begin();
    if (at == parameters_.size()) {
      throw Error("UNRECOGNIZED_PARAMETER_NAME", "`{}` is not a parameter of {}", arg.keyword,
                  text_);
    }
    arranged.resize(std::max(arranged.size(), at + 1));
    if (arranged[at].expr) {
      throw Error("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "`{}` is given twice", arg.keyword);
    }
    arranged[at] = arg;
  }
  for (size_t i = 0; i < arranged.size(); ++i) {
    if (arranged[i].expr || arranged[i].lambda) continue;
    if (parameters_[i].fallback.empty()) {
      throw Error("REQUIRED_PARAMETER_NOT_FOUND", "`{}` needs its parameter `{}`", call.name,
                  parameters_[i].name);
    }
    arranged[i] = DefaultArgument(parameters_[i].fallback);
  }
  return arranged;
}

void Signature::Prepare(std::span<const Argument> args, Call& call) const {
  call.given = Arrange(args, call);
  if (!Takes(call.given.size())) throw call.WrongCount(text_.substr(text_.find('(')));
  size_t shown = call.given.size();
  for (size_t i = shown; i < parameters_.size() && !parameters_[i].fallback.empty(); ++i) {
    call.given.push_back(DefaultArgument(parameters_[i].fallback));
    if (!parameters_[i].bracketed) shown = i + 1;
  }
  for (const FunctionName& name : NamesIn(text_)) {
    if (EqualsIgnoreCase(name.called, call.name)) call.text = call.Print(name.printed, shown);
  }
  for (size_t i = 0; i < call.given.size(); ++i) {
    const Argument& arg = call.given[i];
    const std::optional<DataType> target = Target(ParameterAt(i), arg, call.settings);
    if (!target && arg.lambda) {
      throw Error("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                  "`{}` takes no lambda as argument {}", call.name, i + 1);
    }
    if (!target) throw call.WrongType(i, JoinText(SplitText(ParameterAt(i).types, '|'), " or "));
    call.args.push_back(arg.expr ? call.Cast(arg.expr, *target) : nullptr);
  }
  call.always_nullable = result_.ends_with('?');
  const Text result = result_.substr(0, result_.size() - call.always_nullable);
  const auto like = std::ranges::find(parameters_, result, &Parameter::name);
  if (like != parameters_.end()) {
    call.result = call.type(like - parameters_.begin());
  } else if (!result.empty()) {
    call.result = DefaultOfClass(result);
  }
}

}  // namespace headrace::functions
