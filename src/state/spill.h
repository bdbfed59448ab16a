#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "state/record.h"

namespace headrace::state {

/// The entries that memory has no room for, in a RocksDB in the temporary folder. Nothing in it
/// outlives the process. Threads may use it at once, for different key groups.
class Spill {
 public:
  /// About what its write buffers, cache and filters take.
  static constexpr int64_t kMemoryBytes = 80 << 20;

  Spill();
  ~Spill();

  /// For a key that it does not hold.
  void Put(size_t group, const Record& record);
  /// Hands over the entry of `key`, if it has one, and removes it.
  void Take(size_t group, std::string_view key, const RecordVisitor& take);
  /// The same for some of the entries that are due first, and by `time`.
  void TakeEarliest(size_t group, int64_t time, const RecordVisitor& take);
  /// No entry of the group is due before this.
  int64_t earliest(size_t group) const { return groups_[group].earliest; }

  void ForEach(size_t group, const RecordVisitor& visit);

 private:
  class Database;
  struct Group {
    int64_t earliest = kNever;
    /// No key of the index comes before this one; what does has been deleted.
    std::string index_start;
    /// A Bloom filter of the keys that have been put. Most keys that are looked for are new, and it
    /// spares the database most of those until some tens of millions have been added.
    std::vector<uint64_t> seen = std::vector<uint64_t>((1 << 20) / kKeyGroups);
  };

  std::unique_ptr<Database> database_;
  std::vector<Group> groups_{kKeyGroups};
};

}  // namespace headrace::state
