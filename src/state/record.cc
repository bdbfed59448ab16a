#include "state/record.h"

#include "state/cells.h"

namespace headrace::state {

void Record::Encode(std::string& bytes) const {
  const size_t start = bytes.size();
  const std::string_view held = value.value_or("");
  bytes.resize(start + kOverheadBytes + key.size() + held.size() - (value ? 0 : sizeof(uint32_t)));
  char* at = &bytes[start];
  const auto put = [&](std::string_view cell) {
    StoreFixed<uint32_t>(cell.size(), at + 1);
    at = std::ranges::copy(cell, at + 1 + sizeof(uint32_t)).out;
  };
  put(key);
  value ? put(held) : void(*at++ = 1);
  StoreFixed(due, at + 1);
}

Record Record::Decode(std::string_view& bytes) {
  const auto take = [&] {
    return TakeFixed<bool>(bytes) ? std::nullopt : std::optional(TakeSized(bytes));
  };
  Record record{take().value(), take()};
  TakeFixed<bool>(bytes);
  record.due = TakeFixed<int64_t>(bytes);
  return record;
}

void ForEachRecord(std::string_view encoded, const RecordVisitor& visit) {
  while (!encoded.empty()) visit(Record::Decode(encoded));
}

}  // namespace headrace::state
