#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dataflow/operators/event_times.h"
#include "dataflow/operators/stateful/keyed_operator.h"

namespace headrace::dataflow {

/// How many rows took each number of milliseconds.
using Histogram = std::map<int64_t, int64_t>;

/// What happened in one epoch.
struct EpochReport {
  struct Source {
    std::string description;
    std::string start;  ///< JSON; empty at first.
    std::string end;
    int64_t rows = 0;
    /// What the epoch left unread, as ReportsOutstanding tells it.
    std::map<std::string, int64_t> outstanding;
  };
  struct Operator {
    std::string name;
    KeyedOperator::Counts counts;
    int64_t entries = 0;
    int64_t memory_bytes = 0;
  };
  struct Latencies {
    Histogram queuing;
    Histogram processing;
    Histogram end_to_end;
  };

  /// As Spark's StreamingQueryProgress, without the names of the query.
  std::string ToJson(const std::string& sink, int64_t output_rows) const;

  int64_t epoch = 0;
  /// When the epoch before it began, when it began, when its input was fixed, when its rows had
  /// been written, and when it was committed.
  int64_t previous_micros = 0;
  int64_t start_micros = 0;
  int64_t fixed_micros = 0;
  int64_t written_micros = 0;
  int64_t end_micros = 0;
  std::optional<int64_t> watermark_millis;
  EventTimes::Summary event_times;
  std::vector<Source> sources;
  std::vector<Operator> operators;
  std::optional<Latencies> latencies;
};

}  // namespace headrace::dataflow
