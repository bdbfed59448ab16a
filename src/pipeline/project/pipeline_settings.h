#pragma once

#include <functional>

#include "pipeline/project/project.h"
#include "pipeline/project/setting.h"

namespace headrace::pipeline {

/// Fills in the references of a setting. It is asked only for those that Headrace acts on.
using Resolve = std::function<Setting(const Setting&)>;

/// From the settings of a Databricks pipeline. The name is left to the caller.
Project FromPipelineSettings(const Setting& settings, const Resolve& resolve,
                             const std::vector<storage::Mount>& mounts);

}  // namespace headrace::pipeline
