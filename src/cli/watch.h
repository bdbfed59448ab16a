#pragma once

#include "cli/commands.h"

namespace headrace::cli {

int Watch(const CommonArguments& common, RunArguments arguments);

}  // namespace headrace::cli
