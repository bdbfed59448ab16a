#pragma once

#include <set>

#include "dataflow/stream_source.h"

namespace headrace::dataflow {

/// How a source relates to the one that stored a position.
enum class Kinship {
  kNone,
  /// It could be taken for that source, but cannot go on from its position.
  kReplacement,
  /// It reads other data, and may keep its progress in the same position.
  kSameKind,
  /// It reads some of the same data.
  kOverlapping,
  kSame,
};

/// A stream source that knows its data by more than its key and its description.
class RecognizesPositions {
 public:
  virtual ~RecognizesPositions() = default;
  /// The arguments are those of StreamSource::Open, and may be of any kind of source.
  virtual Kinship KinshipWith(const Position& position, const std::string& folder) const = 0;
};

/// A stream source whose data comes in named parts, such as files or partitions.
class ListsParts {
 public:
  virtual ~ListsParts() = default;
  /// Those of its parts that `position` has a record of. The arguments are those of
  /// StreamSource::Open, for any source of its kind, and a part has one name in all of those.
  virtual std::set<std::string> PartsIn(const Position& position,
                                        const std::string& folder) const = 0;
};

}  // namespace headrace::dataflow
