#pragma once

#include <deque>

#include "state/key_group.h"
#include "state/key_list.h"

namespace headrace::state {

class Store;

/// Values by key, each with the time at which it is next due for attention: those of one key group
/// of a store, or of all. One thread uses it at a time, and only for the keys that it owns. An
/// entry stays where it is until it is erased, or until Trim.
class StoreView {
 public:
  bool Owns(std::string_view key) const;

  Entry* Find(std::string_view key);
  /// A new entry has an empty value, and is to be changed or erased.
  Entry& FindOrAdd(std::string_view key);
  /// The same, and quicker if they are called for the rows of `keys` in turn.
  Entry* Find(const KeyList& keys, size_t row);
  Entry& FindOrAdd(const KeyList& keys, size_t row);
  void Changed(Entry& entry, int64_t due) { GroupOf(entry).Changed(entry, due); }
  void Erase(Entry& entry) { GroupOf(entry).Erase(entry); }

  /// No entry is due before this.
  int64_t earliest() const;
  /// The entry that is due first, if it is by `time`. It is to be called until it gives null.
  Entry* FirstDue(int64_t time);
  void ForEach(const RecordVisitor& visit);

  /// Moves entries to disk if memory is over the budget.
  void Trim();

 private:
  friend class Store;

  StoreView(Store& store, std::span<KeyGroup* const> owned);

  KeyGroup& GroupOf(const Entry& entry) { return *all_[entry.group()]; }
  KeyGroup& GroupOf(size_t hash) { return *all_[KeyGroupOf(hash)]; }

  Store& store_;
  KeyGroup* const* all_;
  std::span<KeyGroup* const> owned_;
  /// Whether the last call of FirstDue gave an entry, and the group and the time of that.
  bool is_in_run_ = false;
  KeyGroup* last_due_group_ = nullptr;
  int64_t last_due_ = 0;
};

/// The state of one operator, in kKeyGroups key groups with one journal.
class Store {
 public:
  /// Reads a key group when it is first used, or if the journal has no index, all now. `has_tags`
  /// is as in KeyList.
  Store(Journal::Setup journal, Budget& budget, bool has_tags = false);
  ~Store();
  Store(const Store&) = delete;

  /// Not to be used during ForEachGroup.
  StoreView& whole() { return whole_; }
  /// Calls `work` for each key group, on all cores. With `is_final`, no group changes again before
  /// Save.
  void ForEachGroup(bool is_final, const std::function<void(size_t group, StoreView&)>& work);

  /// Reads the key groups that have not been read, on all cores.
  void Load();
  /// About how much memory that would take.
  int64_t unloaded_bytes() const { return Total(&KeyGroup::unloaded_bytes); }
  /// With false, ForEachGroup frees a group as soon as the journal has it, even if there is room.
  /// The next group then takes memory that is still in the processor's cache.
  void SetKeepsGroups(bool keeps) { keeps_groups_ = keeps; }

  int64_t size() const { return Total(&KeyGroup::size); }
  /// How many entries have changed since the last Save.
  int64_t changed() const { return Total(&KeyGroup::changed); }
  /// About the most memory that its entries have taken since the last Save.
  int64_t peak_bytes() const { return context_.peak_bytes; }
  /// About how many entries are due by `time`.
  int64_t EstimateDue(int64_t time);

  /// Does most of the next Save's work in short steps. During `pause` the store may be used.
  void WriteAhead(const std::function<void()>& pause);
  /// Takes the changes since the last call. When old files have piled up, unchanged entries go with
  /// them: all at once, or if `gradually` a share with each WriteAhead.
  Saved Save(bool gradually);

 private:
  friend class StoreView;

  int64_t memory_bytes() const { return context_.memory_bytes; }
  int64_t Total(int64_t (KeyGroup::*count)() const) const;
  /// On all cores, if there are that many `entries` to work on.
  void VisitGroups(int64_t entries, const std::function<void(size_t group)>& visit);
  void RestoreWhole();
  bool IsOver(int64_t bytes_max) const;
  /// `own` is the group that the caller has claimed, or null.
  void Trim(KeyGroup* own, bool may_unload);
  /// Unloads the group, or else spills it.
  void Free(KeyGroup& group, bool may_unload, bool keeps_hot);
  void RenewIfDue();

  KeyGroup::Context context_;
  std::deque<KeyGroup> storage_;
  std::vector<KeyGroup*> groups_;
  StoreView whole_;
  bool keeps_groups_ = true;
  std::atomic<size_t> next_victim_ = 0;
  /// Since freed memory was last given back.
  std::atomic<int64_t> spilled_bytes_ = 0;
  /// The next group to go to the journal again, while it is being renewed.
  std::optional<size_t> next_rewritten_;
};

}  // namespace headrace::state
