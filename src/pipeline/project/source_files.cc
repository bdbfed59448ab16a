#include "pipeline/project/source_files.h"

#include <glob.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "storage/local_file_system.h"

namespace headrace::pipeline {

namespace fs = std::filesystem;

bool IsSourceFile(const fs::path& path) {
  const std::string extension = Lower(path.extension().string());
  return extension == ".sql" || extension == ".py" || extension == ".ipynb";
}

std::vector<std::string> SourcesUnder(const fs::path& folder) {
  std::vector<std::string> sources;
  for (fs::recursive_directory_iterator at(folder), end; at != end; ++at) {
    const std::string name = at->path().filename();
    if (name.starts_with('.') || name == "__pycache__" ||
        (at->is_directory() && fs::exists(at->path() / "pyvenv.cfg"))) {
      at.disable_recursion_pending();
    } else if (IsSourceFile(at->path()) && !at->is_directory()) {
      sources.push_back(at->path().lexically_normal());
    }
  }
  std::ranges::sort(sources);
  return sources;
}

bool IsTestOf(const fs::path& folder, const fs::path& file) {
  const std::string path = file.lexically_relative(folder.lexically_normal());
  const std::string name = file.filename();
  return path.starts_with("tests/") && file.extension() == ".py" &&
         (name.starts_with("test_") || name == "conftest.py");
}

bool IsBesideTransformations(const fs::path& folder, const fs::path& file) {
  const std::string path = file.lexically_relative(folder.lexically_normal());
  const bool is_helper = path.starts_with("utilities/") && file.extension() == ".py";
  return (is_helper || path.starts_with("explorations/")) &&
         fs::is_directory(folder / "transformations");
}

std::vector<std::string> PathsMatching(const fs::path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char c : folder.string()) escaped += std::string(c == '/' ? "" : "\\") + c;
  glob_t found{};
  ::glob((fs::path(escaped) / pattern).c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  for (std::string& path : paths) path = fs::path(path).lexically_normal();
  return paths;
}

std::vector<std::string> SourcesMatching(const fs::path& include) {
  const fs::path path = include.filename() == "**" ? include.parent_path() : include;
  if (fs::is_directory(path)) return SourcesUnder(path);
  if (path.string().find('*') != std::string::npos) {
    throw Error("PIPELINE_SPEC_INVALID_GLOB_PATTERN", "'{}' is not a file, or a folder and /**",
                include.string());
  }
  if (!fs::exists(path)) throw Error(storage::kPathNotFound, "there is no {}", path.string());
  if (IsSourceFile(path)) return {path.lexically_normal()};
  throw Error("PIPELINE_UNSUPPORTED_DEFINITIONS_FILE_EXTENSION", "{} is not .sql, .py or .ipynb",
              path.string());
}

std::string ReadProjectFile(const std::string& path) {
  return storage::LocalFileSystem()->ReadAll(path);
}

}  // namespace headrace::pipeline
