#include "incremental/changes/key_filter.h"

#include <algorithm>
#include <bit>

namespace headrace::incremental {
namespace {

constexpr uint64_t kBitsPerValue = 64;
constexpr uint64_t kDenseBitsMax = uint64_t{1} << 24;

/// Calls `action` with a value of the C++ type of a cell.
template <class Action>
void WithCell(const DataType& type, Action action) {
  const int digits = type.Is(TypeId::kDecimal) ? type.precision() : 0;
  if (type.Is(TypeId::kString)) return action(std::string_view());
  if (type.Is(TypeId::kByte)) return action(int8_t{});
  if (type.Is(TypeId::kShort) || (digits > 0 && digits <= 4)) return action(int16_t{});
  if (type.Is(TypeId::kInt) || type.Is(TypeId::kDate) || (digits > 0 && digits <= 9)) {
    return action(int32_t{});
  }
  action(int64_t{});
}

template <class T>
void KeepDistinct(std::vector<T>& values) {
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

bool IsFilterable(const DataType& type) {
  return type.IsIntegral() || type.Is(TypeId::kString) || type.Is(TypeId::kDate) ||
         type.Is(TypeId::kTimestamp) || type.Is(TypeId::kTimestampNtz) ||
         (type.Is(TypeId::kDecimal) && type.precision() <= 18);
}

void KeyFilter::Add(const kernel::ColumnView& column, size_t rows) {
  WithCell(type_, [&]<class Cell>(Cell) {
    for (size_t row = 0; row < rows; ++row) {
      if (column.IsNull(row)) continue;
      if constexpr (std::is_integral_v<Cell>) {
        numbers_.push_back(column.Get<Cell>(row));
      } else {
        texts_.emplace_back(column.Get<Cell>(row));
      }
    }
  });
  added_ = numbers_.size() + texts_.size();
}

uint64_t KeyFilter::BitOf(int64_t number) const {
  const auto bits = static_cast<uint64_t>(number);
  if (dense_) return std::min(bits - static_cast<uint64_t>(numbers_[0]), bit_count_ - 1);
  return bits * 0x9E37'79B9'7F4A'7C15 >> (std::countl_zero(bit_count_) + 1);
}

uint64_t KeyFilter::BitOf(std::string_view text) const {
  return std::hash<std::string_view>()(text) & (bit_count_ - 1);
}

void KeyFilter::Seal() {
  KeepDistinct(numbers_);
  KeepDistinct(texts_);
  const uint64_t span = numbers_.empty() ? UINT64_MAX
                                         : static_cast<uint64_t>(numbers_.back()) -
                                               static_cast<uint64_t>(numbers_[0]);
  dense_ = span < kDenseBitsMax;
  // The last of the dense bits stays clear, for all numbers outside the span.
  bit_count_ = dense_ ? span + 2 : std::bit_ceil((added_ + 1) * kBitsPerValue);
  bits_.resize(bit_count_ / 64 + 1);
  const auto set = [&](uint64_t bit) { bits_[bit / 64] |= uint64_t{1} << bit % 64; };
  for (const int64_t number : numbers_) set(BitOf(number));
  for (const std::string& text : texts_) set(BitOf(text));
}

std::vector<Value> KeyFilter::Values() const {
  std::vector<Value> values(texts_.begin(), texts_.end());
  values.reserve(values.size() + numbers_.size());
  const bool is_decimal = type_.Is(TypeId::kDecimal);
  for (const int64_t number : numbers_) {
    is_decimal ? values.emplace_back(Int128{number}) : values.emplace_back(number);
  }
  return values;
}

void KeyFilter::Select(const kernel::ColumnView& column, size_t rows,
                       std::vector<uint32_t>& kept) const {
  kept.resize(rows);
  WithCell(type_, [&]<class Cell>(Cell) {
    uint32_t* end = kept.data();
    for (uint32_t row = 0; row < rows; ++row) {
      if (column.IsNull(row)) continue;
      const uint64_t bit = BitOf(column.Get<Cell>(row));
      *end = row;
      end += bits_[bit / 64] >> bit % 64 & 1;
    }
    kept.resize(end - kept.data());
  });
}

}  // namespace headrace::incremental
