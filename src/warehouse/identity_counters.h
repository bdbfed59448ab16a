#pragma once

#include <map>
#include <mutex>

#include "delta/identities.h"
#include "kernel/expr.h"

namespace headrace::warehouse {

/// Hands out the values of a table's identity columns. Safe to share among threads.
class IdentityCounters : public std::enable_shared_from_this<IdentityCounters> {
 public:
  explicit IdentityCounters(const Schema& table) { ContinueFrom(table); }

  /// Makes the next values those after the marks of `table`.
  void ContinueFrom(const Schema& table);
  /// A new value of that column for each row. It throws once BIGINT runs out.
  kernel::ExprPtr Next(const std::string& column);

 private:
  struct Counter {
    delta::Identity identity;
    Int128 taken = 0;
  };

  void Fill(const std::string& column, size_t rows, kernel::ColumnWriter& out);

  std::mutex mutex_;
  std::map<std::string, Counter> counters_;
};

}  // namespace headrace::warehouse
