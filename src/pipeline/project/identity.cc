#include "pipeline/project/identity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "dataflow/plan/lineage.h"

namespace headrace::pipeline {
namespace {

using warehouse::Warehouse;

namespace fs = std::filesystem;

constexpr const char* kKind = "project";

struct Whereabouts {
  std::string pipeline;
  /// Whether the name is the project's own, and not its folder's.
  bool is_named = false;
  std::string folder;
  /// The same from the warehouse, which may have moved with it; empty for an object store.
  std::string from_warehouse;
  /// What the folder keeps when it is renamed; empty if the file system does not tell.
  std::string inode;
  /// Its source files, within the folder, and a digest of their names and texts.
  std::vector<std::string> sources;
  std::string code;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Whereabouts, pipeline, is_named, folder, from_warehouse, inode,
                                 sources, code)
};

/// With the time of its birth, since a new folder may get the number of one that was removed.
std::string InodeOf(const std::string& folder) {
  struct statx status{};
  const bool is_known = ::statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &status) == 0;
  if (!is_known || !(status.stx_mask & STATX_BTIME)) return "";
  return fmt::format("{} {}.{}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

Whereabouts WhereaboutsOf(const Project& project, const Warehouse& warehouse) {
  Whereabouts here{project.name, project.is_named, project.folder};
  here.inode = InodeOf(project.folder);
  std::error_code ignored;
  if (const auto root = warehouse.LocalPath(warehouse.root()))
    here.from_warehouse = fs::relative(project.folder, fs::absolute(*root), ignored);
  std::string code;
  for (const std::string& path : project.sources) {
    here.sources.push_back(fs::relative(path, project.folder, ignored));
    if (!project.is_named) code += here.sources.back() + '\0' + warehouse.files().ReadAll(path);
  }
  here.code = dataflow::Digest(code);
  return here;
}

/// Whether the project is still where it was, here or beside this copy of the warehouse.
bool IsThere(const Whereabouts& other, const Warehouse& warehouse) {
  const auto root =
      other.from_warehouse.empty() ? std::nullopt : warehouse.LocalPath(warehouse.root());
  return std::ranges::any_of(other.sources, [&](const std::string& source) {
    std::error_code ignored;
    return fs::exists(fs::path(other.folder) / source, ignored) ||
           (root && fs::exists(fs::path(*root) / other.from_warehouse / source, ignored));
  });
}

std::string NameOf(const Whereabouts& here, const Warehouse& warehouse,
                   const catalog::Names& names) {
  std::vector<Whereabouts> all;
  for (const std::string& text : names.RecordsOf(kKind, ""))
    all.push_back(nlohmann::json::parse(text).get<Whereabouts>());
  const auto is_namesake = [&](const Whereabouts& other) {
    return other.pipeline == here.pipeline ||
           (!other.is_named && fs::path(other.folder).filename() == here.pipeline);
  };
  const auto may_be_ours = [&](const Whereabouts& other) {
    return !other.is_named || is_namesake(other);
  };
  // The best sign first.
  const std::function<bool(const Whereabouts&)> signs[] = {
      [&](const auto& other) { return may_be_ours(other) && other.folder == here.folder; },
      [&](const auto& other) {
        return may_be_ours(other) && !here.from_warehouse.empty() &&
               other.from_warehouse == here.from_warehouse;
      },
      [&](const auto& other) {
        return may_be_ours(other) && !here.inode.empty() && other.inode == here.inode;
      },
      [&](const auto& other) {
        return !other.is_named && other.code == here.code && !IsThere(other, warehouse);
      },
      [&](const auto& other) { return is_namesake(other) && !IsThere(other, warehouse); }};
  for (const auto& sign : signs) {
    if (const auto found = std::ranges::find_if(all, sign); found != all.end())
      return found->pipeline;
  }
  std::string name = here.pipeline;
  for (int n = 2; std::ranges::count(all, name, &Whereabouts::pipeline) > 0; ++n)
    name = fmt::format("{}-{}", here.pipeline, n);
  return name;
}

}  // namespace

void Identify(Project& project, Warehouse& warehouse) {
  if (project.is_named) return;
  const Whereabouts here = WhereaboutsOf(project, warehouse);
  project.name = warehouse.catalog().Look(
      [&](const catalog::Names& names) { return NameOf(here, warehouse, names); });
}

void RecordProject(const Project& project, const Warehouse& warehouse,
                   catalog::NamesEditor& names) {
  if (project.folder.empty()) return;
  const nlohmann::json record = WhereaboutsOf(project, warehouse);
  names.PutRecord(kKind, project.name,
                  record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace headrace::pipeline
