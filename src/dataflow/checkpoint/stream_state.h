#pragma once

#include <map>
#include <set>

#include "dataflow/plan/stream_plan.h"
#include "dataflow/stream_source.h"

namespace headrace::dataflow {

/// A stream that a query reads.
struct StreamInput {
  /// What its position and its files are stored under.
  std::string key;
  const StreamSource* source = nullptr;
  /// A digest of what the query computes from this stream alone.
  std::string branch;
};

/// What is stored of a StreamInput, to know it again in a query that has changed.
struct StreamMark {
  std::string Name() const { return reads.empty() ? key : reads; }
  bool operator==(const StreamMark&) const = default;

  std::string key;
  /// The source's description. Format 1 has neither this nor the branch.
  std::string reads;
  std::string branch;
  /// False once it has left the query.
  bool is_read = true;
};

/// All that a streaming query must know to go on after one of its epochs.
struct StreamState {
  struct Operator {
    Traits traits;
    std::vector<std::string> files;
    int64_t first_timer_millis = state::kNever;
    /// As its stage had them. Early checkpoints lack both.
    std::optional<std::vector<StatePart>> parts;
    std::string filters;
    /// The keys of the streams that reach each of its inputs. Format 1 has none.
    std::vector<std::set<std::string>> streams;
  };

  std::optional<Position> PositionOf(const std::string& key) const;

  /// Of each stream, by key. Those that the query no longer reads stay, should it read them again.
  std::map<std::string, Position> positions;
  /// The number of the next epoch.
  int64_t epoch = 0;
  /// The watermark that the last epoch ran with, and the one that it led to.
  int64_t last_watermark_millis = 0;
  int64_t watermark_millis = 0;
  std::vector<Operator> operators;
  /// In the order of the plan.
  std::vector<StreamMark> marks;
};

/// Where, under a query's `folder`, a stream and a stage keep their files.
std::string SourceFolder(const std::string& folder, const std::string& key);
std::string StateFolder(const std::string& folder, size_t stage);

/// Removes the files of earlier epochs that `state` does not name.
void RemoveUnused(storage::FileSystem& files, const std::string& folder, const StreamState& state);

}  // namespace headrace::dataflow
