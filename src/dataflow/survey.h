#pragma once

#include "dataflow/stream_source.h"

namespace headrace::dataflow {

/// What lies past a position of a stream.
struct Backlog {
  /// "3 files"; empty for nothing.
  std::string unread;
  /// Where they are known.
  std::optional<int64_t> rows;
  std::optional<int64_t> bytes;
  /// Whether an epoch would commit, if only to move the position.
  bool moves = false;
  /// Why the stream cannot go on from there; else empty.
  std::string obstacle;
  /// Whether it fails on a commit that removes rows.
  bool needs_appends = false;
  /// Whether it fails on a full refresh of its table, as one that skips changes does too.
  bool fails_on_full_refresh = false;
};

/// A stream source that can say what it holds without reading rows, and without changing anything
/// here or there. The arguments are those of StreamSource::Open.
class ReportsBacklog {
 public:
  virtual ~ReportsBacklog() = default;

  virtual Backlog Ahead(const std::optional<Position>& position,
                        const std::string& folder) const = 0;
  /// What has been read up to `position` and would not be read again from the start, in words;
  /// empty for nothing.
  virtual std::string Lost(const Position& position, const std::string& folder) const = 0;
};

/// A stream source whose records expire, and that cannot say which it still holds.
class Expiring {
 public:
  virtual ~Expiring() = default;
};

}  // namespace headrace::dataflow
