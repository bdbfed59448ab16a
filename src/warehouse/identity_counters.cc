#include "warehouse/identity_counters.h"

#include "base/error.h"

namespace headrace::warehouse {

void IdentityCounters::ContinueFrom(const Schema& table) {
  const std::lock_guard lock(mutex_);
  for (const Field& field : table) {
    if (const auto identity = delta::Identity::Of(field)) {
      counters_[field.name] = {*identity, identity->Taken()};
    }
  }
}

kernel::ExprPtr IdentityCounters::Next(const std::string& column) {
  auto body = std::make_shared<const kernel::ScalarBody>(
      [self = shared_from_this(), column](std::span<const kernel::ColumnView>, size_t rows,
                                          kernel::ColumnWriter& out) {
        self->Fill(column, rows, out);
      });
  return MakeExpr(
      kernel::Call{
          {.name = "identity", .digest = " " + column}, std::move(body), /*deterministic=*/false},
      TypeId::kLong, false);
}

void IdentityCounters::Fill(const std::string& column, size_t rows, kernel::ColumnWriter& out) {
  const std::lock_guard lock(mutex_);
  auto& [identity, taken] = counters_.at(column);
  for (size_t row = 0; row < rows; ++row) {
    const Int128 value = identity.start + taken++ * identity.step;
    if (value < INT64_MIN || value > INT64_MAX) {
      throw Error("ARITHMETIC_OVERFLOW", "the identity `{}` has run out of BIGINT values", column);
    }
    out.Set(row, static_cast<int64_t>(value));
  }
}

}  // namespace headrace::warehouse
