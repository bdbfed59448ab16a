#include "pipeline/project/pipeline_settings.h"

#include <cstdlib>

#include "base/log.h"
#include "pipeline/project/project_keys.h"
#include "pipeline/project/source_files.h"

namespace headrace::pipeline {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> SourcesOf(const Setting& library,
                                   const std::vector<storage::Mount>& mounts) {
  if (library["whl"]) return {};
  const Setting& path = library["glob"]       ? library["glob"].Require("include")
                        : library["notebook"] ? library["notebook"].Require("path")
                                              : library.Require("file").Require("path");
  const fs::path local = PathOf(path, mounts, !!library["notebook"]);
  if (!library["glob"] && !fs::exists(local) && path.text.find("**") == std::string::npos) {
    std::vector<std::string> found =
        PathsMatching(fs::path(*path.place.file).parent_path(),
                      storage::Mounted(path.text, mounts).value_or(path.text));
    std::erase_if(found, std::not_fn(IsSourceFile));
    if (!found.empty()) return found;
  }
  try {
    return SourcesMatching(local);
  } catch (Error& error) {
    if (local.is_absolute()) error.Hint("--mount FROM=TO maps a workspace folder to a local one");
    throw error.At(path.place);
  }
}

/// The Spark settings of the clusters that run updates. The rest of a cluster may refer to what
/// only a workspace knows, and so is not resolved.
Options ClusterSettings(const Setting& clusters, const ResolveSetting& resolve) {
  const auto opened = [&](const Setting& setting) {
    return setting.kind == Setting::Kind::kText ? resolve(setting) : setting;
  };
  Options settings;
  for (const Setting list = opened(clusters); const Setting& item : list.Items()) {
    const Setting cluster = opened(item);
    if (cluster["label"].Text() == "maintenance") continue;
    settings.SetAll(resolve(cluster["spark_conf"]).AsOptions());
    for (const auto& [name, value] : cluster["spark_env_vars"].entries) {
      if (name != "PYSPARK_PYTHON" && !std::getenv(name.c_str()))
        Warn(fmt::format("{}: set the variable {} in Headrace's own environment",
                         value.place.ToString(), name));
    }
  }
  return settings;
}

}  // namespace

fs::path PathOf(const Setting& path, const std::vector<storage::Mount>& mounts, bool is_notebook) {
  const std::string text = storage::Mounted(path.Text(), mounts).value_or(path.Text());
  fs::path local = (fs::path(*path.place.file).parent_path() / text).lexically_normal();
  for (const char* extension : {".py", ".sql", ".ipynb"}) {
    if (is_notebook && fs::exists(local.string() + extension)) return local += extension;
  }
  return local;
}

Project FromPipelineSettings(const Setting& settings, const ResolveSetting& resolve,
                             const std::vector<storage::Mount>& mounts) {
  CheckPipelineKeys(settings);
  const auto get = [&](const std::string& key) { return resolve(settings[key]); };
  if (const Setting gateway = get("gateway_definition")) {
    throw Unsupported("running a gateway")
        .At(gateway.place)
        .Hint("run the pipeline that has the ingestion_definition; it reads the database itself");
  }
  Project project;
  if (Setting ingestion = get("ingestion_definition"))
    project.ingestion = std::make_shared<const Setting>(std::move(ingestion));
  catalog::SchemaName& defaults = project.scope.defaults;
  defaults = {Lower(get("catalog").Text("main")),
              Lower(get("schema").Text(get("target").Text("default")))};
  project.scope.configuration = ClusterSettings(settings["clusters"], resolve);
  project.scope.configuration.SetAll(get("spark_conf").AsOptions());
  project.scope.configuration.SetAll(get("configuration").AsOptions());
  project.scope.parameters = get("parameters").AsOptions();
  project.continuous = get("continuous").Bool(false);
  for (const Setting libraries = get("libraries"); const Setting& library : libraries.Items()) {
    std::ranges::copy(SourcesOf(library, mounts), std::back_inserter(project.sources));
    if (library["whl"]) project.packages.Add(library["whl"], resolve);
  }
  if (const Setting& environment = settings["environment"]; !environment.entries.empty()) {
    for (const Setting& dependency : environment["dependencies"].items)
      project.packages.Add(dependency, resolve);
  }
  if (const Setting root = get("root_path")) project.python_root = PathOf(root, mounts);
  if (const Setting log = get("event_log")) {
    project.event_log =
        catalog::TableName::Of({log["catalog"].Text(defaults.catalog),
                                log["schema"].Text(defaults.schema), log.Require("name").Text()},
                               {});
  }
  return project;
}

}  // namespace headrace::pipeline
