#pragma once

#include <variant>

#include "dataflow/operators/joins/stream_join.h"
#include "dataflow/output_mode.h"

namespace headrace::dataflow {

/// Starts the name of an aggregate that only another engine knows.
inline constexpr std::string_view kRemoteAggregate = "remote ";

/// What a stage's operator was made from, for an engine that keeps the state in its own way. The
/// expressions are over `inputs`.
struct StageLogic {
  struct Deduplication {
    std::vector<kernel::ExprPtr> keys;
    std::vector<kernel::ExprPtr> values;  ///< Those of the output.
    kernel::ExprPtr time;
    std::optional<int64_t> memory_micros;
  };
  struct Aggregation {
    kernel::Group group;
    kernel::ExprPtr time;
    OutputMode mode;
    std::optional<size_t> session_key;
  };
  struct Join {
    kernel::Join::Kind kind;
    JoinTerms terms;
    std::array<JoinSide, 2> sides;
  };

  std::variant<Deduplication, Aggregation, Join> of;
  std::vector<kernel::RelPtr> inputs;
  std::vector<kernel::Column> output;
};

}  // namespace headrace::dataflow
