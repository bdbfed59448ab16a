#pragma once

#include <span>

#include "functions/registry.h"
#include "plan/relation.h"

namespace headrace::plan {

/// Where `call` compares CHAR columns with each other or with literals, pads the shorter sides with
/// spaces. `metadata` has an entry for each argument, which may be null.
void PadComparedChars(functions::FunctionCall& call, std::span<const Metadata> metadata,
                      const Settings& settings);

}  // namespace headrace::plan
