#include "state/store.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/scheduler.h"

namespace headrace::state {
namespace {

/// A gradual renewal of the journal takes at most this many checkpoints.
constexpr int64_t kRenewalSteps = 32;
constexpr int64_t kEntriesBetweenPauses = 2048;
constexpr int64_t kParallelEntriesMin = 16 << 10;

std::vector<KeyGroup*> MakeGroups(KeyGroup::Context& context, std::deque<KeyGroup>& storage) {
  std::vector<KeyGroup*> groups;
  for (size_t i = 0; i < kKeyGroups; ++i) groups.push_back(&storage.emplace_back(context, i));
  return groups;
}

/// Keeps other threads from a group.
class Claim {
 public:
  /// Without `waits`, it fails if another thread has the group.
  Claim(KeyGroup& group, bool waits) : group_(group) {
    while (group.is_claimed.exchange(true)) {
      if (!waits) return;
      const BlockingScope blocked;
      group.is_claimed.wait(true);
    }
    is_held_ = true;
  }
  ~Claim() {
    if (!is_held_) return;
    group_.is_claimed = false;
    group_.is_claimed.notify_all();
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  bool is_held() const { return is_held_; }

 private:
  KeyGroup& group_;
  bool is_held_ = false;
};

}  // namespace

StoreView::StoreView(Store& store, std::span<KeyGroup* const> owned)
    : store_(store), all_(store.groups_.data()), owned_(owned) {}

bool StoreView::Owns(std::string_view key) const {
  return std::ranges::count(owned_, all_[KeyGroupOf(store_.context_.HashOf(key))]) > 0;
}

Entry* StoreView::Find(std::string_view key) {
  const size_t hash = store_.context_.HashOf(key);
  return GroupOf(hash).Find(key, hash);
}

Entry& StoreView::FindOrAdd(std::string_view key) {
  const size_t hash = store_.context_.HashOf(key);
  Entry* entry = GroupOf(hash).Find(key, hash);
  return entry ? *entry : GroupOf(hash).Add(key, hash);
}

Entry* StoreView::Find(const KeyList& keys, size_t row) {
  constexpr size_t kLead = 8;
  if (const size_t ahead = row + 2 * kLead; ahead < keys.size())
    GroupOf(keys.hash(ahead)).table().PrefetchSlot(keys.hash(ahead));
  if (const size_t ahead = row + kLead; ahead < keys.size())
    GroupOf(keys.hash(ahead)).table().PrefetchEntry(keys.hash(ahead));
  return GroupOf(keys.hash(row)).Find(keys.key(row), keys.hash(row));
}

Entry& StoreView::FindOrAdd(const KeyList& keys, size_t row) {
  Entry* entry = Find(keys, row);
  return entry ? *entry : GroupOf(keys.hash(row)).Add(keys.key(row), keys.hash(row));
}

int64_t StoreView::earliest() const {
  return std::ranges::min(owned_, {}, &KeyGroup::earliest)->earliest();
}

Entry* StoreView::FirstDue(int64_t time) {
  for (;;) {
    // Entries mostly fall due in runs, which spares a search of all groups for each.
    if (!is_in_run_ || last_due_group_->earliest() != last_due_) {
      last_due_group_ = std::ranges::min(owned_, {}, &KeyGroup::earliest);
      last_due_ = last_due_group_->earliest();
    }
    is_in_run_ = last_due_ <= time && last_due_ != kNever;
    if (!is_in_run_) return nullptr;
    if (Entry* entry = last_due_group_->FirstDue(last_due_)) return entry;
  }
}

void StoreView::ForEach(const RecordVisitor& visit) {
  for (KeyGroup* group : owned_) group->ForEach(visit);
}

void StoreView::Trim() {
  // Operators call this for each entry that they evict, and that changes only its own group.
  if (is_in_run_) {
    last_due_group_->Report();
  } else {
    for (KeyGroup* group : owned_) group->Report();
  }
  // A view of all groups may need any of them for its next row.
  const bool is_one_group = owned_.size() == 1;
  store_.Trim(is_one_group ? owned_[0] : nullptr, /*may_unload=*/is_one_group);
}

Store::Store(Journal::Setup journal, Budget& budget, bool has_tags)
    : context_{Journal(std::move(journal)), budget, has_tags},
      groups_(MakeGroups(context_, storage_)),
      whole_(*this, groups_) {
  try {
    const std::optional<Summary> summary = context_.journal.ReadSummary();
    for (size_t i = 0; summary && i < kKeyGroups; ++i) groups_[i]->Assume(summary->groups[i]);
    if (!summary) RestoreWhole();
  } catch (...) {
    context_.budget.bytes -= memory_bytes() + (context_.spill ? Spill::kMemoryBytes : 0);
    throw;
  }
}

Store::~Store() {
  VisitGroups(memory_bytes() > 0 ? size() : 0, [&](size_t group) { groups_[group]->Clear(); });
  context_.budget.bytes -= memory_bytes() + (context_.spill ? Spill::kMemoryBytes : 0);
}

int64_t Store::Total(int64_t (KeyGroup::*count)() const) const {
  int64_t total = 0;
  for (const KeyGroup* group : groups_) total += (group->*count)();
  return total;
}

void Store::VisitGroups(int64_t entries, const std::function<void(size_t)>& visit) {
  if (entries >= kParallelEntriesMin) return ParallelFor(kKeyGroups, visit);
  for (size_t group = 0; group < kKeyGroups; ++group) visit(group);
}

void Store::RestoreWhole() {
  Journal& journal = context_.journal;
  for (size_t first = 0; first < journal.file_count(); first += ThreadCount()) {
    std::vector<std::array<std::string, kKeyGroups>> files(
        std::min(ThreadCount(), journal.file_count() - first));
    std::atomic<int64_t> records = 0;
    ConcurrentFor(files.size(), files.size(), [&](size_t i) {
      records += journal.Read(first + i, [&](const Record& record) {
        record.Encode(files[i][KeyGroupOf(context_.HashOf(record.key))]);
      });
    });
    VisitGroups(records, [&](size_t number) {
      KeyGroup& group = *groups_[number];
      const Claim claim(group, /*waits=*/true);
      for (const auto& file : files)
        ForEachRecord(file[number], std::bind_front(&KeyGroup::Restore, &group));
      group.Report();
      Trim(&group, /*may_unload=*/false);
    });
  }
}

void Store::Load() {
  if (unloaded_bytes() == 0) return;
  VisitGroups(size(), [&](size_t number) {
    KeyGroup& group = *groups_[number];
    const Claim claim(group, /*waits=*/true);
    group.Load();
    Trim(&group, /*may_unload=*/false);
  });
}

void Store::ForEachGroup(bool is_final, const std::function<void(size_t, StoreView&)>& work) {
  ParallelFor(kKeyGroups, [&](size_t number) {
    KeyGroup& group = *groups_[number];
    const Claim claim(group, /*waits=*/true);
    StoreView view(*this, std::span(groups_).subspan(number, 1));
    work(number, view);
    if (is_final) group.Write();
    group.Report();
    // No group is needed later than this one. Leaving room spares those that have yet to come.
    const int64_t bytes_max = context_.budget.bytes_max;
    if (IsOver(bytes_max - bytes_max / 8))
      return Free(group, /*may_unload=*/true, /*keeps_hot=*/false);
    if (is_final && !keeps_groups_ && group.IsWorthUnloading()) group.Unload();
  });
}

int64_t Store::EstimateDue(int64_t time) {
  constexpr size_t kSampled = 4;
  int64_t count = 0;
  for (KeyGroup* group : std::span(groups_).first(kSampled)) count += group->CountDue(time);
  return count * static_cast<int64_t>(kKeyGroups / kSampled);
}

/// A small store is not to pay for a large one, which trims itself in its turn.
bool Store::IsOver(int64_t bytes_max) const {
  return context_.budget.bytes > bytes_max && memory_bytes() > context_.budget.bytes_max / 16;
}

void Store::Trim(KeyGroup* own, bool may_unload) {
  const int64_t bytes_max = context_.budget.bytes_max;
  for (size_t count = 0; count < kKeyGroups && IsOver(bytes_max); ++count) {
    KeyGroup& victim = *groups_[next_victim_++ % kKeyGroups];
    if (const Claim claim(victim, /*waits=*/false); claim.is_held())
      Free(victim, may_unload, /*keeps_hot=*/true);
  }
  if (own && IsOver(bytes_max) && own->memory_bytes() > bytes_max / 8)
    Free(*own, /*may_unload=*/false, /*keeps_hot=*/true);
}

void Store::Free(KeyGroup& group, bool may_unload, bool keeps_hot) {
  const int64_t before = group.memory_bytes();
  may_unload&& group.IsWorthUnloading() ? group.Unload() : group.SpillOut(keeps_hot);
  // Each thread has a heap of its own, and would keep the room of the entries that it made.
  if ((spilled_bytes_ += before - group.memory_bytes()) < context_.budget.bytes_max / 4) return;
  spilled_bytes_ = 0;
  ::malloc_trim(0);
}

void Store::RenewIfDue() {
  Journal& journal = context_.journal;
  if (next_rewritten_ || (journal.is_indexed() && !journal.IsLong(Total(&KeyGroup::live_bytes))))
    return;
  journal.Renew();
  next_rewritten_ = 0;
}

void Store::WriteAhead(const std::function<void()>& pause) {
  RenewIfDue();
  int64_t share =
              std::max(Total(&KeyGroup::unwritten), size() / kRenewalSteps) + kEntriesBetweenPauses,
          done = 0;
  for (size_t number = 0; number < kKeyGroups; ++number) {
    KeyGroup& group = *groups_[number];
    const bool rewrites = number == next_rewritten_ && share > 0;
    done += rewrites ? group.size() : group.unwritten();
    if (rewrites) share -= group.size(), ++*next_rewritten_;
    group.Write(rewrites);
    if (done < kEntriesBetweenPauses) continue;
    done = 0;
    pause();
  }
}

Saved Store::Save(bool gradually) {
  RenewIfDue();
  const size_t first_rewritten = gradually ? kKeyGroups : next_rewritten_.value_or(kKeyGroups);
  const int64_t entries = first_rewritten < kKeyGroups ? size() : Total(&KeyGroup::unwritten);
  // In real time the rows wait meanwhile, and must not wait for other flows too.
  VisitGroups(gradually ? 0 : entries, [&](size_t number) {
    KeyGroup& group = *groups_[number];
    const bool was_loaded = group.is_loaded();
    group.Write(/*all=*/number >= first_rewritten);
    if (!was_loaded && group.IsWorthUnloading()) group.Unload();
    group.EndEpoch();
  });
  if (next_rewritten_ && (!gradually || next_rewritten_ == kKeyGroups)) {
    context_.journal.Forget();
    next_rewritten_.reset();
  }
  context_.peak_bytes = memory_bytes();
  Summary summary;
  std::ranges::transform(groups_, summary.groups.begin(), &KeyGroup::Summarize);
  return context_.journal.Seal(summary);
}

}  // namespace headrace::state
