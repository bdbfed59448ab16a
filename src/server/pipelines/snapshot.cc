#include "server/pipelines/snapshot.h"

#include <set>

#include "pipeline/project/source_files.h"
#include "server/pipelines/spec_json.h"
#include "storage/local_file_system.h"
#include "storage/private_folder.h"

namespace headrace::server {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr uintmax_t kBytesMax = 64 << 20;

fs::path Absolute(const fs::path& path) {
  const fs::path normal = fs::absolute(path.empty() ? "." : path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

/// What code may read from beside itself.
bool IsSettingsFile(const fs::directory_entry& entry) {
  static const std::set<std::string> kExtensions = {".yml", ".yaml", ".json",  ".toml", ".ini",
                                                    ".cfg", ".txt",  ".proto", ".avsc"};
  return entry.is_regular_file() && !entry.path().filename().string().starts_with('.') &&
         kExtensions.contains(Lower(entry.path().extension().string()));
}

/// SQL has no need of more than its own files.
std::set<fs::path> FilesOf(const pipeline::Project& project) {
  std::set<fs::path> files;
  for (const std::string& source : project.sources) files.insert(Absolute(source));
  const auto is_sql = [](const fs::path& path) { return Lower(path.string()).ends_with(".sql"); };
  if (std::ranges::all_of(files, is_sql)) return files;
  std::vector<std::string> roots = project.packages.import_path;
  roots.insert(roots.end(), {project.scope.base_folder, project.python_root});
  for (const std::string& root : roots) {
    if (fs::is_regular_file(root)) files.insert(root);
    if (!fs::is_directory(root)) continue;
    for (const std::string& source : pipeline::SourcesUnder(root)) files.insert(source);
  }
  std::set<fs::path> folders;
  for (const fs::path& file : files) folders.insert(file.parent_path());
  for (const fs::path& folder : folders) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (IsSettingsFile(entry)) files.insert(entry.path());
    }
  }
  return files;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return *path.lexically_relative(folder).begin() != "..";
}

}  // namespace

Snapshot Snapshot::Take(PipelineSpec spec) {
  pipeline::Project& project = spec.project;
  fs::path root = project.scope.base_folder = Absolute(project.scope.base_folder);
  project.python_root = project.python_root.empty() ? root : Absolute(project.python_root);
  const std::set<fs::path> files = FilesOf(project);
  uintmax_t bytes = 0;
  for (const fs::path& file : files) {
    while (!IsWithin(file, root) || !IsWithin(project.python_root, root)) root = root.parent_path();
    if ((bytes += fs::file_size(file)) <= kBytesMax) continue;
    throw Error("DEPLOYMENT_TOO_LARGE", "with {}, the code of {} has more than {} MB",
                file.string(), project.name, kBytesMax >> 20)
        .Hint("keep data in folders that hold no source file");
  }
  Snapshot snapshot;
  for (const fs::path& file : files)
    snapshot.files_[file.lexically_relative(root)] = pipeline::ReadProjectFile(file);
  for (std::string& source : project.sources) source = Absolute(source).lexically_relative(root);
  project.python_root = fs::path(project.python_root).lexically_relative(root);
  for (std::string& path : project.packages.import_path)
    path = fs::path(path).lexically_relative(root);
  snapshot.spec_ = JsonText(SpecToJson(spec));
  return snapshot;
}

Snapshot Snapshot::Read(warehouse::Warehouse& warehouse, const std::string& folder) {
  const std::string path = folder + "/deployment.json";
  Json manifest = ParseJson(warehouse.files().ReadAll(path), path);
  if (manifest["format"] != kFormat)
    throw Error("DEPLOYMENT_UNREADABLE", "{} is from a later version of Headrace", path);
  Snapshot snapshot;
  snapshot.spec_ = JsonText(manifest.at("spec"));
  for (const std::string name : manifest.at("files"))
    snapshot.files_[name] = warehouse.files().ReadAll(folder + "/files/" + name);
  return snapshot;
}

void Snapshot::Write(warehouse::Warehouse& warehouse, const std::string& folder) const {
  Json manifest = {{"format", kFormat}, {"spec", Json::parse(spec_)}, {"files", Json::array()}};
  for (const auto& [name, bytes] : files_) {
    warehouse.files().Put(folder + "/files/" + name, bytes);
    manifest["files"].push_back(name);
  }
  warehouse.files().Put(folder + "/deployment.json", JsonText(manifest));
}

std::shared_ptr<const PipelineSpec> Snapshot::Open(warehouse::Warehouse& warehouse,
                                                   const std::string& folder) const {
  struct Opened {
    PipelineSpec spec;
    std::optional<storage::PrivateFolder> copy;
  };
  const auto opened = std::make_shared<Opened>(SpecFromJson(Json::parse(spec_)));
  std::optional<fs::path> root = warehouse.LocalPath(folder + "/files");
  if (!root) {
    root = opened->copy.emplace().path / storage::BaseName(folder) / "files";
    for (const auto& [name, bytes] : files_) storage::LocalFileSystem()->Put(*root / name, bytes);
  }
  pipeline::Project& project = opened->spec.project;
  for (std::string& source : project.sources) source = *root / source;
  for (std::string& path : project.packages.import_path) path = Absolute(*root / path);
  project.python_root = Absolute(*root / project.python_root);
  return {opened, &opened->spec};
}

}  // namespace headrace::server
