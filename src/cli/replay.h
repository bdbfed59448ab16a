#pragma once

#include "cli/commands.h"

namespace headrace::cli {

int Replay(const CommonArguments& common, RunArguments arguments, const std::string& table);

}  // namespace headrace::cli
