#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "kernel/query.h"

// Rows as bytes. A row is its cells in order, each as kernel::AppendKey writes it.
namespace headrace::state {

template <class T>
void AppendFixed(const T& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T LoadFixed(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void StoreFixed(const T& value, char* bytes) {
  std::memcpy(bytes, &value, sizeof value);
}

[[noreturn]] void ThrowCutShort();

/// Each takes from the front of `bytes`, and throws if they end too soon.
inline std::string_view TakeBytes(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) [[unlikely]]
    ThrowCutShort();
  const std::string_view taken(bytes.data(), count);
  bytes.remove_prefix(count);
  return taken;
}
template <class T>
T TakeFixed(std::string_view& bytes) {
  return LoadFixed<T>(TakeBytes(bytes, sizeof(T)).data());
}
/// The reverse of AppendSized.
inline std::string_view TakeSized(std::string_view& bytes) {
  return TakeBytes(bytes, TakeFixed<uint32_t>(bytes));
}
void TakeCell(std::string_view& bytes, kernel::ColumnWriter& out, size_t row);

/// Appends the size of `part`, then `part`.
void AppendSized(std::string_view part, std::string& bytes);

/// The cells that are copied without a look at their type.
enum class CellKind { kStruct, kFourBytes, kEightBytes, kText, kOther };

/// Some adjacent columns of a batch, to be read row by row.
class RowEncoder {
 public:
  RowEncoder(const kernel::Batch& batch, size_t first, size_t count);
  RowEncoder(const RowEncoder&) = delete;

  void Append(size_t row, std::string& bytes) const { bytes += Of(row); }
  /// Valid until the next call.
  std::string_view Of(size_t row) const;
  /// Writes a row at `size` in `buffer`, which grows as needed, and returns where it ends.
  size_t Put(size_t row, std::string& buffer, size_t size) const;

 private:
  /// A column, or a field of structs that have no NULLs.
  struct Step {
    const kernel::ColumnView* column;
    CellKind kind;
  };
  void Plan(const kernel::ColumnView& column);

  std::vector<kernel::ColumnView> columns_;
  std::vector<Step> steps_;
  mutable std::string buffer_;
  mutable std::string other_;
};

/// Fills a batch row by row.
class RowBuilder {
 public:
  explicit RowBuilder(std::vector<DataType> types);

  size_t columns() const { return kinds_.size(); }
  bool full() const { return rows_ == kernel::kBatchRowsMax; }
  bool empty() const { return rows_ == 0; }

  /// Starts a row, and returns its number. The caller fills each of its columns.
  size_t AddRow();
  kernel::ColumnWriter& column(size_t index) { return columns_[index]; }
  /// Fills `count` columns of the last row, from `first` on, from the front of `bytes`.
  void Take(std::string_view& bytes, size_t first, size_t count);

  /// The rows so far, valid until the next AddRow, which starts afresh.
  kernel::Batch& Finish();
  /// Pushes them, if there are any.
  void Flush(kernel::BatchSink& sink);

 private:
  kernel::Batch batch_;
  std::vector<CellKind> kinds_;
  std::vector<kernel::ColumnWriter> columns_;
  size_t rows_ = 0;
};

}  // namespace headrace::state
