#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace headrace::dataflow {

/// A StreamCursor that can tell how much its slices so far have left unread.
class ReportsOutstanding {
 public:
  virtual ~ReportsOutstanding() = default;
  /// By the names of the source's metrics, such as `numFilesOutstanding`. It is of the last look at
  /// the source, and makes no new one.
  virtual std::map<std::string, int64_t> Outstanding() const = 0;
};

}  // namespace headrace::dataflow
