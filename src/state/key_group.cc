#include "state/key_group.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/memory_budget.h"
#include "state/key_hash.h"

namespace headrace::state {
namespace {

/// What the table and the allocator add to an entry, and the order to each distinct time.
constexpr int64_t kEntryBytes = sizeof(Entry) + 64;
constexpr int64_t kTimeBytes = 80;
/// Writing an entry of this size out and reading it back for each batch costs more than the batch.
constexpr size_t kLargeEntryBytes = 64 << 10;
constexpr size_t kLogBytesMax = 32 << 10;
constexpr int kIdleLoadsMax = 2;
constexpr int64_t kRecordsBetweenReports = 4096;

}  // namespace

size_t KeyGroup::Context::HashOf(std::string_view key) const {
  return KeyHash(key.substr(has_tags ? 1 : 0));
}

Spill& KeyGroup::Context::OpenSpill() {
  std::call_once(spill_opened, [&] {
    spill = std::make_unique<Spill>();
    budget.bytes += Spill::kMemoryBytes;
  });
  return *spill;
}

void KeyGroup::Assume(const Summary::Group& summary) {
  size_ = summary.entries;
  live_bytes_ = summary.bytes;
  if (size_ > 0) unloaded_earliest_ = summary.earliest;
}

void KeyGroup::Load() {
  if (!std::exchange(unloaded_earliest_, std::nullopt)) return;
  size_ = live_bytes_ = changes_since_load_ = 0;
  const Budget& budget = context_.budget;
  int64_t records = 0;
  context_.journal.ReadGroup(number_, [&](const Record& record) {
    Restore(record);
    if (++records % kRecordsBetweenReports != 0) return;
    Report();
    if (budget.bytes > budget.bytes_max && memory_bytes() > budget.bytes_max / 4)
      SpillOut(/*keeps_hot=*/false);
  });
  Report();
}

bool KeyGroup::IsWorthUnloading() const {
  return !spill_ && context_.journal.is_indexed() && idle_loads_ < kIdleLoadsMax;
}

void KeyGroup::Unload() {
  if (!is_loaded() || size_ == 0) return;
  Write();
  idle_loads_ = changes_since_load_ < size_ / 8 ? idle_loads_ + 1 : 0;
  unloaded_earliest_ = earliest();
  table_.Clear();
  by_due_ = {};
  dirty_.shrink_to_fit();
  entry_bytes_ = 0;
  Report();
}

int64_t KeyGroup::unloaded_bytes() const {
  return is_loaded() ? 0 : live_bytes_ + kEntryBytes * size_;
}

Entry* KeyGroup::FindOnDisk(std::string_view key, size_t hash) {
  if (!is_loaded()) return Load(), Find(key, hash);
  Entry* entry = nullptr;
  spill_->Take(number_, key, [&](const Record& record) { entry = &Unspill(record); });
  return entry;
}

Entry& KeyGroup::Add(std::string_view key, size_t hash) {
  ++size_;
  live_bytes_ += std::ssize(key);
  return Insert(key, hash);
}

Entry& KeyGroup::Insert(std::string_view key, size_t hash) {
  entry_bytes_ += kEntryBytes + std::ssize(key);
  Entry& entry = table_.Add(key, hash);
  entry.group_ = number_;
  return entry;
}

Entry& KeyGroup::Unspill(const Record& record) {
  Entry& entry = Insert(record.key, context_.HashOf(record.key));
  entry.value = *record.value;
  entry.in_journal_ = true;
  entry.is_hot_ = entry.value.size() >= kLargeEntryBytes;
  Settle(entry, record.due);
  live_bytes_ -= entry.counted_size_;
  return entry;
}

void KeyGroup::Restore(const Record& record) {
  const size_t hash = context_.HashOf(record.key);
  Entry* found = Find(record.key, hash);
  Entry& entry = found ? *found : Add(record.key, hash);
  entry.in_journal_ = record.value.has_value();
  entry.is_hot_ = false;
  if (!record.value) return Erase(entry);
  entry.value = *record.value;
  Settle(entry, record.due);
}

void KeyGroup::Settle(Entry& entry, int64_t due) {
  const auto size = std::ssize(entry.value),
             capacity = static_cast<int64_t>(entry.value.capacity());
  live_bytes_ += size - std::exchange(entry.counted_size_, size);
  entry_bytes_ += capacity - std::exchange(entry.counted_capacity_, capacity);
  if (due != entry.due_) by_due_.Move(entry, due);
}

void KeyGroup::Changed(Entry& entry, int64_t due) {
  // An entry is held whole, and once more on its way to the journal.
  if (std::ssize(entry.value) / 2 > context_.budget.bytes_max) {
    throw Error(kOutOfMemory,
                "the state of one key has reached {} MB, which is over half of the memory",
                entry.value.size() >> 20)
        .Hint("give a larger --memory, or use keys that have fewer rows each");
  }
  Settle(entry, due);
  if (entry.dirty_at_ != Entry::kClean) return;
  ++changes_since_load_;
  entry.dirty_at_ = dirty_.size();
  dirty_.push_back(&entry);
}

void KeyGroup::Unlink(Entry& entry) {
  entry_bytes_ -= kEntryBytes + std::ssize(entry.key()) + entry.counted_capacity_;
  by_due_.Move(entry, kNever);
  if (entry.dirty_at_ == Entry::kClean) return;
  dirty_.back()->dirty_at_ = entry.dirty_at_;
  dirty_[entry.dirty_at_] = dirty_.back();
  dirty_.pop_back();
}

void KeyGroup::Erase(Entry& entry) {
  if (entry.in_journal_) Log({entry.key()});
  --size_;
  live_bytes_ -= std::ssize(entry.key()) + entry.counted_size_;
  Unlink(entry);
  table_.Erase(entry, context_.HashOf(entry.key()));
}

int64_t KeyGroup::earliest() const {
  if (unloaded_earliest_) return *unloaded_earliest_;
  return std::min(by_due_.earliest(), spill_ ? spill_->earliest(number_) : kNever);
}

int64_t KeyGroup::CountDue(int64_t time) {
  if (earliest() <= time) Load();
  const bool has_spilled_due = spill_ && spill_->earliest(number_) <= time;
  return by_due_.CountUpTo(time) +
         (has_spilled_due ? size_ - static_cast<int64_t>(table_.size()) : 0);
}

Entry* KeyGroup::FirstDue(int64_t time) {
  if (earliest() <= time) Load();
  while (earliest() <= time && earliest() < by_due_.earliest())
    spill_->TakeEarliest(number_, time, [&](const Record& record) { Unspill(record); });
  return by_due_.earliest() <= time ? by_due_.first() : nullptr;
}

void KeyGroup::ForEach(const RecordVisitor& visit) {
  Load();
  for (const Entry* entry : table_.Entries()) visit({entry->key(), entry->value, entry->due_});
  if (spill_) spill_->ForEach(number_, visit);
}

void KeyGroup::Report() {
  const int64_t bytes = entry_bytes_ + kTimeBytes * by_due_.times();
  const int64_t growth = bytes - std::exchange(reported_bytes_, bytes);
  if (growth == 0) return;
  const int64_t total = context_.memory_bytes += growth;
  if (total > context_.peak_bytes) context_.peak_bytes = total;
  context_.budget.bytes += growth;
}

void KeyGroup::SpillOut(bool keeps_hot) {
  std::vector<Entry*> entries = table_.Entries();
  int64_t kept_bytes = 0;
  std::erase_if(entries, [&](const Entry* entry) {
    // On its way to the database it would take several times the memory that it frees.
    const bool is_huge = entry->value.size() >= kLargeEntryBytes &&
                         entry->dirty_at_ != Entry::kClean &&
                         entry->counted_size_ > context_.budget.bytes_max / 16;
    const bool stays = keeps_hot && (entry->is_hot_ || is_huge);
    kept_bytes += stays ? entry->counted_capacity_ : 0;
    return stays;
  });
  if (entries.empty() || kept_bytes > entry_bytes_ - entry_bytes_ / 4) return;
  spill_ = &context_.OpenSpill();
  std::ranges::sort(entries, {}, &Entry::key);
  const bool takes_all = entries.size() == table_.size();
  for (Entry* entry : entries) {
    if (entry->dirty_at_ != Entry::kClean) Log(*entry);
    spill_->Put(number_, {entry->key(), entry->value, entry->due_});
    Unlink(*entry);
    if (!takes_all) table_.Erase(*entry, context_.HashOf(entry->key()));
  }
  if (takes_all) table_.Clear();
  Report();
}

void KeyGroup::Log(const Record& record) {
  record.Encode(log_);
  if (log_.size() >= kLogBytesMax) context_.journal.Append(number_, std::exchange(log_, {}));
}

void KeyGroup::Log(Entry& entry) {
  Log({entry.key(), entry.value, entry.due_});
  entry.in_journal_ = true;
}

void KeyGroup::Write(bool all) {
  if (all) {
    Load();
    for (Entry* entry : table_.Entries()) {
      if (entry->dirty_at_ == Entry::kClean) Log(*entry);
    }
    if (spill_) spill_->ForEach(number_, [&](const Record& record) { Log(record); });
  }
  for (Entry* entry : dirty_) {
    Log(*entry);
    entry->dirty_at_ = Entry::kClean;
    entry->is_hot_ = false;
  }
  written_ += unwritten();
  dirty_.clear();
  if (!log_.empty()) context_.journal.Append(number_, std::exchange(log_, {}));
}

}  // namespace headrace::state
