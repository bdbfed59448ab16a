#pragma once

#include <map>

#include "incremental/changes/plans.h"

namespace headrace::incremental {

/// One source of a plan, at the last refresh and now.
struct Versions {
  kernel::TablePtr before;
  kernel::TablePtr now;
  /// Null where there are no such rows.
  kernel::TablePtr added;
  kernel::TablePtr removed;
};

/// How the rows of a plan differ from those at the last refresh.
struct Change {
  /// Has the plan's columns and `weight`, in any order.
  struct Term {
    kernel::RelPtr rel;
    /// A TINYINT: 1 for a row that came, and -1 for one that went.
    kernel::Column weight;
  };

  bool empty() const { return terms.empty(); }
  /// All terms as one plan: `columns`, which are some of the plan's, and then the weight.
  kernel::RelPtr Rows(const std::vector<kernel::Column>& columns) const;

  /// Their sum is the change. Rows may cancel, within a term or across terms.
  std::vector<Term> terms;
  bool only_adds = true;
};

/// That of a source, with its columns under these ids.
Change ChangeOf(const Versions& versions, const std::vector<kernel::Column>& columns);

/// Works out the change of a plan from the changes of its sources. The plan has no operator that
/// ViewPlan makes a stage of, unless within a correlated subquery.
class Derivative {
 public:
  std::map<const kernel::Source*, Versions> sources;
  /// The time of the last refresh, and of this one.
  int64_t before_micros = 0;
  int64_t now_micros = 0;
  /// Whether Now keeps the expectations of views, for a plan that meets each row once.
  bool applies_expectations = false;

  /// The plan over fixed tables.
  kernel::RelPtr Now(const kernel::RelPtr& rel) const { return At(rel, &Versions::now); }
  kernel::RelPtr Before(const kernel::RelPtr& rel) const { return At(rel, &Versions::before); }

  bool Changed(const kernel::Rel& rel) const;
  Change Of(const kernel::RelPtr& rel) const;

 private:
  using Side = kernel::TablePtr Versions::*;

  kernel::RelPtr At(const kernel::RelPtr& rel, Side side) const;
  /// The node of `rel`, with a filter's condition as at that side.
  kernel::Rel::Node NodeAt(const kernel::Rel& rel, Side side) const;
  /// Whether `rel` is a filter that may keep other rows now than it did.
  bool ClockMoves(const kernel::Rel& rel) const;
  /// What that does to the rows that were there, for a filter with no subquery.
  Change OfClock(const kernel::Rel& rel) const;
  Change OfUnion(const kernel::Rel& rel) const;
  Change OfJoin(const kernel::Rel& rel) const;
  Change OfRowWise(const kernel::Rel& rel) const;
  /// New minus old.
  Change Difference(const kernel::RelPtr& now, const kernel::RelPtr& before) const;
  /// `rel` at one side, over `first` in place of its first input.
  kernel::RelPtr Over(const kernel::Rel& rel, kernel::RelPtr first, Side side) const;
  /// A condition that holds for each row for which `subquery` may have changed; null for all rows.
  /// Where `null_is_false`, a change between those two need not count.
  kernel::ExprPtr Touches(const kernel::Expr& subquery, bool null_is_false) const;
};

}  // namespace headrace::incremental
