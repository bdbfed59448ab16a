#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/rel.h"

namespace headrace::incremental {

/// An operator whose result is kept in a helper table: an aggregate, a window, a limit or a set
/// operation. What lies above it then sees a table that changes, and is given back exactly the rows
/// that it was given before, even where ties or rounding could make a second run differ.
struct Stage {
  /// The operator, with any columns that its upkeep needs after its own.
  kernel::RelPtr rel;
  /// Stands for the helper table in later stages and in the root.
  kernel::SourcePtr source;
  /// Conditions that every row which is read from it meets, such as `rank <= 3`. The helper table
  /// need hold no other.
  std::vector<kernel::ExprPtr> wanted;

  /// Whether the rows of one key depend only on the input rows of that key.
  bool keyed = false;
  /// The key over each input, and its columns in the output.
  std::vector<std::vector<kernel::ExprPtr>> input_keys;
  std::vector<size_t> key_columns;

  /// For an aggregate of only counts, sums, minima and maxima.
  struct Algebra {
    /// False if a floating-point sum, a minimum or a maximum is among them.
    bool can_subtract = true;
    /// The output columns that count a group's rows and, for each sum, its values.
    size_t row_count = 0;
    std::vector<std::pair<size_t, size_t>> sum_counts;
  };
  std::optional<Algebra> algebra;
};

/// A view's query, cut at each operator that needs more than the changed rows of its input.
struct ViewPlan {
  explicit ViewPlan(const kernel::RelPtr& query);

  /// Why the view can only be recomputed, as an issue type of the event log and in words; else
  /// empty.
  std::string issue;
  std::string reason;

  /// Each after those that it reads. None if there is an issue.
  std::vector<Stage> stages;
  /// With the columns of the query.
  kernel::RelPtr root;
};

}  // namespace headrace::incremental
