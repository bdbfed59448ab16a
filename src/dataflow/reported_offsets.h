#pragma once

#include <string>

#include "dataflow/stream_source.h"

namespace headrace::dataflow {

/// A stream source whose positions hold more than Spark's progress reports show of them.
class ReportsOffsets {
 public:
  virtual ~ReportsOffsets() = default;
  /// Spark's JSON for the position with that JSON.
  virtual std::string OffsetsIn(const std::string& position) const = 0;
};

/// What a progress report shows of a position of `source`, which may be empty.
inline std::string ReportedOffsets(const StreamSource& source, const std::string& position) {
  const auto* reports = dynamic_cast<const ReportsOffsets*>(&source);
  return reports && !position.empty() ? reports->OffsetsIn(position) : position;
}

}  // namespace headrace::dataflow
