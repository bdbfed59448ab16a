#include "kernel/parquet/leaf_writer.h"

#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace headrace::kernel::parquet {
namespace {

using enum TypeId;

/// A page of this size is compressed while it is still in the processor's cache.
constexpr size_t kPageBytes = 128 << 10;
constexpr size_t kPageBytesMax = 1 << 30;
constexpr size_t kBoundBytesMax = 256;
/// Of all the dictionaries of a file together. It binds only beyond some hundred columns.
constexpr size_t kDictionaryValuesMax = 512 << 10;
constexpr int kChunksBetweenDictionaries = 4;

bool IsText(const DataType& type) { return type.Is(kString) || type.Is(kBinary); }

/// Most strings differ in their first byte, which spares the call of a whole comparison.
bool Less(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty() || a[0] == b[0]) return a < b;
  return static_cast<unsigned char>(a[0]) < static_cast<unsigned char>(b[0]);
}
bool Less(auto a, auto b) { return a < b; }

/// A cell's bytes in the file. `room` holds them if the cell does not.
template <class Cell>
std::string_view Stored(const Cell& cell, size_t decimal_bytes, char (&room)[16]) {
  if constexpr (std::is_same_v<Cell, std::string_view>) {
    return cell;
  } else if constexpr (std::is_same_v<Cell, Int128>) {
    const uint64_t halves[] = {__builtin_bswap64(static_cast<uint64_t>(cell >> 64)),
                               __builtin_bswap64(static_cast<uint64_t>(cell))};
    std::memcpy(room, halves, sizeof room);
    return {room + sizeof room - decimal_bytes, decimal_bytes};
  } else if constexpr (sizeof(Cell) < 4 && !std::is_same_v<Cell, bool>) {
    return {room, BytesOf(int32_t{cell}).copy(room, sizeof(int32_t))};
  } else {
    return BytesOf(cell);
  }
}

void Widen(ColumnBounds& bounds, Value low, Value high) {
  if (low.is_null()) return;
  if (bounds.low.is_null() || low.Compare(bounds.low) < 0) bounds.low = std::move(low);
  if (high.Compare(bounds.high) > 0) bounds.high = std::move(high);
}

void AppendLevels(const std::vector<uint16_t>& levels, uint16_t highest, Bytes& out) {
  if (highest == 0) return;
  const size_t start = out.size();
  out.Append(BytesOf(uint32_t{0}));
  AppendHybrid(levels, std::bit_width(highest), out);
  BytesOf(static_cast<uint32_t>(out.size() - start - 4)).copy(out.data() + start, 4);
}

}  // namespace

LeafWriter::LeafWriter(DataType type, uint16_t definition_max, uint16_t repetition_max,
                       Workspace& workspace)
    : type_(std::move(type)),
      definition_max_(definition_max),
      repetition_max_(repetition_max),
      workspace_(workspace) {
  if (type_.Is(kCalendarInterval)) throw Unsupported("storing an INTERVAL of both months and days");
  if (!type_.Is(kBoolean)) dictionary_.emplace();
  ++workspace_.leaves;
}

void LeafWriter::Add(const ColumnView* column, const Slots& slots) {
  const size_t start = definitions_.size();
  definitions_.resize(start + slots.count, definition_max_);
  for (size_t i = 0; i < slots.definitions.size(); ++i)
    definitions_[start + i] = std::min(slots.definitions[i], definition_max_);
  repetitions_.insert(repetitions_.end(), slots.repetitions.begin(), slots.repetitions.end());
  chunk_.values += static_cast<int64_t>(slots.count);
  chunk_.nulls += static_cast<int64_t>(slots.count - slots.rows.size());
  if (!slots.rows.empty()) AddValues(*column, slots.rows);
  if (plain_.size() >= kPageBytes) FinishDataPage();
}

