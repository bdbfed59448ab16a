#include "state/due_order.h"

namespace headrace::state {

void DueOrder::Move(Entry& entry, int64_t due) {
  if (entry.due_ != kNever) {
    entry.previous->next = entry.next;
    entry.next->previous = entry.previous;
    if (entry.next == entry.previous) rings_.erase(entry.due_);  // Only the ring's head is left.
  }
  entry.due_ = due;
  if (due == kNever) return;
  DueLink& head = rings_.try_emplace(rings_.end(), due)->second;
  entry.previous = head.previous;
  entry.next = &head;
  head.previous->next = &entry;
  head.previous = &entry;
}

int64_t DueOrder::CountUpTo(int64_t time) const {
  int64_t count = 0;
  for (auto ring = rings_.begin(); ring != rings_.end() && ring->first <= time; ++ring) {
    for (const DueLink* link = ring->second.next; link != &ring->second; link = link->next) ++count;
  }
  return count;
}

}  // namespace headrace::state
