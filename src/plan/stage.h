#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "plan/draft.h"

namespace headrace::plan {

/// The columns that one clause computes: its items, windows and generated elements. Each may refer
/// to those added before it. They become steps of a draft when they are asked for.
class Stage {
 public:
  kernel::Column Add(kernel::ExprPtr expr);
  /// A column with a row for each element of `array`.
  kernel::Column AddElements(kernel::ExprPtr array, bool outer);

  bool Has(kernel::ColumnId id) const { return positions_.contains(id); }
  /// Replaces each expression by what `change` makes of it.
  void Change(const std::function<kernel::ExprPtr(const kernel::ExprPtr&)>& change);

  /// `input` with those of the columns that `expr` needs.
  DraftPtr ComputeFor(const kernel::Expr& expr, DraftPtr input);
  /// `input` with the windows, if there are generators.
  DraftPtr ComputeWindowsBeforeGenerators(DraftPtr input);
  /// `input` with all that are left. Generators go before what they do not need.
  DraftPtr ComputeAll(DraftPtr input);

 private:
  struct Entry {
    kernel::Column column;
    kernel::ExprPtr expr;
    std::optional<bool> generates_outer;
    bool wanted = false;
    bool computed = false;
  };

  kernel::Column Add(Entry entry);
  /// Visits the entries that `expr` refers to and that are not computed yet.
  void ForEachOpen(const kernel::Expr& expr, const std::function<void(size_t)>& visit) const;
  DraftPtr ComputeWanted(DraftPtr input);

  std::vector<Entry> entries_;
  std::unordered_map<kernel::ColumnId, size_t> positions_;
};

}  // namespace headrace::plan