void LeafWriter::AddValues(const ColumnView& column, std::span<const uint32_t> rows) {
  switch (type_.id()) {
    case kBoolean:
      return AddCells<bool, bool>(column, rows);
    case kByte:
      return AddCells<int8_t, int64_t>(column, rows);
    case kShort:
      return AddCells<int16_t, int64_t>(column, rows);
    case kLong:
    case kTimestamp:
    case kTimestampNtz:
    case kDayTimeInterval:
      return AddCells<int64_t, int64_t>(column, rows);
    case kFloat:
      return AddCells<float, double>(column, rows);
    case kDouble:
      return AddCells<double, double>(column, rows);
    case kString:
    case kBinary:
      return AddCells<std::string_view, std::string_view>(column, rows);
    case kDecimal:
      if (type_.precision() > 18) return AddCells<Int128, Int128>(column, rows);
      if (type_.precision() > 9) return AddCells<int64_t, Int128>(column, rows);
      if (type_.precision() > 4) return AddCells<int32_t, Int128>(column, rows);
      return AddCells<int16_t, Int128>(column, rows);
    default:
      return AddCells<int32_t, int64_t>(column, rows);
  }
}

template <class Cell, class Held>
void LeafWriter::AddCells(const ColumnView& column, std::span<const uint32_t> rows) {
  const size_t decimal_bytes = std::is_same_v<Cell, Int128> ? DecimalBytes(type_.precision()) : 0;
  char room[16];
  Cell least = column.Get<Cell>(rows[0]), most = least;
  bool has_nan = false;
  const auto bound = [&](const Cell& cell) {
    if (Less(cell, least)) least = cell;
    if (Less(most, cell)) most = cell;
    if constexpr (std::is_floating_point_v<Cell>) has_nan |= std::isnan(cell);
  };
  if (dictionary_) {
    const size_t start = numbers_.size();
    numbers_.resize(start + rows.size());
    const size_t values_max = kDictionaryValuesMax / workspace_.leaves;
    size_t done = 0, spared = 0;
    for (size_t known = dictionary_->size(); done < rows.size(); ++done) {
      const Cell cell = column.Get<Cell>(rows[done]);
      const std::string_view value = Stored(cell, decimal_bytes, room);
      const size_t number = dictionary_->Add(value);
      spared += value.size();
      if (number >= known) [[unlikely]] {
        if (number == Dictionary::kFull || number >= values_max) break;
        bound(cell);
        ++known;
      }
      numbers_[start + done] = static_cast<uint16_t>(number);
    }
    numbers_.resize(start + done);
    numbered_bytes_ += spared;
    rows = rows.subspan(done);
    if (!rows.empty()) GiveUpDictionary();
  }
  constexpr bool kIsText = std::is_same_v<Cell, std::string_view>;
  size_t bytes =
      rows.size() * (kIsText ? sizeof(uint32_t) : std::max(sizeof(Cell), sizeof(int32_t)));
  if constexpr (kIsText) {
    for (const uint32_t row : rows) bytes += column.Get<Cell>(row).size();
  }
  char *const start = plain_.Room(bytes), *at = start;
  for (const uint32_t row : rows) {
    const Cell cell = column.Get<Cell>(row);
    bound(cell);
    const std::string_view value = Stored(cell, decimal_bytes, room);
    if constexpr (kIsText)
      at += BytesOf(static_cast<uint32_t>(value.size())).copy(at, sizeof(uint32_t));
    at += value.copy(at, value.size());
  }
  plain_.Advance(at - start);
  Widen(chunk_bounds_, Held{least}, Held{most});
  chunk_bounds_.has_nan |= has_nan;
}

void LeafWriter::AppendPlain(std::string_view value, Bytes& out) const {
  if (IsText(type_)) out.Append(BytesOf(static_cast<uint32_t>(value.size())));
  out.Append(value);
}

void LeafWriter::GiveUpDictionary() {
  for (const uint16_t number : numbers_) AppendPlain((*dictionary_)[number], plain_);
  numbers_.clear();
  numbered_bytes_ = 0;
  dictionary_.reset();
  plain_chunks_ = kChunksBetweenDictionaries;
}

