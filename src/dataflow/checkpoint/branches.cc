#include "dataflow/checkpoint/branches.h"

#include <algorithm>

#include "base/text.h"
#include "dataflow/operators/plans.h"
#include "dataflow/plan/lineage.h"

namespace headrace::dataflow {
namespace {

using kernel::ExprPtr;
using kernel::Rel;
using kernel::RelPtr;
using Kind = kernel::Join::Kind;
using Streams = std::set<const StreamSource*>;

const StreamSource* StreamOf(const Rel& rel) {
  const auto* scan = rel.As<kernel::Scan>();
  return scan ? dynamic_cast<const StreamSource*>(scan->source.get()) : nullptr;
}

/// Gives each stream the formulas of the conditions and the results that depend on no other.
class BranchFinder {
 public:
  std::vector<StreamInput> Run(const Rel& query) {
    CreditColumns(query);
    for (StreamInput& input : inputs_) {
      const std::set<std::string>& formulas = formulas_[input.source];
      input.branch = Digest(JoinText(std::vector(formulas.begin(), formulas.end()), "\n"));
    }
    return std::move(inputs_);
  }

 private:
  const Streams& Visit(const Rel& rel) {
    if (const auto known = under_.find(&rel); known != under_.end()) return known->second;
    Streams streams;
    for (const RelPtr& input : rel.inputs) streams.merge(Streams(Visit(*input)));
    if (rel.As<kernel::Scan>()) lineage_.NoteScan(rel, /*numbers_streams=*/false);
    if (const StreamSource* stream = StreamOf(rel)) {
      if (!formulas_.contains(stream)) inputs_.push_back({"", stream});
      formulas_[stream];
      streams.insert(stream);
      for (const kernel::Column& column : rel.output) origins_[column.id] = streams;
    }
    std::vector<ExprPtr> values = ExprsOf(rel);
    if (rel.As<kernel::Filter>() || rel.As<kernel::Join>()) {
      for (const ExprPtr& term : kernel::Conjuncts(values.empty() ? nullptr : values[0]))
        Credit(*term, streams);
    } else if (rel.As<kernel::Generate>()) {
      Note(rel.output.back(), *values[0]);
    } else if (rel.As<kernel::SetOperation>()) {
      for (const RelPtr& input : rel.inputs) CreditColumns(*input);
      for (const kernel::Column& column : rel.output) origins_[column.id] = streams;
    } else if (!rel.inputs.empty() && !rel.As<kernel::Sort>()) {
      if (rel.As<kernel::Reuse>()) values = RefsOf(rel.inputs[0]->output);
      for (size_t i = 0; i < values.size(); ++i) Note(rel.output[i], *values[i]);
    }
    return under_[&rel] = std::move(streams);
  }

  Streams OriginsOf(const kernel::Expr& value) {
    ColumnIds ids;
    AddRefs(value, ids);
    Streams origins;
    for (const kernel::ColumnId id : ids) origins.merge(Streams(origins_[id]));
    return origins;
  }

  void Note(const kernel::Column& column, const kernel::Expr& value) {
    origins_[column.id] = OriginsOf(value);
    lineage_.Note(column, value);
  }

  /// A constant counts for the streams around it.
  void Credit(const kernel::Expr& value, const Streams& around) {
    Streams origins = OriginsOf(value);
    if (origins.empty()) origins = around;
    if (origins.size() == 1) formulas_[*origins.begin()].insert(lineage_.FormulaOf(value));
  }

  void CreditColumns(const Rel& rel) {
    const Streams& streams = Visit(rel);
    for (const kernel::Column& column : rel.output) Credit(*column.Ref(), streams);
  }

  Lineage lineage_;
  std::vector<StreamInput> inputs_;
  std::map<const Rel*, Streams> under_;
  std::map<kernel::ColumnId, Streams> origins_;
  std::map<const StreamSource*, std::set<std::string>> formulas_;
};

class Reorderer {
 public:
  explicit Reorderer(const std::map<const kernel::Source*, size_t>& ranks) : ranks_(ranks) {}

  /// With its columns in their first order.
  RelPtr Exactly(const RelPtr& rel) {
    const RelPtr made = Visit(rel).rel;
    if (std::ranges::equal(made->output, rel->output, {}, &kernel::Column::id, &kernel::Column::id))
      return made;
    return MakeRel(kernel::Project{RefsOf(rel->output)}, {made}, rel->output);
  }

 private:
  static constexpr size_t kUnranked = SIZE_MAX;

  struct Ranked {
    RelPtr rel;
    size_t rank = kUnranked;
  };

  /// Returns whether any input has moved.
  static bool Sort(std::vector<Ranked>& inputs) {
    std::vector<Ranked> ranked;
    std::ranges::copy_if(inputs, std::back_inserter(ranked),
                         [](const Ranked& input) { return input.rank != kUnranked; });
    if (std::ranges::is_sorted(ranked, {}, &Ranked::rank)) return false;
    std::ranges::stable_sort(ranked, {}, &Ranked::rank);
    for (auto next = ranked.begin(); Ranked& input : inputs) {
      if (input.rank != kUnranked) input = *next++;
    }
    return true;
  }

  Ranked Visit(const RelPtr& rel) {
    if (const auto rank = ranks_.find(StreamOf(*rel)); rank != ranks_.end())
      return {rel, rank->second};
    if (!rel->is_stream || rel->inputs.empty()) return {rel};
    if (const auto known = made_.find(rel.get()); known != made_.end()) return known->second;
    const auto* set = rel->As<kernel::SetOperation>();
    const bool by_position = set || rel->As<kernel::Reuse>();
    std::vector<Ranked> inputs;
    for (const RelPtr& input : rel->inputs)
      inputs.push_back({by_position ? Exactly(input) : Visit(input).rel, Visit(input).rank});
    Rel::Node node = rel->node;
    auto* join = std::get_if<kernel::Join>(&node);
    const bool pairs = join && join->kind != Kind::kSemi && join->kind != Kind::kAnti;
    if (set && set->kind == kernel::SetOperation::Kind::kUnion) Sort(inputs);
    if (pairs && Sort(inputs) && (join->kind == Kind::kLeft || join->kind == Kind::kRight))
      join->kind = join->kind == Kind::kLeft ? Kind::kRight : Kind::kLeft;

    std::vector<RelPtr> rels;
    std::ranges::transform(inputs, std::back_inserter(rels), &Ranked::rel);
    const size_t rank = std::ranges::min(inputs, {}, &Ranked::rank).rank;
    if (rels == rel->inputs) return made_[rel.get()] = {rel, rank};
    const bool makes_columns =
        by_position || rel->As<kernel::Project>() || rel->As<kernel::Group>();
    std::vector<kernel::Column> output = makes_columns ? rel->output : rels[0]->output;
    if (pairs) std::ranges::copy(rels[1]->output, std::back_inserter(output));
    if (rel->As<kernel::Generate>()) output.push_back(rel->output.back());
    return made_[rel.get()] = {MakeRel(std::move(node), std::move(rels), std::move(output)), rank};
  }

  const std::map<const kernel::Source*, size_t>& ranks_;
  std::map<const Rel*, Ranked> made_;
};

}  // namespace

std::vector<StreamInput> BranchesOf(const Rel& query) { return BranchFinder().Run(query); }

RelPtr Reordered(const RelPtr& query, const std::map<const kernel::Source*, size_t>& ranks) {
  return Reorderer(ranks).Exactly(query);
}

}  // namespace headrace::dataflow
