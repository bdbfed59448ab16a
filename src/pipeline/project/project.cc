#include "pipeline/project/project.h"

#include <set>

#include "pipeline/project/bundle.h"
#include "pipeline/project/location.h"
#include "pipeline/project/pipeline_settings.h"
#include "pipeline/project/source_files.h"

namespace headrace::pipeline {
namespace {

namespace fs = std::filesystem;

Project FromSparkSpec(const Setting& spec, const fs::path& folder) {
  spec.AllowOnly(
      {"name", "storage", "catalog", "database", "schema", "configuration", "libraries"});
  Project project{spec.Require("name").Text()};
  project.scope.defaults = {Lower(spec["catalog"].Text("main")),
                            Lower(spec["database"].Text(spec["schema"].Text("default")))};
  project.scope.configuration = spec["configuration"].AsOptions();
  for (const Setting& library : spec["libraries"].Items()) {
    library.AllowOnly({"glob"});
    library["glob"].AllowOnly({"include"});
    const Setting& include = library.Require("glob").Require("include");
    try {
      std::ranges::copy(SourcesMatching(folder / include.Text()),
                        std::back_inserter(project.sources));
    } catch (Error& error) {
      throw error.At(include.place);
    }
  }
  return project;
}

Project Load(const ProjectRequest& request) {
  const fs::path path = LocateProject(request.path);
  const bool is_folder = fs::is_directory(path);
  const fs::path folder = is_folder ? path : path.has_parent_path() ? path.parent_path() : ".";
  const std::string extension = is_folder ? "" : Lower(path.extension().string());
  const bool is_yaml = extension == ".yml" || extension == ".yaml";
  const bool is_bundle = IsBundle(path);
  const bool chooses =
      !request.target.empty() || !request.pipeline.empty() || !request.variables.empty();
  if (chooses && !is_bundle) {
    throw Error("PIPELINE_SPEC_INVALID", "--target, --pipeline and --var need a databricks.yml")
        .Hint("--conf key=value sets what ${key} stands for");
  }
  Project project;
  if (is_bundle) {
    project = LoadBundle(path, request);
  } else if (is_yaml) {
    project = FromSparkSpec(Setting::Load(path), folder);
  } else if (extension == ".json") {
    const Setting settings = Setting::Load(path);
    project = FromPipelineSettings(settings, std::identity(), request.mounts);
    project.name = settings["name"].Text();
  } else {
    project.sources = SourcesMatching(path);
    std::erase_if(project.sources, [&](const fs::path& file) {
      return IsTestOf(path, file) || IsBesideTransformations(path, file);
    });
  }
  project.folder = fs::canonical(folder);
  project.is_named = !project.name.empty();
  if (!project.is_named) project.name = fs::path(project.folder).filename();
  if (folder != ".") project.scope.base_folder = folder.lexically_normal();
  return project;
}

}  // namespace

Project LoadProject(const ProjectRequest& request) {
  Project project;
  try {
    project = Load(request);
  } catch (const fs::filesystem_error& error) {
    throw Error(storage::kStorageError, "cannot read {}: {}", error.path1().string(),
                error.code().message());
  }
  std::set<std::string> seen;
  std::erase_if(project.sources,
                [&](const std::string& path) { return !seen.insert(path).second; });
  project.scope.configuration.SetAll(request.configuration);
  project.scope.parameters.SetAll(request.parameters);
  project.scope.in_pipeline = true;
  return project;
}

}  // namespace headrace::pipeline
