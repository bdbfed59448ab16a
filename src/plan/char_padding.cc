#include "plan/char_padding.h"

#include <algorithm>

#include "types/sized_strings.h"

namespace headrace::plan {

void PadComparedChars(functions::FunctionCall& call, std::span<const Metadata> metadata,
                      const Settings& settings) {
  constexpr std::string_view kComparisons[] = {"=",  "==", "<=>", "<>", "!=",     "<",
                                               "<=", ">",  ">=",  "in", "between"};
  if (metadata.size() != call.args.size() || std::ranges::count(kComparisons, call.name) == 0)
    return;
  std::vector<int64_t> lengths;
  for (const Metadata& entries : metadata)
    lengths.push_back(entries ? StringSizes::CharLength(*entries) : -1);
  if (std::ranges::all_of(lengths, [](int64_t length) { return length < 0; })) return;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] >= 0) continue;
    const kernel::Expr& expr = *call.args[i].expr;
    const auto* literal = expr.As<kernel::Literal>();
    if (literal && literal->value.is_null()) continue;
    if (!literal || !expr.type.Is(TypeId::kString)) return;
    lengths[i] =
        std::ranges::count_if(literal->value.text(), [](char c) { return (c & 0xC0) != 0x80; });
  }
  const int64_t longest = std::ranges::max(lengths);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0 || lengths[i] == longest) continue;
    kernel::ExprPtr& expr = call.args[i].expr;
    const auto* literal = expr->As<kernel::Literal>();
    expr = literal ? kernel::MakeLiteral(std::string(literal->value.text()) +
                                             std::string(longest - lengths[i], ' '),
                                         TypeId::kString)
                   : functions::Apply("rpad", {expr, kernel::MakeLiteral(longest, TypeId::kInt)},
                                      settings);
  }
}

}  // namespace headrace::plan
