#include <fmt/ranges.h>

#include <array>
#include <map>

#include "base/overloaded.h"
#include "kernel/fingerprint.h"

namespace headrace::kernel {
namespace {

constexpr std::array kOps = {
    "and", "or",  "not", "is_null", "is_not_null", "=",   "!=",      "<",      "<=",        ">",
    ">=",  "<=>", "in",  "case",    "coalesce",    "try", "convert", "struct", "query_time"};
constexpr std::array kBounds = {"unbounded preceding", "preceding", "current row", "following",
                                "unbounded following"};
constexpr std::array kSubqueries = {"scalar", "exists", "in"};
constexpr std::array kJoins = {"inner", "left", "right", "full", "semi", "anti"};
constexpr std::array kSetOperations = {"Union", "Intersect", "Except"};

template <class Names, class Enum>
std::string NameIn(const Names& names, Enum value) {
  return names.at(static_cast<size_t>(value));
}

std::string Flags(bool distinct, const std::vector<SortOrder>& keys, bool filtered) {
  std::string text = distinct ? " distinct" : "";
  for (const SortOrder& key : keys) {
    text += fmt::format(" {} nulls {}", key.descending ? "desc" : "asc",
                        key.nulls_first ? "first" : "last");
  }
  return filtered ? text + " filtered" : text;
}

class Printer {
 public:
  explicit Printer(bool has_whole_keys) : has_whole_keys_(has_whole_keys) {}

  std::string Print(const Rel& rel, size_t depth) {
    std::string below;
    for (const RelPtr& input : rel.inputs) below += Print(*input, depth + 1);
    std::vector<std::string> exprs, columns;
    for (const ExprPtr& expr : ExprsOf(rel)) exprs.push_back(Text(*expr, depth, below));
    for (const Column& column : rel.output) {
      columns.push_back(fmt::format("#{} {}", Number(column.id), column.type.ToString()));
    }
    return fmt::format("{:{}}{} [{}] -> [{}]\n{}", "", 2 * depth, Title(rel),
                       fmt::join(exprs, ", "), fmt::join(columns, ", "), below);
  }

 private:
  size_t Number(ColumnId id) { return numbers_.try_emplace(id, numbers_.size()).first->second; }

  static std::string Title(const Rel& rel) {
    return std::visit(
        Overloaded{
            [](const Scan& scan) { return "Scan " + scan.source->Describe(); },
            [](const Values& values) { return fmt::format("Values {}", values.rows.size()); },
            [](const Filter&) -> std::string { return "Filter"; },
            [](const Project&) -> std::string { return "Project"; },
            [](const Generate& node) {
              return fmt::format("Generate{}", node.outer ? " outer" : "");
            },
            [](const Group& node) {
              return fmt::format("Group {} {}", node.keys.size(), node.sets);
            },
            [](const Join& join) { return "Join " + NameIn(kJoins, join.kind); },
            [](const SetOperation& node) {
              return NameIn(kSetOperations, node.kind) + (node.all ? " all" : "");
            },
            [](const Sort& sort) { return "Sort" + Flags(false, sort.order, false); },
            [](const Limit& limit) {
              return fmt::format("Limit {} offset {}", limit.count.value_or(-1), limit.offset);
            },
            [](const Reuse&) -> std::string { return "Reuse"; },
            [](const Recurse&) -> std::string { return "Recurse"; },
            [](const PreviousRound&) -> std::string { return "Previous round"; }},
        rel.node);
  }

  /// The plans of subqueries go to `below`.
  std::string Text(const Expr& expr, size_t depth, std::string& below) {
    if (const auto* column = expr.As<ColumnRef>()) return fmt::format("#{}", Number(column->id));
    const std::string head = std::visit(
        Overloaded{[](const ColumnRef&) { return std::string(); },
                   [](const Literal& literal) { return literal.value.Fingerprint(); },
                   [&](const Call& call) {
                     return has_whole_keys_ ? call.key.Fingerprint() : call.key.name;
                   },
                   [](const Native& call) { return call.name; },
                   [](Op op) { return NameIn(kOps, op); },
                   [](const GetField& field) { return fmt::format("field {}", field.index); },
                   [](const Let& let) { return fmt::format("let ${}", let.level); },
                   [](const Operand& operand) { return fmt::format("${}", operand.level); },
                   [](const Aggregate& node) {
                     return node.name + Flags(node.distinct, node.order, node.has_filter);
                   },
                   [](const Window& node) {
                     return fmt::format(
                         "{}{} over {} keys{} {} {} to {}", node.name,
                         node.ignore_nulls ? " ignoring nulls" : "", node.partition_count,
                         Flags(node.distinct, node.order, node.has_filter),
                         node.frame.range ? "range" : "rows", NameIn(kBounds, node.frame.start),
                         NameIn(kBounds, node.frame.end));
                   },
                   [&](const Subquery& node) {
                     below += Print(*node.query, depth + 1);
                     return NameIn(kSubqueries, node.kind) + " subquery";
                   }},
        expr.node);
    std::vector<std::string> args;
    for (const ExprPtr& arg : expr.args) args.push_back(Text(*arg, depth, below));
    if (args.empty()) return fmt::format("{}::{}", head, expr.type.ToString());
    return fmt::format("{}({})::{}", head, fmt::join(args, ", "), expr.type.ToString());
  }

  bool has_whole_keys_;
  std::map<ColumnId, size_t> numbers_;
};

}  // namespace

std::string CallKey::Fingerprint() const {
  if (parameters.empty()) return name + digest;
  return fmt::format("{}[{}]{}", name, fmt::join(parameters, ","), digest);
}

std::string Fingerprint(const Rel& rel) { return Printer(/*has_whole_keys=*/true).Print(rel, 0); }

std::string Explain(const Rel& rel) { return Printer(/*has_whole_keys=*/false).Print(rel, 0); }

}  // namespace headrace::kernel
