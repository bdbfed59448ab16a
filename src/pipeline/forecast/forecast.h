#pragma once

#include "pipeline/graph/graph.h"

// What an update would do, worked out from the code and the warehouse. Nothing here writes.
namespace headrace::pipeline {

struct DatasetForecast {
  /// Of the actions from kUnchanged to kEvolves, a dataset with several flows has the last.
  enum class Action {
    kUnchanged,
    kIncremental,
    kRecomputes,
    kEvolves,
    kNew,
    kFullRefresh,
    kNeedsFullRefresh,
    kExcluded,
    kUnknown,
    kRemoved,
  };

  struct Reading {
    std::string source;
    /// "3 files" and so on; empty for all of it, or for an amount that is not known yet.
    std::string amount;
    std::optional<int64_t> rows;
    std::optional<int64_t> bytes;
  };

  std::string name;
  /// "streaming table" and so on.
  std::string kind;
  Action action = Action::kUnchanged;
  std::vector<std::string> reasons;
  std::vector<Reading> reads;
  /// What becomes of its stored state, if that is kept.
  std::vector<std::string> state;
  /// Whether keeping the state would spare it the full refresh that it needs.
  bool can_keep_state = false;
  std::vector<std::string> warnings;
  /// Whether `run` asks before it goes on, for what the warnings say.
  bool needs_confirmation = false;

  /// Text that changes when its sources gain something; empty if they have nothing for it.
  std::string news;
  /// Whether it has a source that cannot tell.
  bool is_blind = false;
};

struct Forecast {
  /// Each after those that it reads. Temporary views are left out.
  std::vector<DatasetForecast> datasets;
  /// What keeps the pipeline from being resolved, even with the full refreshes that it needs.
  std::vector<Error> errors;
};

Forecast Foresee(warehouse::Warehouse& warehouse, const Definition& definition,
                 const Selection& selection);

}  // namespace headrace::pipeline
