#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace::pipeline {

bool IsSourceFile(const std::filesystem::path& path);

/// The source files in and under `folder`, in order, but for hidden ones and Python's own folders.
std::vector<std::string> SourcesUnder(const std::filesystem::path& folder);

/// Whether `file` is one of pytest's, under `tests` in the project's `folder`.
bool IsTestOf(const std::filesystem::path& folder, const std::filesystem::path& file);

/// Whether `file` is among the scratch notebooks or the helper modules that the Lakeflow editor
/// keeps beside `transformations`, in the project's `folder`.
bool IsBesideTransformations(const std::filesystem::path& folder,
                             const std::filesystem::path& file);

/// What the shell's `pattern` matches, from `folder`, in order.
std::vector<std::string> PathsMatching(const std::filesystem::path& folder,
                                       const std::string& pattern);

/// The files that a library's `include` names: a file, a folder, or a folder followed by `/**`.
std::vector<std::string> SourcesMatching(const std::filesystem::path& include);

/// A file of the project, whole.
std::string ReadProjectFile(const std::string& path);

}  // namespace headrace::pipeline
