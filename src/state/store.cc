#include "state/store.h"

#include <malloc.h>

#include <algorithm>
#include <span>
#include <utility>

#include "state/key_hash.h"

namespace headrace::state {
namespace {

/// What the table and the allocator add to an entry, and the order to each distinct time.
constexpr int64_t kEntryBytes = sizeof(Entry) + 64;
constexpr int64_t kTimeBytes = 64;
/// A gradual renewal of the journal takes at most this many checkpoints.
constexpr int64_t kRenewalSteps = 32;
constexpr size_t kEntriesBetweenPauses = 2048;

}  // namespace

Store::Store(Journal journal, Budget& budget) : journal_(std::move(journal)), budget_(budget) {
  size_t count = 0;
  journal_.Replay([&](const Record& record) {
    Entry& entry = FindOrAdd(record.key);
    entry.in_journal_ = record.value.has_value();
    if (!record.value) return Erase(entry);
    entry.value = *record.value;
    Settle(entry, record.due);
    if (++count % 1024 == 0) Trim();
  });
}

Store::~Store() { budget_.bytes -= reported_bytes_; }

Entry* Store::Find(std::string_view key) { return Find(key, KeyHash(key)); }

Entry* Store::Find(std::string_view key, size_t hash) {
  Entry* entry = ShardOf(hash).Find(key, hash);
  if (!entry && spill_) spill_->Take(key, [&](const Record& record) { entry = &Unspill(record); });
  return entry;
}

Entry& Store::FindOrAdd(std::string_view key) {
  const size_t hash = KeyHash(key);
  Entry* entry = Find(key, hash);
  return entry ? *entry : Add(key, hash);
}

Entry* Store::Find(const KeyList& keys, size_t index) {
  constexpr size_t kLead = 8;
  if (const size_t ahead = index + 2 * kLead; ahead < keys.size())
    ShardOf(keys.hash(ahead)).PrefetchSlot(keys.hash(ahead));
  if (const size_t ahead = index + kLead; ahead < keys.size())
    ShardOf(keys.hash(ahead)).PrefetchEntry(keys.hash(ahead));
  return Find(keys.key(index), keys.hash(index));
}

Entry& Store::FindOrAdd(const KeyList& keys, size_t index) {
  Entry* entry = Find(keys, index);
  return entry ? *entry : Add(keys.key(index), keys.hash(index));
}

Entry& Store::Add(std::string_view key, size_t hash) {
  ++size_;
  live_bytes_ += std::ssize(key);
  return Insert(key, hash);
}

Entry& Store::Insert(std::string_view key, size_t hash) {
  entry_bytes_ += kEntryBytes + std::ssize(key);
  return ShardOf(hash).Add(key, hash);
}

Entry& Store::Unspill(const Record& record) {
  Entry& entry = Insert(record.key, KeyHash(record.key));
  entry.value = *record.value;
  entry.in_journal_ = true;
  Settle(entry, record.due);
  live_bytes_ -= entry.counted_size_;
  return entry;
}

void Store::Settle(Entry& entry, int64_t due) {
  const auto size = std::ssize(entry.value),
             capacity = static_cast<int64_t>(entry.value.capacity());
  live_bytes_ += size - std::exchange(entry.counted_size_, size);
  entry_bytes_ += capacity - std::exchange(entry.counted_capacity_, capacity);
  if (due != entry.due_) by_due_.Move(entry, due);
}

void Store::Changed(Entry& entry, int64_t due) {
  Settle(entry, due);
  if (entry.dirty_at_ != Entry::kClean) return;
  entry.dirty_at_ = dirty_.size();
  dirty_.push_back(&entry);
}

void Store::Unlink(Entry& entry) {
  entry_bytes_ -= kEntryBytes + std::ssize(entry.key()) + entry.counted_capacity_;
  by_due_.Move(entry, kNever);
  if (entry.dirty_at_ == Entry::kClean) return;
  dirty_.back()->dirty_at_ = entry.dirty_at_;
  dirty_[entry.dirty_at_] = dirty_.back();
  dirty_.pop_back();
}

void Store::Erase(Entry& entry) {
  if (entry.in_journal_) journal_.Add({entry.key()});
  --size_;
  live_bytes_ -= std::ssize(entry.key()) + entry.counted_size_;
  Unlink(entry);
  const size_t hash = KeyHash(entry.key());
  ShardOf(hash).Erase(entry, hash);
}

Entry* Store::FirstDue(int64_t time) {
  while (spill_ && spill_->earliest() <= time && spill_->earliest() < by_due_.earliest())
    spill_->TakeEarliest([&](const Record& record) { Unspill(record); });
  return by_due_.earliest() <= time ? by_due_.first() : nullptr;
}

void Store::ForEach(const std::function<void(const Record&)>& visit) {
  for (const EntryTable& shard : shards_) {
    for (const Entry* entry : shard.Entries()) visit({entry->key(), entry->value, entry->due_});
  }
  if (spill_) spill_->ForEach(visit);
}

void Store::Write(Entry& entry) {
  journal_.Add({entry.key(), entry.value, entry.due_});
  entry.in_journal_ = true;
}

int64_t Store::memory_bytes() const { return entry_bytes_ + kTimeBytes * by_due_.times(); }

void Store::Report() {
  const int64_t bytes = memory_bytes() + (spill_ ? Spill::kMemoryBytes : 0);
  budget_.bytes += bytes - std::exchange(reported_bytes_, bytes);
}

void Store::Trim() {
  // A small store is not to pay for a large one, which trims itself in its turn.
  const auto is_over = [&] {
    Report();
    return budget_.bytes > budget_.bytes_max && memory_bytes() > budget_.bytes_max / 16;
  };
  for (size_t count = 0; count < kShards && is_over(); ++count) {
    if (!spill_) spill_ = std::make_unique<Spill>();
    EntryTable& shard = shards_[next_spilled_++ % kShards];
    std::vector<Entry*> entries = shard.Entries();
    std::ranges::sort(entries, {}, &Entry::key);
    for (Entry* entry : entries) {
      if (entry->dirty_at_ != Entry::kClean) Write(*entry);
      spill_->Put({entry->key(), entry->value, entry->due_});
      Unlink(*entry);
    }
    shard.Clear();
    // Each thread has a heap of its own, and would keep the room of the entries that it made.
    if (next_spilled_ % (kShards / 4) == 0) ::malloc_trim(0);
  }
}

void Store::WriteDirty(size_t count) {
  for (Entry* entry : std::span(dirty_).last(count)) {
    Write(*entry);
    entry->dirty_at_ = Entry::kClean;
  }
  dirty_.resize(dirty_.size() - count);
}

void Store::RenewIfDue() {
  // Entries that move between disk and memory could slip past a gradual renewal.
  if (next_rewritten_ ? !spill_ : !journal_.IsLong(live_bytes_)) return;
  journal_.Renew();
  next_rewritten_ = 0;
}

size_t Store::Rewrite(size_t entries_least) {
  size_t& shard = *next_rewritten_;
  size_t count = 0;
  for (; shard < kShards && count < entries_least; ++shard) {
    for (Entry* entry : shards_[shard].Entries()) {
      if (entry->dirty_at_ == Entry::kClean) Write(*entry);
    }
    count += shards_[shard].size();
  }
  if (shard < kShards) return count;
  if (spill_) spill_->ForEach([&](const Record& record) { journal_.Add(record); });
  journal_.Forget();
  next_rewritten_.reset();
  return count;
}

void Store::WriteAhead(const std::function<void()>& pause) {
  RenewIfDue();
  const size_t share = std::max<size_t>(dirty_.size(), size_ / kRenewalSteps + 1);
  for (size_t done = 0; done < share && next_rewritten_ && !spill_; pause())
    done += Rewrite(kEntriesBetweenPauses);
  for (size_t steps = dirty_.size() / kEntriesBetweenPauses; steps > 0; --steps, pause())
    WriteDirty(std::min(dirty_.size(), kEntriesBetweenPauses));
}

Saved Store::Save(bool gradually) {
  RenewIfDue();
  if (next_rewritten_ && (!gradually || spill_)) Rewrite(SIZE_MAX);
  WriteDirty(dirty_.size());
  return journal_.Seal();
}

}  // namespace headrace::state