void LeafWriter::FinishDataPage() {
  Bytes& page = workspace_.page;
  AppendLevels(repetitions_, repetition_max_, page);
  AppendLevels(definitions_, definition_max_, page);
  if (dictionary_) {
    const int width = std::max<int>(1, std::bit_width(dictionary_->size() - 1));
    page.Append(BytesOf(static_cast<char>(width)));
    AppendHybrid(numbers_, width, page);
  } else if (type_.Is(kBoolean)) {
    AppendBits(plain_.view(), page);
  } else {
    page.Append(plain_.view());
  }
  FinishPage(dictionary_ ? PageKind::kNumbered : PageKind::kPlain, definitions_.size());
  definitions_.clear();
  repetitions_.clear();
  numbers_.clear();
  numbered_bytes_ = 0;
  plain_.Clear();
}

void LeafWriter::FinishPage(PageKind kind, size_t values) {
  auto& [codec, page, compressed, leaves] = workspace_;
  if (page.size() > kPageBytesMax)
    throw Error("VALUES_TOO_LARGE", "{} values of one column take more than 1 GB", values);
  AppendCompressed(codec, page.view(), compressed);
  const size_t start = pages_.size();
  AppendPageHeader(kind, values, page.size(), compressed.size(), pages_);
  chunk_.raw_bytes += static_cast<int64_t>(pages_.size() - start + page.size());
  pages_.Append(compressed.view());
  page.Clear();
  compressed.Clear();
}

std::optional<std::pair<std::string, std::string>> LeafWriter::EncodedBounds() const {
  const auto& [low, high, has_nan] = chunk_bounds_;
  if (low.is_null() || has_nan) return std::nullopt;
  if (IsText(type_) && std::max(low.text().size(), high.text().size()) > kBoundBytesMax)
    return std::nullopt;
  // The format wants the least zero negative, and the greatest positive.
  const auto encode = [&](const Value& value, double zero) {
    char room[16];
    const auto text = [&](const auto& cell) {
      return std::string(Stored(cell, DecimalBytes(type_.precision()), room));
    };
    if (IsText(type_)) return value.text();
    if (type_.Is(kBoolean)) return text(value.boolean());
    if (type_.IsFloating()) {
      const double real = value.real() == 0 ? zero : value.real();
      return type_.Is(kFloat) ? text(static_cast<float>(real)) : text(real);
    }
    if (type_.Is(kDecimal) && type_.precision() > 18) return text(value.unscaled());
    const int64_t whole =
        type_.Is(kDecimal) ? static_cast<int64_t>(value.unscaled()) : value.integer();
    const bool is_wide = type_.Is(kLong) || type_.Is(kTimestamp) || type_.Is(kTimestampNtz) ||
                         type_.Is(kDayTimeInterval) ||
                         (type_.Is(kDecimal) && type_.precision() > 9);
    return is_wide ? text(whole) : text(static_cast<int32_t>(whole));
  };
  return std::pair(encode(low, -0.0), encode(high, 0.0));
}

ChunkInfo LeafWriter::FinishChunk(const std::function<void(std::string_view)>& write) {
  if (dictionary_ && 2 * dictionary_->size() >= numbers_.size()) {
    GiveUpDictionary();
    plain_chunks_ = 0;
  }
  if (dictionary_) {
    for (size_t i = 0; i < dictionary_->size(); ++i)
      AppendPlain((*dictionary_)[i], workspace_.page);
    FinishPage(PageKind::kDictionary, dictionary_->size());
    chunk_.dictionary_bytes = static_cast<int64_t>(pages_.size());
  }
  if (!definitions_.empty()) FinishDataPage();
  write(pages_.view());
  chunk_.bytes = static_cast<int64_t>(pages_.size());
  chunk_.bounds = EncodedBounds();
  Widen(file_bounds_, chunk_bounds_.low, chunk_bounds_.high);
  file_bounds_.has_nan |= std::exchange(chunk_bounds_, {}).has_nan;
  pages_.Clear();
  if (plain_chunks_ > 0) --plain_chunks_;
  if (plain_chunks_ == 0 && !type_.Is(kBoolean)) dictionary_.emplace();
  return std::exchange(chunk_, {});
}

}  // namespace headrace::kernel::parquet
