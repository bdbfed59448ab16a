#pragma once

#include "cli/commands.h"

namespace headrace::cli {

int Plan(const CommonArguments& common, const RunArguments& arguments, bool as_json);

}  // namespace headrace::cli
