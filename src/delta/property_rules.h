#pragma once

#include "delta/actions.h"

namespace headrace::delta {

/// Throws for a property that `table` has beyond `before`, which may be null, and that Headrace
/// does not follow. Those outside `delta.` and `pipelines.` are the user's own.
void CheckNewProperties(const Metadata& table, const Metadata* before);

}  // namespace headrace::delta
