#pragma once

#include "cli/commands.h"

namespace headrace::cli {

struct TestArguments {
  /// Only the tests whose names hold this.
  std::string filter;
  /// If set, steps come on standard input, from the pytest plug-in, for the tests in this file.
  std::string driver;
};

int Test(const CommonArguments& common, const RunArguments& run, const TestArguments& arguments);

}  // namespace headrace::cli
