#include "dataflow/checkpoint/consequences.h"

#include "base/error.h"
#include "base/text.h"
#include "dataflow/checkpoint/fit.h"
#include "dataflow/operators/plans.h"
#include "kernel/evaluator.h"
#include "types/value_text.h"

namespace headrace::dataflow {
namespace {

using kernel::ExprPtr;

/// Follows columns that are NULL up through a plan.
class Nulls {
 public:
  Nulls(const StreamPlan& plan, const ColumnIds& ids) : plan_(plan), ids_(ids) {
    const auto note = [&](const kernel::Rel& rel) {
      const auto* project = rel.As<kernel::Project>();
      for (size_t i = 0; project && i < rel.output.size(); ++i) {
        const auto* ref = project->exprs[i]->As<kernel::ColumnRef>();
        if (!ref || ref->id != rel.output[i].id) made_by_[rel.output[i].id] = project->exprs[i];
      }
    };
    ForEachRel(*plan.root, note);
    for (const StreamPlan::Stage& stage : plan.stages) {
      for (const kernel::RelPtr& input : stage.inputs) ForEachRel(*input, note);
    }
  }

  /// "`top` is NULL" and so on, for the columns of the query and for its filters.
  std::vector<std::string> Effects(const Schema& columns) {
    std::vector<std::string> effects;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const ExprPtr value = Affected(plan_.root->output[i].Ref()))
        effects.push_back(fmt::format("`{}` is {}", columns[i].name, ValueText(value)));
    }
    // A filter below a join has seen the real value.
    ForEachRel(*plan_.root, [&](const kernel::Rel& rel) {
      const auto* filter = rel.As<kernel::Filter>();
      if (const ExprPtr test = filter ? Affected(filter->condition) : nullptr)
        effects.push_back("a filter's condition is " + ValueText(test));
    });
    return effects;
  }

 private:
  /// `expr` with the NULLs put in; null if it reads none of them.
  ExprPtr Affected(const ExprPtr& expr) {
    bool is_affected = false;
    const ExprPtr value = Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      const auto* ref = part->As<kernel::ColumnRef>();
      if (!ref) return nullptr;
      if (!known_.contains(ref->id)) {
        known_[ref->id] = ids_.contains(ref->id)       ? kernel::MakeLiteral({}, part->type)
                          : made_by_.contains(ref->id) ? Affected(made_by_[ref->id])
                                                       : nullptr;
      }
      is_affected |= known_[ref->id] != nullptr;
      return known_[ref->id];
    });
    return is_affected ? value : nullptr;
  }

  static std::string ValueText(const ExprPtr& expr) {
    if (!IsConstant(*expr)) return "computed with that NULL";
    try {
      const Value value = kernel::EvaluateConstant(expr);
      return value.is_null() ? "NULL" : Excerpt(FormatValue(value, expr->type));
    } catch (const Error& error) {
      return "an error, " + error.error_class();
    }
  }

  const StreamPlan& plan_;
  const ColumnIds& ids_;
  std::map<kernel::ColumnId, ExprPtr> made_by_;
  std::map<kernel::ColumnId, ExprPtr> known_;
};

/// "the groups that are open now" and so on.
std::string EntriesOf(const StreamPlan::Stage& stage) {
  if (stage.inputs.size() == 2) return "the rows that wait in the join now";
  if (stage.traits.at("operator") != "aggregation") return "the keys that are stored now";
  return stage.traits.at(kDelayTrait) == "none" ? "the groups that exist now, which never close,"
                                                : "the groups that are open now";
}

std::string DelayChange(const std::string& from, const std::string& to, const StreamState& state) {
  if (from == "none")
    return "the keys that are stored now stay for good, and late rows are dropped";
  if (to == "none") return "the keys that are stored now stay for good, and no row is late";
  return fmt::format(
      "the watermark stays at {} UTC until a row's time less the new delay, {}, passes it; what it "
      "has closed stays closed, and what is stored keeps its end",
      FormatValue(state.watermark_millis * 1000, TypeId::kTimestamp), to);
}

void AddParts(const std::vector<StatePart>& stored, const StreamPlan::Stage& stage,
              const StreamPlan& plan, const Schema& columns, std::vector<std::string>& sentences) {
  const PartSources sources = MatchParts(stored, stage.parts);
  const std::string entries = EntriesOf(stage);
  ColumnIds new_ids;
  std::vector<std::string> added, removed;
  for (size_t i = 0; const StatePart& part : stage.parts) {
    if (const std::optional<size_t>& from = sources[i++]; !from) {
      new_ids.insert(part.column);
      added.push_back(part.name);
    } else if (stored[*from].formula != part.formula) {
      sentences.push_back(
          fmt::format("{} keep what the earlier expression gave for {}", entries, part.name));
    }
  }
  for (size_t i = 0; i < stored.size(); ++i) {
    if (std::ranges::count(sources, i) == 0) removed.push_back(stored[i].name);
  }
  if (!removed.empty())
    sentences.push_back(fmt::format("{} lose {}", entries, JoinText(removed, ", ")));
  if (added.empty()) return;
  const std::vector<std::string> effects = Nulls(plan, new_ids).Effects(columns);
  sentences.push_back(fmt::format("{} hold NULL for {}{}{}; later ones have it in full", entries,
                                  JoinText(added, ", "), effects.empty() ? "" : ", so for them ",
                                  JoinText(effects, " and ")));
}

}  // namespace

std::vector<std::string> ConsequencesOf(const StreamState& state, const StreamPlan& plan,
                                        const Schema& columns) {
  std::vector<std::string> sentences;
  for (size_t i = 0; i < state.operators.size(); ++i) {
    const StreamState::Operator& stored = state.operators[i];
    const StreamPlan::Stage& stage = plan.stages[i];
    if (const auto delay = stage.traits.find(kDelayTrait); delay != stage.traits.end()) {
      const std::string& was = stored.traits.at(kDelayTrait);
      if (was != delay->second) sentences.push_back(DelayChange(was, delay->second, state));
    }
    if (!stored.parts) continue;
    if (stored.filters != stage.filters) {
      sentences.push_back(fmt::format(
          "{} stay as the earlier filters left them; the new filters apply to rows from here on",
          EntriesOf(stage)));
    }
    AddParts(*stored.parts, stage, plan, columns, sentences);
  }
  return sentences;
}

}  // namespace headrace::dataflow
