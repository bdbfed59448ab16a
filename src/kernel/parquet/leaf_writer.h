#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernel/batch.h"
#include "kernel/parquet/dictionary.h"
#include "kernel/parquet/metadata.h"
#include "kernel/parquet_writer.h"

namespace headrace::kernel::parquet {

/// The places that a batch has at one level of the schema, with Parquet's two levels for each.
struct Slots {
  /// The definition level of a slot that has a row of the column.
  static constexpr uint16_t kPresent = UINT16_MAX;

  size_t count = 0;
  std::span<const uint16_t> definitions;  ///< None if all are present.
  std::span<const uint16_t> repetitions;  ///< None outside arrays and maps.
  std::span<const uint32_t> rows;         ///< Of those that are present.
};

/// What the leaves of one file share.
struct Workspace {
  Codec codec;
  Bytes page;
  Bytes compressed;
  size_t leaves = 0;
};

/// Encodes one leaf in a single pass: as numbers into a dictionary while that stays small, and
/// otherwise as plain values.
class LeafWriter {
 public:
  LeafWriter(DataType type, uint16_t definition_max, uint16_t repetition_max, Workspace& workspace);

  /// `column` may be null if no slot is present.
  void Add(const ColumnView* column, const Slots& slots);
  /// Ends a row group. Its bytes go to `write`.
  ChunkInfo FinishChunk(const std::function<void(std::string_view)>& write);

  /// As they would be without a dictionary and compression.
  size_t chunk_bytes() const {
    return chunk_.raw_bytes + plain_.size() + numbered_bytes_ + 2 * definitions_.size();
  }
  /// Of the chunks that are finished.
  const ColumnBounds& bounds() const { return file_bounds_; }

 private:
  void AddValues(const ColumnView& column, std::span<const uint32_t> rows);
  template <class Cell, class Held>
  void AddCells(const ColumnView& column, std::span<const uint32_t> rows);
  void AppendPlain(std::string_view value, Bytes& out) const;
  void GiveUpDictionary();
  void FinishDataPage();
  void FinishPage(PageKind kind, size_t values);
  std::optional<std::pair<std::string, std::string>> EncodedBounds() const;

  DataType type_;
  uint16_t definition_max_;
  uint16_t repetition_max_;
  Workspace& workspace_;

  // Of the page.
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;
  std::vector<uint16_t> numbers_;
  size_t numbered_bytes_ = 0;  // What `numbers_` stand for.
  Bytes plain_;

  // Of the chunk.
  std::optional<Dictionary> dictionary_;
  Bytes pages_;
  ChunkInfo chunk_;
  ColumnBounds chunk_bounds_;

  /// How many more chunks go without trying a dictionary.
  int plain_chunks_ = 0;
  ColumnBounds file_bounds_;
};

}  // namespace headrace::kernel::parquet
