#pragma once

#include "kernel/rel.h"

namespace headrace::incremental {

/// A source of rows that are likely to be few, such as those of a change.
kernel::SourcePtr LeadingSource(Schema schema, kernel::TablePtr rows);

struct NarrowedPlan {
  kernel::RelPtr rel;
  /// What its scans will read, in the measure of kernel::Split.
  int64_t bytes = 0;
};

/// A plan with the same rows, whose tables are read only where they can match its leading sources.
/// To that end it reads the join keys of those now. The plan's sources never change.
NarrowedPlan Narrow(const kernel::RelPtr& rel);

}  // namespace headrace::incremental
