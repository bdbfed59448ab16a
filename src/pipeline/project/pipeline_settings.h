#pragma once

#include <filesystem>

#include "pipeline/project/project.h"
#include "pipeline/project/setting.h"

namespace headrace::pipeline {

/// From the settings of a Databricks pipeline. The name is left to the caller.
Project FromPipelineSettings(const Setting& settings, const ResolveSetting& resolve,
                             const std::vector<storage::Mount>& mounts);

/// The file that a setting names, relative to the file that has the setting. As in a workspace, a
/// notebook may be named without its extension.
std::filesystem::path PathOf(const Setting& path, const std::vector<storage::Mount>& mounts,
                             bool is_notebook = false);

}  // namespace headrace::pipeline
