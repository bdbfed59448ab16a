#pragma once

#include <deque>

#include "dataflow/operators/event_times.h"
#include "dataflow/operators/stateful/keyed_operator.h"
#include "dataflow/output_mode.h"

namespace headrace::dataflow {

struct StageLogic;

/// A streaming query, cut at its stateful operators. What lies between them is stateless, and reads
/// the operators below as sources.
struct StreamPlan {
  /// Where the watermark of some rows comes from: the least of these.
  struct Feed {
    bool from_observer = false;
    std::vector<size_t> from_stages;
  };

  struct Stage {
    std::string name;
    /// The instance for work that stays on one thread, and what makes more.
    std::unique_ptr<KeyedOperator> op;
    OperatorFactory make;
    KeyLayout key;
    Traits traits;
    std::vector<kernel::RelPtr> inputs;
    kernel::SourcePtr output;
    Feed feed;
    std::vector<StatePart> parts;
    /// A digest of the filters before it.
    std::string filters;
    /// Null for LIMIT, and for a processor of the user's.
    std::shared_ptr<const StageLogic> logic;
  };

  /// Throws unless `query` can run as a stream in this mode.
  StreamPlan(const kernel::RelPtr& query, OutputMode mode);

  /// Each comes after those that it reads.
  std::vector<Stage> stages;
  /// It has the columns of the query.
  kernel::RelPtr root;
  std::deque<EventTimes> event_times;
  /// Whether each epoch gives the whole result, and not only what is new.
  bool is_complete = false;
  /// Whether it gives rows that take the place of earlier ones.
  bool has_updates = false;
  /// Whether a move of the watermark can emit or evict anything.
  bool needs_watermark = false;
};

/// The trait that holds the delay of an operator's watermark.
inline constexpr const char* kDelayTrait = "watermark delay";

}  // namespace headrace::dataflow
