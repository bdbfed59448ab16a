#pragma once

#include <map>

#include "state/entry.h"

namespace headrace::state {

/// Entries by the time at which they are due, and within one time in the order of their coming.
class DueOrder {
 public:
  /// kNever takes the entry out.
  void Move(Entry& entry, int64_t due);

  int64_t earliest() const { return rings_.empty() ? kNever : rings_.begin()->first; }
  Entry* first() const {
    return rings_.empty() ? nullptr : static_cast<Entry*>(rings_.begin()->second.next);
  }
  int64_t CountUpTo(int64_t time) const;
  int64_t times() const { return std::ssize(rings_); }

 private:
  std::map<int64_t, DueLink> rings_;
};

}  // namespace headrace::state
