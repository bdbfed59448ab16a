#include "incremental/cdc/rows_by_key.h"

#include <algorithm>

#include "formats/cell_numbers.h"

namespace headrace::incremental {
namespace {

bool IsText(const DataType& type) { return type.Is(TypeId::kString) || type.Is(TypeId::kBinary); }

/// A text's first `skipped` bytes are left out.
uint64_t PrefixOf(const kernel::ColumnView& column, size_t row, size_t skipped) {
  if (column.IsNull(row)) return 0;
  if (column.type().IsIntegral())
    return static_cast<uint64_t>(formats::WholeAt(column, row)) ^ uint64_t { 1 } << 63;
  if (!IsText(column.type())) return 0;
  char bytes[sizeof(uint64_t)] = {};
  column.Get<std::string_view>(row).copy(bytes, sizeof bytes, skipped);
  return __builtin_bswap64(state::LoadFixed<uint64_t>(bytes));
}

/// Calls `visit` for each run of elements that are the same as their first.
template <class T>
void ForEachRun(std::span<T> all, const auto& is_same, const auto& visit) {
  while (!all.empty()) {
    size_t count = 1;
    while (count < all.size() && is_same(all[0], all[count])) ++count;
    visit(all.first(count));
    all = all.subspan(count);
  }
}

}  // namespace

void RowsByKey::Add(const kernel::Batch& batch, const state::KeyList& keys) {
  const auto number = static_cast<uint32_t>(parts_.size());
  Part& part = parts_.emplace_back(batch.Clone(), keys);
  for (size_t i = 0; i < batch.columns(); ++i) part.columns.push_back(part.batch.View(i));
  const kernel::ColumnView& first = part.columns[0];
  const bool is_text = IsText(first.type());
  for (uint32_t row = 0; row < keys.size(); ++row) {
    places_.push_back({0, keys.hash(row), number, row});
    if (!is_text || first.IsNull(row)) continue;
    const auto text = first.Get<std::string_view>(row), start = common_start_.value_or(text);
    common_start_ = {start.begin(), std::ranges::mismatch(start, text).in1};
  }
}

std::string_view RowsByKey::KeyOf(const Place& place) const {
  return parts_[place.part].keys.key(place.row);
}

void RowsByKey::ForEachKey(const std::function<void(std::span<const Row>)>& visit) {
  for (Place& at : places_)
    at.prefix = PrefixOf(parts_[at.part].columns[0], at.row, common_start_.value_or("").size());
  std::ranges::sort(places_, {}, [](const Place& at) { return std::pair(at.prefix, at.hash); });
  ForEachRun(
      std::span(places_), [](const Place& a, const Place& b) { return a.prefix == b.prefix; },
      [&](std::span<Place> places) { VisitInOrder(places, visit); });
}

void RowsByKey::VisitInOrder(std::span<Place> places,
                             const std::function<void(std::span<const Row>)>& visit) {
  const auto visit_key = [&](std::span<const Place> of_key) {
    rows_.clear();
    for (const Place& place : of_key) rows_.push_back({parts_[place.part].columns, place.row});
    visit(rows_);
  };
  const auto is_same = [&](const Place& a, const Place& b) {
    return a.hash == b.hash && KeyOf(a) == KeyOf(b);
  };
  if (std::ranges::all_of(places.subspan(1), std::bind_front(is_same, places[0])))
    return visit_key(places);

  // Keys that collide in their hash may still be mixed.
  std::ranges::sort(places, [&](const Place& a, const Place& b) {
    return a.hash != b.hash ? a.hash < b.hash : KeyOf(a) < KeyOf(b);
  });
  std::vector<std::pair<Value, std::span<Place>>> keys;
  ForEachRun(places, is_same, [&](std::span<Place> of_key) {
    Value::Items key;
    for (size_t i = 0; i < key_columns_; ++i)
      key.push_back(parts_[of_key[0].part].columns[i].GetValue(of_key[0].row));
    keys.emplace_back(std::move(key), of_key);
  });
  std::ranges::sort(keys,
                    [](const auto& a, const auto& b) { return a.first.Compare(b.first) < 0; });
  for (const auto& [key, of_key] : keys) visit_key(of_key);
}

}  // namespace headrace::incremental
