#include "incremental/cdc/adoption.h"

#include <algorithm>

namespace headrace::incremental {
namespace {

bool IsBefore(const Value& a, const Value& b) { return a.Compare(b) < 0; }

/// The one of `versions` whose span holds `sequence`, or null.
const RowVersion* VersionAt(const std::vector<RowVersion>& versions, const Value& sequence) {
  const auto next = std::ranges::upper_bound(versions, sequence, IsBefore, &RowVersion::start);
  if (next == versions.begin()) return nullptr;
  const RowVersion& version = *(next - 1);
  return version.end.is_null() || IsBefore(sequence, version.end) ? &version : nullptr;
}

}  // namespace

Adoption AdoptRow(const Timeline& kept, const RowVersion* row, const ChangeRules& rules) {
  // An event that lists its columns may have left the row's sequence as it was.
  const bool has_sequence = row && !row->start.is_null() && (kept.empty() || !rules.lists_columns);
  const Value sequence = has_sequence ? row->start : kept.empty() ? Value() : kept.back()->sequence;
  Adoption adoption;
  if (row) adoption.events.push_back({sequence, ChangeOp::kUpsert, row->values});
  if (!kept.empty() && !sequence.is_null()) adoption.settled.push_back({sequence, true});
  return adoption;
}

Adoption AdoptVersions(const Timeline& kept, const std::vector<RowVersion>& was,
                       const std::vector<RowVersion>& rows) {
  Adoption adoption;
  std::vector<ChangeEvent>& events = adoption.events;
  for (const RowVersion& row : rows) {
    events.push_back({row.start, ChangeOp::kVersion, row.values});
    if (!row.end.is_null() && !VersionAt(rows, row.end))
      events.push_back({row.end, ChangeOp::kDelete});
  }
  Value erased_start;  // The last event of the history that has gone before the first row.
  for (const ChangeEvent* event : kept) {
    const Value& sequence = event->sequence;
    const RowVersion *row = VersionAt(rows, sequence), *version = VersionAt(was, sequence);
    if (rows.empty() || (version && IsBefore(sequence, rows[0].start))) {
      erased_start = sequence;
    } else if (!row && !version) {
      events.push_back({sequence, ChangeOp::kDelete});
    } else if (!row) {
      adoption.settled.push_back({sequence});
    } else if (version && version->start.Compare(row->start) == 0) {
      // It still tells up to when the version lasted, should a late event fall before it.
      events.push_back({sequence, ChangeOp::kUpsert, row->values});
      if (version->values != row->values || version->end != row->end)
        adoption.settled.push_back({sequence});
    }
  }
  if (!erased_start.is_null()) adoption.settled.push_back({erased_start, true});
  std::ranges::stable_sort(events, IsBefore, &ChangeEvent::sequence);
  const auto is_same = [](const Value& a, const Value& b) { return a.Compare(b) == 0; };
  events.erase(std::ranges::unique(events, is_same, &ChangeEvent::sequence).begin(), events.end());
  return adoption;
}

}  // namespace headrace::incremental
