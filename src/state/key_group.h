#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "state/budget.h"
#include "state/due_order.h"
#include "state/entry_table.h"
#include "state/journal.h"
#include "state/spill.h"

namespace headrace::state {

/// The entries of a store whose keys hash to one group, in memory and spilled. While it is unloaded
/// they are only in the journal, and the first use of one reads them all. One thread uses it at a
/// time. `hash` is always that of Context::HashOf.
class alignas(64) KeyGroup {
 public:
  /// What the groups of one store share.
  struct Context {
    size_t HashOf(std::string_view key) const;
    Spill& OpenSpill();

    Journal journal;
    Budget& budget;
    /// Whether keys start with a byte that has no say in their group, as in KeyList.
    bool has_tags;
    std::once_flag spill_opened;
    std::unique_ptr<Spill> spill;
    std::atomic<int64_t> memory_bytes = 0;
    std::atomic<int64_t> peak_bytes = 0;
  };

  KeyGroup(Context& context, size_t number) : context_(context), number_(number) {}

  const EntryTable& table() const { return table_; }
  Entry* Find(std::string_view key, size_t hash) {
    Entry* entry = table_.Find(key, hash);
    return entry || (!spill_ && is_loaded()) ? entry : FindOnDisk(key, hash);
  }
  /// For a key that it does not hold.
  Entry& Add(std::string_view key, size_t hash);
  void Changed(Entry& entry, int64_t due);
  void Erase(Entry& entry);
  /// Takes a record of its journal.
  void Restore(const Record& record);

  bool is_loaded() const { return !unloaded_earliest_; }
  /// Starts out unloaded, with the entries that its journal has.
  void Assume(const Summary::Group& summary);
  Summary::Group Summarize() const { return {size_, live_bytes_, earliest()}; }
  void Load();
  /// False once it has been loaded again and again for few changes, which a spill serves better.
  bool IsWorthUnloading() const;
  void Unload();
  /// About how much more memory it takes once it is loaded.
  int64_t unloaded_bytes() const;

  /// No entry is due before this.
  int64_t earliest() const;
  Entry* FirstDue(int64_t time);
  /// How many entries are due by `time`. If any spilled one is, they all count.
  int64_t CountDue(int64_t time);
  void ForEach(const RecordVisitor& visit);

  /// Brings the budget up to date.
  void Report();
  /// Moves its entries to disk. With `keeps_hot`, large ones that are in use stay.
  void SpillOut(bool keeps_hot);
  /// Frees its entries without a word to the journal.
  void Clear() { table_.Clear(); }

  /// Passes the changed entries to the journal, or with `all` every one.
  void Write(bool all = false);
  /// Ends the count of changed().
  void EndEpoch() { written_ = 0; }

  int64_t size() const { return size_; }
  /// As of the last Report.
  int64_t memory_bytes() const { return reported_bytes_; }
  /// What its entries would take in the journal.
  int64_t live_bytes() const { return live_bytes_ + Record::kOverheadBytes * size_; }
  /// How many entries have changed in this epoch, and how many of them Write has yet to take.
  int64_t changed() const { return written_ + unwritten(); }
  int64_t unwritten() const { return std::ssize(dirty_); }

  /// Set by the thread that uses it, where there are several.
  std::atomic<bool> is_claimed = false;

 private:
  Entry* FindOnDisk(std::string_view key, size_t hash);
  Entry& Insert(std::string_view key, size_t hash);
  Entry& Unspill(const Record& record);
  void Settle(Entry& entry, int64_t due);
  void Unlink(Entry& entry);
  void Log(const Record& record);
  void Log(Entry& entry);

  Context& context_;
  size_t number_;
  EntryTable table_;
  DueOrder by_due_;
  Spill* spill_ = nullptr;
  /// Set while it is unloaded.
  std::optional<int64_t> unloaded_earliest_;
  int64_t changes_since_load_ = 0;
  /// How many times in a row it was unloaded after few changes.
  int idle_loads_ = 0;
  std::vector<Entry*> dirty_;
  /// Records on their way to the journal.
  std::string log_;
  int64_t size_ = 0;
  int64_t written_ = 0;
  int64_t live_bytes_ = 0;
  int64_t entry_bytes_ = 0;
  int64_t reported_bytes_ = 0;
};

}  // namespace headrace::state
