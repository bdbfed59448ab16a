#include "incremental/cdc/value_origin.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "dataflow/plan/lineage.h"

namespace headrace::incremental {
namespace {

/// Views that each use a column twice would double the text with every level.
constexpr size_t kTextMax = 400;

class Tracer {
 public:
  Tracer(const kernel::Rel& query, bool with_functions) : with_functions_(with_functions) {
    ForEachRel(query, [&](const kernel::Rel& rel) { Note(rel); });
  }

  std::string TextOf(const kernel::Expr& expr) {
    if (const auto* column = expr.As<kernel::ColumnRef>()) return TextOf(column->id);
    if (const auto* field = expr.As<kernel::GetField>()) {
      const kernel::Expr& whole = Traced(*expr.args[0]);
      if (whole.Is(kernel::Op::kMakeStruct)) return TextOf(*whole.args[field->index]);
      return TextOf(whole) + "." + Lower(whole.type.fields()[field->index].name);
    }
    if (const auto* literal = expr.As<kernel::Literal>())
      return with_functions_ ? literal->value.Fingerprint() : "";
    std::vector<std::string> args;
    for (const kernel::ExprPtr& arg : expr.args) {
      // The constants of a parser are its schema and its options, which may change freely.
      const bool is_option =
          arg->As<kernel::Literal>() && expr.type.IsNested() && !expr.Is(kernel::Op::kMakeStruct);
      if (std::string text = TextOf(*arg); !text.empty() && !is_option) args.push_back(text);
    }
    const std::string name = with_functions_ ? FunctionOf(expr) : "";
    const std::string text = JoinText(args, ", ");
    return name.empty() ? text : fmt::format("{}({})", name, text);
  }

 private:
  /// Empty for a cast or a subscript.
  static std::string FunctionOf(const kernel::Expr& expr) {
    if (const auto* native = expr.As<kernel::Native>()) return native->name;
    if (const auto* aggregate = expr.As<kernel::Aggregate>()) return aggregate->name;
    const auto* call = expr.As<kernel::Call>();
    const std::string name = call ? call->key.name : "";
    return name.ends_with("cast") || name == "[]" ? "" : name;
  }

  void Note(const kernel::Rel& rel) {
    std::vector<kernel::ExprPtr> values;
    if (rel.As<kernel::Project>() || rel.As<kernel::Group>()) values = ExprsOf(rel);
    if (rel.As<kernel::Generate>()) values_[rel.output.back().id] = {ExprsOf(rel)[0]};
    for (size_t i = 0; i < rel.output.size(); ++i) {
      const kernel::ColumnId id = rel.output[i].id;
      if (const auto* scan = rel.As<kernel::Scan>())
        texts_[id] = Lower(scan->source->schema()[i].name);
      const auto* passed = i < values.size() ? values[i]->As<kernel::ColumnRef>() : nullptr;
      if (i < values.size() && !(passed && passed->id == id)) values_[id] = {values[i]};
      if (!rel.As<kernel::SetOperation>() && !rel.As<kernel::Reuse>()) continue;
      for (const kernel::RelPtr& input : rel.inputs) values_[id].push_back(input->output[i].Ref());
    }
  }

  const kernel::Expr& Traced(const kernel::Expr& expr) {
    const auto* column = expr.As<kernel::ColumnRef>();
    const auto values = column ? values_.find(column->id) : values_.end();
    return values != values_.end() && values->second.size() == 1 ? Traced(*values->second[0])
                                                                 : expr;
  }

  /// The branches of a union count in any order, and once each.
  const std::string& TextOf(kernel::ColumnId id) {
    if (const auto known = texts_.find(id); known != texts_.end()) return known->second;
    std::set<std::string> branches;
    for (const kernel::ExprPtr& value : values_[id]) branches.insert(TextOf(*value));
    const std::string text = JoinText(std::vector(branches.begin(), branches.end()), " or ");
    return texts_[id] = text.size() > kTextMax ? dataflow::Digest(text) : text;
  }

  bool with_functions_;
  std::map<kernel::ColumnId, std::vector<kernel::ExprPtr>> values_;
  std::map<kernel::ColumnId, std::string> texts_;
};

}  // namespace

ValueOrigin ValueOrigin::Of(const kernel::Expr& value, const kernel::Rel& query) {
  return {Tracer(query, false).TextOf(value), Tracer(query, true).TextOf(value)};
}

}  // namespace headrace::incremental
