#pragma once

#include <vector>

#include "kernel/batch.h"

namespace headrace::incremental {

/// Whether columns of `type` can be looked up by their values.
bool IsFilterable(const DataType& type);

/// The values that some columns have, to pass over other rows that have none of them.
class KeyFilter {
 public:
  /// For a type that IsFilterable.
  explicit KeyFilter(DataType type) : type_(std::move(type)) {}

  /// NULL is no value.
  void Add(const kernel::ColumnView& column, size_t rows);
  /// Call it once, after the last Add. From then on, threads may share the filter.
  void Seal();

  /// How many values were added, repeats included.
  size_t added() const { return added_; }
  /// In ascending order.
  std::vector<Value> Values() const;
  /// Sets `kept` to the rows that have one of the values, and perhaps a few more.
  void Select(const kernel::ColumnView& column, size_t rows, std::vector<uint32_t>& kept) const;

 private:
  uint64_t BitOf(int64_t number) const;
  uint64_t BitOf(std::string_view text) const;

  DataType type_;
  size_t added_ = 0;
  std::vector<int64_t> numbers_;
  std::vector<std::string> texts_;
  /// A bit for each number from the least on, if they are dense; else one for each hash.
  bool dense_ = false;
  uint64_t bit_count_ = 0;
  std::vector<uint64_t> bits_;
};

}  // namespace headrace::incremental
