#pragma once

#include "cli/commands.h"

namespace headrace::cli {

/// Adds what `headrace.yml` says to what the flags have said, which wins. `paths` are the projects
/// or the script that the command names; the file is looked for from there, and then from the
/// working folder.
void ApplyWorkspaceFile(CommonArguments& common, const std::vector<std::string>& paths);

/// Has the mounts of relative paths also cover those paths as the project at `path` sees them.
void AnchorMounts(CommonArguments& common, const std::optional<std::string>& path);

}  // namespace headrace::cli
