#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "pipeline/project/packages.h"

namespace headrace::jobs {

inline constexpr const char* kTaskVariable = "HEADRACE_TASK";

/// What the process of a script is told in that variable. python/headrace/_task.py reads it.
struct ScriptTask {
  std::string ToJson() const;

  /// The values of widgets, which are settings too.
  Options parameters;
  Options settings;
  pipeline::Packages packages;
  /// If set, the script is a package, and this is the name of one of its entry points.
  std::string entry_point;
  /// Set in a job. `values.json` there has the values of earlier tasks, and `set.jsonl` takes those
  /// of this one.
  std::string values_folder;
};

}  // namespace headrace::jobs
