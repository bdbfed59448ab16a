#include "state/cells.h"

#include "base/error.h"
#include "kernel/row_key.h"

namespace headrace::state {

namespace {

CellKind KindOf(const DataType& type) {
  using enum TypeId;
  if (type.Is(kInt) || type.Is(kDate)) return CellKind::kFourBytes;
  if (type.Is(kLong) || type.Is(kTimestamp) || type.Is(kDouble)) return CellKind::kEightBytes;
  return type.Is(kString) || type.Is(kBinary) ? CellKind::kText : CellKind::kOther;
}

}  // namespace

void ThrowCutShort() { throw Error("CHECKPOINT_UNREADABLE", "a stored row ends too soon"); }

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
  const DataType& type = column.type();
  const bool is_flat = type.Is(TypeId::kStruct) && !column.may_have_nulls();
  const CellKind kind = is_flat ? CellKind::kStruct : KindOf(type);
  steps_.push_back({&column, kind});
  for (size_t i = 0; is_flat && i < type.fields().size(); ++i) Plan(column.child(i));
}

std::string_view RowEncoder::Of(size_t row) const {
  const size_t size = Put(row, buffer_, 0);
  return {buffer_.data(), size};
}

size_t RowEncoder::Put(size_t row, std::string& buffer, size_t size) const {
  using enum CellKind;
  // There is always room for what each cell has but for a text or another value of varying size.
  const size_t fixed_bytes = steps_.size() * (1 + sizeof(int64_t));
  char* data = buffer.data();
  const auto make_room = [&](size_t bytes) __attribute__((always_inline)) {
    if (size + bytes + fixed_bytes <= buffer.size()) [[likely]]
      return;
    buffer.resize(2 * (size + bytes + fixed_bytes));
    data = buffer.data();
  };
  const auto put_present = [&](auto value) __attribute__((always_inline)) {
    data[size] = 0;
    StoreFixed(value, data + size + 1);
    size += 1 + sizeof value;
  };
  const auto put = [&](std::string_view bytes) __attribute__((always_inline)) {
    make_room(bytes.size());
    size += bytes.copy(data + size, bytes.size());
  };
  make_room(0);
  for (const auto [column, kind] : steps_) {
    if (column->IsNull(row)) {
      data[size++] = 1;
    } else if (kind == kEightBytes) {
      put_present(column->Get<int64_t>(row));
    } else if (kind == kFourBytes) {
      put_present(column->Get<int32_t>(row));
    } else if (kind == kText) {
      const auto text = column->Get<std::string_view>(row);
      put_present(static_cast<uint32_t>(text.size()));
      put(text);
    } else if (kind == kStruct) {
      data[size++] = 0;
    } else {
      other_.clear();
      AppendKey(*column, row, other_);
      put(other_);
    }
  }
  return size;
}

RowBuilder::RowBuilder(std::vector<DataType> types) : batch_(std::move(types)) {
  std::ranges::transform(batch_.types(), std::back_inserter(kinds_), KindOf);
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
  using enum CellKind;
  const size_t row = rows_ - 1;
  std::string_view left = bytes;
  for (size_t i = first; i < first + count; ++i) {
    kernel::ColumnWriter& out = columns_[i];
    if (kinds_[i] == kOther) {
      bytes = left;
      TakeCell(bytes, out, row);
      left = bytes;
    } else if (TakeFixed<char>(left)) {
      out.SetNull(row);
    } else if (kinds_[i] == kText) {
      out.SetString(row, TakeSized(left));
    } else {
      kinds_[i] == kFourBytes ? out.Set(row, TakeFixed<int32_t>(left))
                              : out.Set(row, TakeFixed<int64_t>(left));
    }
  }
  bytes = left;
}

kernel::Batch& RowBuilder::Finish() {
  batch_.SetRows(std::exchange(rows_, 0));
  return batch_;
}

void RowBuilder::Flush(kernel::BatchSink& sink) {
  if (!empty()) sink.Push(Finish());
}

}  // namespace headrace::state
