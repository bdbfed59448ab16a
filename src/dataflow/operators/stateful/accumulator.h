#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernel/expr.h"

// The state of a group is one string: the fixed parts of all its accumulators, then a segment for
// each accumulator whose size varies. A segment is its capacity, its size, and its bytes. A group
// that is older than one of its aggregates ends with a byte for each: 1 where the value is unknown.
namespace headrace::dataflow {

/// Works out one of the kernel's aggregates in a form that can be stored.
class Accumulator {
 public:
  /// Where its state lies in a group's.
  struct Place {
    size_t offset = 0;
    size_t segments_offset = 0;
    size_t segment = 0;
  };
  /// A row of the arguments, and its group.
  struct Row {
    uint32_t row;
    std::string* group;
  };

  virtual ~Accumulator() = default;

  /// It starts out as zeros.
  virtual size_t FixedBytes() const { return 0; }
  virtual bool HasSegment() const { return false; }
  /// Whether the order of the rows decides the result, beyond the rounding of floating point.
  virtual bool DependsOnOrder() const { return HasSegment(); }

  virtual void Add(std::span<const kernel::ColumnView> args, std::span<const Row> rows) const = 0;
  /// As if the rows of `later` had been added to `group`.
  virtual void Merge(std::string& group, std::string_view later) const = 0;
  virtual void Write(std::string_view group, kernel::ColumnWriter& out, size_t row) const = 0;

  Place place;
};

/// Each gives null unless `aggregate` is of its kind.
std::unique_ptr<Accumulator> NumberAccumulator(const kernel::Expr& aggregate);
std::unique_ptr<Accumulator> ValueAccumulator(const kernel::Expr& aggregate);

/// The value of a row, not NULL, of a type that is held as a whole number.
Int128 WholeOf(const kernel::ColumnView& column, size_t row);

/// The size of the aggregate's fixed part, and a plus sign if it has a segment.
std::string AccumulatorLayout(const kernel::Expr& aggregate);

/// A group of the layouts `before` as one of those `after`. `sources` has, for each of the latter,
/// its position among the former; without one its value is unknown for good.
std::string ReshapeGroup(std::string_view group, std::span<const std::string> before,
                         std::span<const std::string> after,
                         std::span<const std::optional<size_t>> sources);

/// All the aggregates of a grouping. Each thread needs a copy of its own.
class Accumulators {
 public:
  /// The batches are to have arguments() as their columns from `first_column` on.
  Accumulators(std::span<const kernel::ExprPtr> aggregates, size_t first_column);

  const std::vector<kernel::ExprPtr>& arguments() const { return arguments_; }

  /// The state of a group of no rows.
  const std::string& empty() const { return empty_; }

  bool DependOnOrder() const;

  void Add(const kernel::Batch& batch, std::span<const Accumulator::Row> rows);
  void Merge(std::string& group, std::string_view later) const;
  /// Fills a column for each aggregate, from `out` on.
  void Write(std::string_view group, kernel::ColumnWriter* out, size_t row) const;

 private:
  struct Part {
    std::shared_ptr<Accumulator> accumulator;
    size_t first_column = 0;
    size_t columns = 0;
    bool has_filter = false;
  };

  /// The bytes that say which values are unknown; mostly none.
  std::string_view Unknown(std::string_view group) const;

  std::vector<kernel::ExprPtr> arguments_;
  std::vector<Part> parts_;
  size_t segments_ = 0;
  std::string empty_;
  std::vector<Accumulator::Row> filtered_;
};

}  // namespace headrace::dataflow
