#pragma once

#include "base/error.h"
#include "dataflow/operators/plans.h"
#include "dataflow/plan/lineage.h"
#include "dataflow/plan/stream_plan.h"

namespace headrace::dataflow {

/// Builds a StreamPlan, from the top of a query down.
class StagePlanner {
 public:
  /// A stateless plan, which has at least the columns that were asked for.
  struct Part {
    kernel::RelPtr rel;
    StreamPlan::Feed feed;
  };

  StagePlanner(StreamPlan& plan, OutputMode mode) : plan_(plan), mode_(mode) {}

  Part Cut(const kernel::RelPtr& rel, ColumnIds needed);
  /// With just these columns, in this order.
  Part Exactly(const kernel::RelPtr& rel, std::span<const kernel::Column> columns);

 private:
  // In cutter.cc: what needs no state.
  Part CutFilter(const kernel::Rel& rel, const ColumnIds& needed);
  Part CutProject(const kernel::RelPtr& input, std::span<const kernel::Column> output,
                  std::span<const kernel::ExprPtr> exprs, const ColumnIds& needed);
  Part CutSet(const kernel::Rel& rel, const ColumnIds& needed);
  Part CutJoin(const kernel::Rel& rel, const kernel::ExprPtr& condition, const ColumnIds& needed);
  Part CutInput(const kernel::Rel& rel, ColumnIds needed);

  // In cutter_stages.cc.
  Part Deduplicate(const kernel::Rel& rel, Part input, const ColumnIds& needed);
  Part Aggregate(kernel::Group group, std::vector<kernel::Column> output, Part input);
  Part AggregateSets(const kernel::Rel& rel, Part input);
  Part Process(const kernel::Expr& call, const kernel::Column& output, Part input);
  Part Limit(const kernel::Limit& limit, Part input, const ColumnIds& needed);
  Part JoinStreams(const kernel::Rel& rel, const kernel::ExprPtr& condition,
                   std::vector<Part> inputs, const ColumnIds& needed);
  Part AddStage(OperatorPlan made, Traits traits, std::span<const Part> inputs,
                bool is_complete = false);
  /// Adds a part to the state of the last stage.
  StatePart& NotePart(size_t input, const kernel::Column& column, std::string layout);
  void NoteDelays(std::span<const kernel::ExprPtr> times, Traits& traits);

  StreamPlan& plan_;
  OutputMode mode_;
  Lineage lineage_;
  /// The formulas of the filters so far.
  std::string filters_;
  /// The stages whose rows take the place of earlier ones.
  std::set<size_t> updating_;
};

Error NotOnStreams(std::string_view what);
StreamPlan::Feed FeedOf(std::span<const StagePlanner::Part> parts);

}  // namespace headrace::dataflow
