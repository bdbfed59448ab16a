#include <bit>
#include <cmath>

#include "functions/binding/call.h"
#include "functions/coercion.h"

namespace headrace::functions {
namespace {

void AppendUnsigned(uint64_t value, std::string& out) {
  const uint64_t swapped = __builtin_bswap64(value);
  out.append(reinterpret_cast<const char*>(&swapped), sizeof swapped);
}

void AppendSortKey(Cell cell, std::string& out) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const DataType& type = cell.type();
  out += cell.null() ? '\1' : '\2';
  if (cell.null()) return;
  if (type.Is(TypeId::kStruct)) {
    for (size_t i = 0; i < type.fields().size(); ++i) AppendSortKey(cell.field(i), out);
  } else if (type.Is(TypeId::kArray)) {
    for (const Cell element : cell.list()) AppendSortKey(element, out);
    out += '\0';
  } else if (type.Is(TypeId::kString) || type.Is(TypeId::kBinary)) {
    for (const char byte : cell.text()) out += {'\1', byte};
    out += '\0';
  } else if (type.IsFloating()) {
    const auto bits = std::bit_cast<uint64_t>(cell.real() + 0.0);
    AppendUnsigned(std::isnan(cell.real()) ? UINT64_MAX : bits & kSign ? ~bits : bits | kSign, out);
  } else {
    const Int128 value = type.Is(TypeId::kDecimal) ? cell.unscaled() : cell.whole();
    AppendUnsigned(static_cast<uint64_t>(value >> 64) ^ kSign, out);
    AppendUnsigned(static_cast<uint64_t>(value), out);
  }
}

}  // namespace

ExprPtr OrderKey(ExprPtr value) {
  if (!value->type.IsNested()) return value;
  const RowFunction key = [](Row& row, Cell cell) -> Text {
    AppendSortKey(cell, row.Buffer());
    return row.buffer;
  };
  return kernel::MakeCall({"order_key"}, key.Body({}), TypeId::kBinary, value->nullable, {value});
}

}  // namespace headrace::functions
