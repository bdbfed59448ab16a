#pragma once

#include <memory>

#include "state/budget.h"
#include "state/due_order.h"
#include "state/entry_table.h"
#include "state/key_list.h"
#include "state/spill.h"

namespace headrace::state {

/// Values by key, each with the time at which it is next due for attention. One thread uses it at a
/// time. An entry stays where it is until it is erased, or until Trim.
class Store {
 public:
  /// Reads `journal` in full.
  Store(Journal journal, Budget& budget);
  ~Store();
  Store(const Store&) = delete;

  Entry* Find(std::string_view key);
  /// A new entry has an empty value, and is to be changed or erased.
  Entry& FindOrAdd(std::string_view key);
  /// The same, and quicker if they are called for each of `keys` in turn.
  Entry* Find(const KeyList& keys, size_t index);
  Entry& FindOrAdd(const KeyList& keys, size_t index);
  void Changed(Entry& entry, int64_t due);
  void Erase(Entry& entry);

  /// The entry that is due first, if it is by `time`.
  Entry* FirstDue(int64_t time);
  void ForEach(const std::function<void(const Record&)>& visit);

  /// Moves entries to disk if memory is over the budget.
  void Trim();

  int64_t size() const { return size_; }
  /// How many entries in memory have changed since the last Save.
  int64_t changed() const { return std::ssize(dirty_); }
  int64_t memory_bytes() const;

  /// Does most of the next Save's work in short steps. During `pause` the store may be used.
  void WriteAhead(const std::function<void()>& pause);
  /// Takes the changes since the last call. When old files have piled up, unchanged entries go with
  /// them: all at once, or if `gradually` a share with each WriteAhead.
  Saved Save(bool gradually);

 private:
  /// Many small tables, so that growing one is no long pause.
  static constexpr size_t kShards = 256;

  EntryTable& ShardOf(size_t hash) { return shards_[hash >> 56]; }
  Entry* Find(std::string_view key, size_t hash);
  Entry& Add(std::string_view key, size_t hash);
  Entry& Insert(std::string_view key, size_t hash);
  Entry& Unspill(const Record& record);
  void Settle(Entry& entry, int64_t due);
  void Unlink(Entry& entry);
  void Write(Entry& entry);
  void Report();
  void WriteDirty(size_t count);
  void RenewIfDue();
  size_t Rewrite(size_t entries_least);

  Journal journal_;
  Budget& budget_;
  std::vector<EntryTable> shards_{kShards};
  DueOrder by_due_;
  std::vector<Entry*> dirty_;
  std::unique_ptr<Spill> spill_;
  int64_t size_ = 0;
  int64_t live_bytes_ = 0;
  int64_t entry_bytes_ = 0;
  int64_t reported_bytes_ = 0;
  size_t next_spilled_ = 0;
  /// The next shard to go to the journal again, while it is being renewed.
  std::optional<size_t> next_rewritten_;
};

}  // namespace headrace::state
