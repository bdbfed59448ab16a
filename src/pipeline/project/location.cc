#include "pipeline/project/location.h"

#include "base/error.h"
#include "base/text.h"
#include "pipeline/project/source_files.h"
#include "storage/file_system.h"

namespace headrace::pipeline {
namespace {

namespace fs = std::filesystem;

/// Other tools have files called `pipeline.yml` too.
bool ListsLibraries(const fs::path& file) {
  return ("\n" + ReadProjectFile(file)).find("\nlibraries:") != std::string::npos;
}

std::optional<fs::path> SettingsIn(const fs::path& folder) {
  for (const char* stem : {"spark-pipeline", "databricks"}) {
    if (auto file = YamlFileIn(folder, stem)) return file;
  }
  auto file = YamlFileIn(folder, "pipeline");
  return file && ListsLibraries(*file) ? file : std::nullopt;
}

}  // namespace

std::optional<fs::path> YamlFileIn(const fs::path& folder, const std::string& stem) {
  const fs::path yml = folder / (stem + ".yml"), yaml = folder / (stem + ".yaml");
  std::error_code unreadable;
  const bool has_yml = fs::exists(yml, unreadable), has_yaml = fs::exists(yaml, unreadable);
  if (has_yml && has_yaml) {
    throw Error("MULTIPLE_PIPELINE_SPEC_FILES_FOUND", "both {} and {} exist; keep one",
                yml.string(), yaml.string());
  }
  return has_yml ? std::optional(yml) : has_yaml ? std::optional(yaml) : std::nullopt;
}

fs::path LocateProject(const std::optional<std::string>& asked) {
  if (asked) {
    if (!fs::exists(*asked)) throw Error(storage::kPathNotFound, "there is no {}", *asked);
    return fs::is_directory(*asked) ? SettingsIn(*asked).value_or(*asked) : fs::path(*asked);
  }
  for (fs::path folder = ".";; folder /= "..") {
    if (const auto settings = SettingsIn(folder)) return settings->lexically_normal();
    if (fs::equivalent(folder, folder / "..")) return ".";
  }
}

bool IsBundle(const fs::path& path) {
  const std::string extension = Lower(path.extension().string());
  return path.stem() == "databricks" && (extension == ".yml" || extension == ".yaml") &&
         !fs::is_directory(path);
}

}  // namespace headrace::pipeline
