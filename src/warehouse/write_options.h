#pragma once

#include "base/options.h"

namespace headrace::warehouse {

/// Throws for an option of a write to a Delta table that Headrace does not follow.
void CheckWriteOptions(const Options& options, bool of_stream);

/// Whether an overwrite replaces only the partitions that it writes.
bool OverwritesDynamically(const Options& options, const Options& configuration);

}  // namespace headrace::warehouse
