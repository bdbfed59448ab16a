#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/project/setting.h"

namespace headrace::pipeline {

/// Fills in the references of a setting. It is asked only for those that Headrace acts on.
using ResolveSetting = std::function<Setting(const Setting&)>;

/// What a workspace would install for a pipeline or a task. Headrace installs nothing.
struct Packages {
  /// Takes a line of `dependencies`, or a library's `whl` or `package`.
  void Add(const Setting& dependency, const ResolveSetting& resolve);

  /// The folders and wheels that hold the project's own packages.
  std::vector<std::string> import_path;
  /// The others, as pip's arguments, to be checked against what is installed.
  std::vector<std::string> requirements;
};

}  // namespace headrace::pipeline
