#pragma once

#include <functional>
#include <optional>

#include "kernel/evaluator.h"
#include "state/cells.h"

namespace headrace::dataflow {

/// Puts rows of a batch beside stored rows of the other side of a join, tests the pairs, and emits
/// them. One thread uses it at a time.
class Pairing {
 public:
  struct Layout {
    /// The first columns of each batch, and the columns of a stored row.
    std::vector<kernel::Column> probing;
    std::vector<kernel::Column> stored;
    std::vector<kernel::ExprPtr> conditions;
    /// Among the two sides' columns.
    std::vector<kernel::Column> output;
  };
  struct Pair {
    uint32_t row;
    std::string_view stored;
    size_t tag;  ///< The caller's own.
  };
  /// Hears of a pair that meets the conditions, and says whether to emit it.
  using Judge = std::function<bool(const Pair&)>;

  Pairing(const Layout& layout, int64_t time_micros);

  /// The stored bytes of the pairs are to stay valid until Flush has returned.
  void Add(const kernel::Batch& batch, const Pair& pair, const Judge& judge,
           kernel::BatchSink& out);
  void Flush(const kernel::Batch& batch, const Judge& judge, kernel::BatchSink& out);

  /// Emits the given rows, with NULL for the other side.
  void EmitAlone(const kernel::Batch& batch, std::span<const uint32_t> rows,
                 kernel::BatchSink& out);

 private:
  size_t probing_;
  /// For each output column: its position in `both_`.
  std::vector<size_t> sources_;
  std::optional<kernel::Evaluator> condition_;
  std::vector<Pair> pairs_;
  std::vector<uint32_t> rows_;
  state::RowBuilder stored_;
  kernel::Batch both_;
  kernel::Batch out_;
};

}  // namespace headrace::dataflow
