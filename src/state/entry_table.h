#pragma once

#include <vector>

#include "state/entry.h"

namespace headrace::state {

/// Owns entries, and finds them by key. Its slots hold the hashes side by side, so a search reads
/// no entry but the one that it finds. A key always comes with the same `hash`.
class EntryTable {
 public:
  EntryTable() = default;
  EntryTable(const EntryTable&) = delete;
  ~EntryTable() { Clear(); }

  size_t size() const { return size_; }

  Entry* Find(std::string_view key, size_t hash) const {
    if (slots_.empty()) return nullptr;
    for (size_t at = Wrap(hash); slots_[at].entry; at = Wrap(at + 1)) {
      if (slots_[at].hash == hash && slots_[at].entry->key() == key) return slots_[at].entry;
    }
    return nullptr;
  }
  /// Ask the processor for what Find will read: the slot, and some time later its entry.
  void PrefetchSlot(size_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[Wrap(hash)]);
  }
  void PrefetchEntry(size_t hash) const {
    if (slots_.empty()) return;
    const Entry* entry = slots_[Wrap(hash)].entry;
    if (!entry) return;
    __builtin_prefetch(entry);
    __builtin_prefetch(entry + 1);
  }
  /// For a key that it does not hold.
  Entry& Add(std::string_view key, size_t hash);
  void Erase(Entry& entry, size_t hash);
  void Clear();

  std::vector<Entry*> Entries() const;

 private:
  struct Slot {
    size_t hash = 0;
    Entry* entry = nullptr;
  };

  size_t Wrap(size_t at) const { return at & (slots_.size() - 1); }
  void Place(Slot slot);

  std::vector<Slot> slots_;  ///< A power of two of them, or none.
  size_t size_ = 0;
};

}  // namespace headrace::state
