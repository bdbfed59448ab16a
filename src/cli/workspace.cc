#include "cli/workspace.h"

#include <set>

#include "connectors/kafka/stand_ins.h"
#include "pipeline/project/location.h"
#include "pipeline/project/workspace_file.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;
using pipeline::WorkspaceFile;

std::string FindFile(const std::vector<std::string>& paths) {
  std::set<std::string> found;
  for (const std::string& path : paths) found.insert(WorkspaceFile::Find(path));
  found.erase("");
  if (found.size() <= 1) return found.empty() ? WorkspaceFile::Find(".") : *found.begin();
  throw Error("PIPELINE_SPEC_INVALID", "the projects have different settings: {} and {}",
              *found.begin(), *found.rbegin())
      .Hint("keep one headrace.yml, in a folder above them all");
}

}  // namespace

void ApplyWorkspaceFile(CommonArguments& common, const std::vector<std::string>& paths) {
  if (!common.workspace_file) common.workspace_file = FindFile(paths);
  const WorkspaceFile file = common.workspace_file->empty()
                                 ? WorkspaceFile()
                                 : WorkspaceFile::Load(*common.workspace_file);
  if (common.warehouse.empty()) common.warehouse = file.warehouse;
  if (common.warehouse.empty()) common.warehouse = ".headrace";
  common.mounts.insert(common.mounts.end(), file.mounts.begin(), file.mounts.end());
  common.configuration = file.configuration;
  connectors::kafka::SetStandIns(file.brokers);
}

void AnchorMounts(CommonArguments& common, const std::optional<std::string>& path) {
  for (const auto& [from, to] : std::vector(common.mounts)) {
    if (storage::IsAbsolute(from)) continue;
    const fs::path project = pipeline::LocateProject(path);
    const fs::path anchored = (fs::is_directory(project) ? project : project.parent_path()) / from;
    // A deployment knows its project's folder by the absolute path.
    for (const fs::path& spelling : {anchored, fs::absolute(anchored)})
      common.mounts.push_back({spelling.lexically_normal(), to});
  }
}

}  // namespace headrace::cli
