#include "incremental/cdc/key_history.h"

#include <algorithm>

#include "formats/debezium.h"

namespace headrace::incremental {
namespace {

/// Fills the NULLs of `value`, within structs too, from `older`. Returns whether it filled any.
bool FillNulls(Value& value, const Value& older, const DataType& type) {
  if (older.is_null()) return false;
  if (value.is_null()) return value = older, true;
  if (!type.Is(TypeId::kStruct)) return false;
  Value::Items fields = value.items();
  bool filled = false;
  for (size_t i = 0; i < fields.size(); ++i)
    filled |= FillNulls(fields[i], older.items()[i], type.fields()[i].type);
  if (filled) value = std::move(fields);
  return filled;
}

/// A row, built from an event and then from older ones.
class Row {
 public:
  Row(const ChangeEvent& event, const ChangeRules& rules, const Schema& payload)
      : values(event.values), rules_(rules), payload_(payload), open_(event.sets) {
    open_.flip();
    for (size_t i = 0; i < open_.size(); ++i) {
      if (open_[i]) values[i] = {};
    }
  }

  /// Takes what the row lacks. No `sets` means all. Returns whether it took anything.
  bool Inherit(const Value::Items& older, const std::vector<bool>& sets) {
    bool took = false;
    for (size_t i = 0; i < values.size(); ++i) {
      if (rules_.ignores_null[i]) took |= FillNulls(values[i], older[i], payload_[i].type);
      if (open_.empty() || !open_[i] || (!sets.empty() && !sets[i])) continue;
      values[i] = older[i];
      open_[i] = false;
      took = true;
    }
    return took;
  }

  Value::Items values;

 private:
  const ChangeRules& rules_;
  const Schema& payload_;
  std::vector<bool> open_;  // The columns that no event so far has listed.
};

/// The row of SCD type 1, if any; and in `used`, newest first, the events that it rests on.
std::vector<RowVersion> Latest(const Timeline& events, const ChangeRules& rules,
                               const Schema& payload, Timeline& used) {
  if (events.empty()) return {};
  used.push_back(events.back());
  if (events.back()->op != ChangeOp::kUpsert) return {};
  Row row(*events.back(), rules, payload);
  for (auto older = events.rbegin() + 1; older != events.rend() && !row.values.empty(); ++older) {
    // A delete also keeps late events from before it out of the row.
    if ((*older)->op != ChangeOp::kUpsert) {
      used.push_back(*older);
      break;
    }
    if (row.Inherit((*older)->values, (*older)->sets)) used.push_back(*older);
  }
  return {{events.back(), std::move(row.values)}};
}

bool SameTracked(const Value::Items& a, const Value::Items& b, const ChangeRules& rules) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (rules.tracked[i] && a[i].Compare(b[i]) != 0) return false;
  }
  return true;
}

std::optional<formats::BinlogPlace> PlaceOf(const ChangeEvent& event) {
  return event.sequence.is_null() ? std::nullopt : formats::BinlogPlace::Of(event.sequence.text());
}

/// Gives `event`, which was sent after all of `ordered`, its place among them, if it is to have
/// one.
void Insert(const ChangeEvent& event, Timeline& ordered) {
  const auto place = PlaceOf(event);
  auto at = ordered.end();
  for (; place && at != ordered.begin(); --at) {
    const auto other = PlaceOf(*at[-1]);
    if (!other || !place->IsWithin(*other)) break;
    if (place->position == other->position) {
      // At the last position, as at one sequence, the later arrival wins.
      if (at == ordered.end()) ordered.back() = &event;
      return;
    }
    if (!place->IsSentNear(*other)) return;
  }
  ordered.insert(at, &event);
}

}  // namespace

std::vector<bool> ColumnsSet(const Value& names, const ChangeTarget& target) {
  // An event with no list sets every column.
  if (names.is_null()) return std::vector<bool>(target.payload.size(), true);
  std::vector<bool> sets = target.rules.is_key;
  for (const Value& name : names.items()) {
    if (const auto at = name.is_null() ? std::nullopt : FindField(target.payload, name.text()))
      sets[*at] = true;
  }
  return sets;
}

std::vector<RowVersion> VersionsOf(const Timeline& events, const ChangeRules& rules,
                                   const Schema& payload) {
  if (Timeline used; !rules.history) return Latest(events, rules, payload, used);
  std::vector<RowVersion> versions;
  for (const ChangeEvent* event : events) {
    RowVersion* open =
        !versions.empty() && versions.back().end.is_null() ? &versions.back() : nullptr;
    if (event->op != ChangeOp::kUpsert) {
      if (open) open->end = event->sequence;
      if (event->op == ChangeOp::kVersion)
        versions.push_back({event, event->values, event->sequence});
      continue;
    }
    Row row(*event, rules, payload);
    if (open) row.Inherit(open->values, {});
    if (open && SameTracked(open->values, row.values, rules)) {
      *open = {event, std::move(row.values), open->start};
      continue;
    }
    if (open) open->end = event->sequence;
    versions.push_back({event, std::move(row.values), event->sequence});
  }
  return versions;
}

void PutInLogOrder(Timeline& events, std::list<ChangeEvent>& moved) {
  if (events.size() < 2 || std::ranges::none_of(events, [](const ChangeEvent* event) {
        return PlaceOf(*event).has_value();
      }))
    return;
  Timeline ordered;
  for (const ChangeEvent* event : events) Insert(*event, ordered);
  // An event that has moved back takes the time of the next, so that sequences still grow.
  for (size_t i = ordered.size() - 1; i-- > 0;) {
    const auto place = PlaceOf(*ordered[i]), next = PlaceOf(*ordered[i + 1]);
    if (!place || !next || place->sent <= next->sent) continue;
    ChangeEvent& copy = moved.emplace_back(*ordered[i]);
    copy.sequence = std::string(next->sent) + ordered[i]->sequence.text().substr(next->sent.size());
    ordered[i] = &copy;
  }
  events = std::move(ordered);
}

Timeline WorthKeeping(const Timeline& events, const ChangeRules& rules, const Schema& payload) {
  // A late event may fall between any two, even where they made one version.
  if (rules.history) return events;
  Timeline used;
  Latest(events, rules, payload, used);
  std::ranges::reverse(used);
  return used;
}

}  // namespace headrace::incremental
