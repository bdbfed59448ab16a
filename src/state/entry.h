#pragma once

#include <cstdint>
#include <string>

namespace headrace::state {

inline constexpr int64_t kNever = INT64_MAX;

/// Keys are hashed into so many groups, whatever the number of threads. No stored form depends on
/// it.
inline constexpr size_t kKeyGroups = 128;
inline size_t KeyGroupOf(size_t hash) { return hash / (SIZE_MAX / kKeyGroups + 1); }

/// A place in the ring of the entries that are due at one time.
struct DueLink {
  DueLink* previous = this;
  DueLink* next = this;
};

/// What a store holds for one key. The key's bytes follow it in memory.
class Entry : DueLink {
 public:
  Entry(const Entry&) = delete;

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size_}; }
  int64_t due() const { return due_; }

  size_t group() const { return group_; }
  /// Whether it has been added, and not changed since.
  bool is_new() const { return !in_journal_ && dirty_at_ == kClean; }

  /// Call StoreView::Changed after altering it.
  std::string value;

 private:
  friend class DueOrder;
  friend class EntryTable;
  friend class KeyGroup;
  static constexpr uint32_t kClean = UINT32_MAX;

  explicit Entry(size_t key_size) : key_size_(key_size) {}

  int64_t due_ = kNever;
  int64_t counted_size_ = 0;
  int64_t counted_capacity_ = 0;
  uint32_t dirty_at_ = kClean;
  bool in_journal_ = false;
  bool is_hot_ = false;
  uint8_t group_ = 0;
  size_t key_size_;
};

}  // namespace headrace::state
