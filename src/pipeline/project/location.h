#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace headrace::pipeline {

/// The settings file, source file or bare folder that a ProjectRequest's `path` stands for.
std::filesystem::path LocateProject(const std::optional<std::string>& asked);

/// `stem.yml` or `stem.yaml` in `folder`. Throws if both are there.
std::optional<std::filesystem::path> YamlFileIn(const std::filesystem::path& folder,
                                                const std::string& stem);

/// Whether what LocateProject found is a `databricks.yml`.
bool IsBundle(const std::filesystem::path& path);

}  // namespace headrace::pipeline
