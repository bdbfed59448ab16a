#include "pipeline/project/packages.h"

#include "pipeline/project/source_files.h"

namespace headrace::pipeline {
namespace {

namespace fs = std::filesystem;

/// Where the modules of the Python project in `folder` lie; empty if it is none.
fs::path ModulesOf(const fs::path& folder) {
  if (!fs::exists(folder / "pyproject.toml") && !fs::exists(folder / "setup.py")) return {};
  return fs::absolute(fs::is_directory(folder / "src") ? folder / "src" : folder)
      .lexically_normal();
}

/// A dependency may refer to what only a workspace knows. It is then named as it is written.
std::string TextOf(const Setting& dependency, const ResolveSetting& resolve) {
  try {
    return resolve(dependency).Text();
  } catch (const Error&) {
    return dependency.Text();
  }
}

}  // namespace

void Packages::Add(const Setting& dependency, const ResolveSetting& resolve) {
  const std::string text = TextOf(dependency, resolve);
  std::string_view path = text;
  for (const std::string_view option : {"--editable ", "-e "}) {
    if (path.starts_with(option)) path = Trim(path.substr(option.size()));
  }
  const fs::path base = fs::path(*dependency.place.file).parent_path();
  const bool is_wheel = path.ends_with(".whl");
  std::vector<std::string> found;
  if (is_wheel || path.starts_with('.') || path.starts_with('/')) {
    // A bundle builds its wheel into `dist`, and the sources beside that are never stale.
    const fs::path local = base / path;
    const bool is_built = is_wheel && local.parent_path().filename() == "dist";
    const fs::path modules =
        ModulesOf((is_built ? local.parent_path() / ".." : local).lexically_normal());
    if (!modules.empty()) {
      found = {modules};
    } else if (is_wheel) {
      found = PathsMatching(base, std::string(path));
    }
  }
  for (const std::string& each : found) import_path.push_back(fs::absolute(each));
  if (found.empty()) requirements.push_back(text);
}

}  // namespace headrace::pipeline
