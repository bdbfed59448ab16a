#include "state/cells.h"

#include "base/error.h"
#include "kernel/row_key.h"

namespace headrace::state {

std::string_view TakeBytes(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) throw Error("CHECKPOINT_UNREADABLE", "a stored row ends too soon");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string_view TakeSized(std::string_view& bytes) {
  return TakeBytes(bytes, TakeFixed<uint32_t>(bytes));
}

void AppendSized(std::string_view part, std::string& bytes) {
  AppendFixed(static_cast<uint32_t>(part.size()), bytes);
  bytes += part;
}

void TakeCell(std::string_view& bytes, kernel::ColumnWriter& out, size_t row) {
  if (TakeFixed<char>(bytes)) return out.SetNull(row);
  const auto take_children = [&](size_t at) {
    for (size_t i = 0; i < out.type().fields().size(); ++i) TakeCell(bytes, out.child(i), at);
  };
  switch (out.type().id()) {
    case TypeId::kBoolean:
    case TypeId::kByte:
      return out.Set(row, TakeFixed<int8_t>(bytes));
    case TypeId::kShort:
      return out.Set(row, TakeFixed<int16_t>(bytes));
    case TypeId::kVoid:
    case TypeId::kInt:
    case TypeId::kFloat:
    case TypeId::kDate:
    case TypeId::kYearMonthInterval:
      return out.Set(row, TakeFixed<int32_t>(bytes));
    case TypeId::kLong:
    case TypeId::kDouble:
    case TypeId::kTimestamp:
    case TypeId::kTimestampNtz:
    case TypeId::kDayTimeInterval:
      return out.Set(row, TakeFixed<int64_t>(bytes));
    case TypeId::kDecimal:
      return out.SetDecimal(row, TakeFixed<Int128>(bytes));
    case TypeId::kCalendarInterval:
      return out.Set(row, TakeFixed<CalendarInterval>(bytes));
    case TypeId::kString:
    case TypeId::kBinary:
    case TypeId::kVariant:
      return out.SetString(row, TakeSized(bytes));
    case TypeId::kStruct:
      return take_children(row);
    case TypeId::kArray:
    case TypeId::kMap: {
      const auto length = TakeFixed<uint64_t>(bytes);
      std::string_view least = bytes;
      TakeBytes(least, length);  // Each element has a byte, so a damaged length takes no memory.
      const size_t first = out.AddElements(length);
      out.Set(row, kernel::ListEntry{first, length});
      for (size_t element = first; element < first + length; ++element) take_children(element);
    }
  }
}

RowEncoder::RowEncoder(const kernel::Batch& batch, size_t first, size_t count) {
  for (size_t i = first; i < first + count; ++i) columns_.push_back(batch.View(i));
  for (const kernel::ColumnView& column : columns_) Plan(column);
}

void RowEncoder::Plan(const kernel::ColumnView& column) {
  using enum TypeId;
  using Kind = Step::Kind;
  const DataType& type = column.type();
  Kind kind = Kind::kOther;
  if (type.Is(kStruct) && !column.may_have_nulls()) kind = Kind::kStruct;
  if (type.Is(kInt) || type.Is(kDate)) kind = Kind::kFourBytes;
  if (type.Is(kLong) || type.Is(kTimestamp) || type.Is(kDouble)) kind = Kind::kEightBytes;
  if (type.Is(kString) || type.Is(kBinary)) kind = Kind::kText;
  steps_.push_back({&column, kind});
  for (size_t i = 0; kind == Kind::kStruct && i < type.fields().size(); ++i) Plan(column.child(i));
}

std::string_view RowEncoder::Of(size_t row) const {
  const size_t size = Put(row, buffer_, 0);
  return {buffer_.data(), size};
}

size_t RowEncoder::Put(size_t row, std::string& buffer, size_t size) const {
  using enum Step::Kind;
  const auto put = [&](std::string_view bytes) __attribute__((always_inline)) {
    if (size + bytes.size() > buffer.size()) [[unlikely]]
      buffer.resize(2 * (size + bytes.size()));
    size += bytes.copy(buffer.data() + size, bytes.size());
  };
  const auto put_present = [&](auto value) __attribute__((always_inline)) {
    char cell[1 + sizeof value] = {};
    StoreFixed(value, cell + 1);
    put({cell, sizeof cell});
  };
  for (const auto& [column, kind] : steps_) {
    if (kind == kOther || column->IsNull(row)) {
      other_.clear();
      AppendKey(*column, row, other_);
      put(other_);
    } else if (kind == kStruct) {
      constexpr char kPresent = 0;
      put({&kPresent, 1});
    } else if (kind == kText) {
      const auto text = column->Get<std::string_view>(row);
      put_present(static_cast<uint32_t>(text.size()));
      put(text);
    } else {
      kind == kFourBytes ? put_present(column->Get<int32_t>(row))
                         : put_present(column->Get<int64_t>(row));
    }
  }
  return size;
}

size_t RowBuilder::AddRow() {
  if (rows_ == 0) {
    batch_.Reset();
    columns_.clear();
    for (size_t i = 0; i < batch_.columns(); ++i) columns_.push_back(batch_.Writer(i));
  }
  return rows_++;
}

void RowBuilder::Take(std::string_view& bytes, size_t first, size_t count) {
  for (size_t i = first; i < first + count; ++i) TakeCell(bytes, columns_[i], rows_ - 1);
}

kernel::Batch& RowBuilder::Finish() {
  batch_.SetRows(std::exchange(rows_, 0));
  return batch_;
}

void RowBuilder::Flush(kernel::BatchSink& sink) {
  if (!empty()) sink.Push(Finish());
}

}  // namespace headrace::state
