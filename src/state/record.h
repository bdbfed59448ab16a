#pragma once

#include <functional>
#include <optional>
#include <string>

#include "state/entry.h"

namespace headrace::state {

/// What a key holds from now on. Without a value, the key is gone.
struct Record {
  /// What Encode adds to a key and its value.
  static constexpr int64_t kOverheadBytes = 19;

  /// Takes a record from the front of `bytes`.
  static Record Decode(std::string_view& bytes);
  void Encode(std::string& bytes) const;

  std::string_view key;
  std::optional<std::string_view> value;
  int64_t due = kNever;
};

/// The record is valid only during the call.
using RecordVisitor = std::function<void(const Record&)>;

void ForEachRecord(std::string_view encoded, const RecordVisitor& visit);

}  // namespace headrace::state
