#pragma once

#include <stop_token>

#include "delta/log.h"

namespace headrace::incremental {

/// Whether the table's helper files may hold values that it no longer has.
bool NeedsPurge(delta::Log& log);

/// Writes those files again without such values. No flow may write to the table meanwhile.
void PurgeHelpers(delta::Log& log, const std::stop_token& stop);

}  // namespace headrace::incremental
