#pragma once

#include <deque>
#include <optional>

#include "state/key_list.h"

namespace headrace::incremental {

/// Holds rows in memory, and gives them back by key, in the order of the keys. The rows stay in
/// their batches, and the sort moves only a few bytes for each, which keeps it in the cache.
class RowsByKey {
 public:
  struct Row {
    std::span<const kernel::ColumnView> columns;
    size_t row;
  };

  /// The key is the first `key_columns` of a row.
  explicit RowsByKey(size_t key_columns) : key_columns_(key_columns) {}

  void Add(const kernel::Batch& batch, const state::KeyList& keys);
  /// The rows of a key come in any order.
  void ForEachKey(const std::function<void(std::span<const Row>)>& visit);

 private:
  struct Part {
    kernel::Batch batch;
    state::KeyList keys;
    std::vector<kernel::ColumnView> columns;
  };
  struct Place {
    /// Orders the keys, as far as it differs.
    uint64_t prefix;
    size_t hash;
    uint32_t part;
    uint32_t row;
  };

  std::string_view KeyOf(const Place& place) const;
  /// Takes places with one prefix, sorted by hash.
  void VisitInOrder(std::span<Place> places,
                    const std::function<void(std::span<const Row>)>& visit);

  size_t key_columns_;
  std::deque<Part> parts_;
  std::vector<Place> places_;
  /// What all keys start with, if their first column is text, as "customer-".
  std::optional<std::string_view> common_start_;
  std::vector<Row> rows_;
};

}  // namespace headrace::incremental
