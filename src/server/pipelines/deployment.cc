#include "server/pipelines/deployment.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/uuid.h"
#include "pipeline/project/identity.h"
#include "pipeline/update/update.h"
#include "server/json.h"
#include "server/pipelines/snapshot.h"

namespace headrace::server {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Deployment, pipeline, number, time_millis, snapshot)

namespace {

using warehouse::Warehouse;

constexpr const char* kKind = "deployment";
/// An update may still run an earlier one, and the errors of past updates point into them.
constexpr size_t kSnapshotsKept = 10;

std::string SnapshotsOf(const Warehouse& warehouse, const std::string& pipeline) {
  return warehouse.PipelineFolder(pipeline) + "/deployments";
}

/// Code that does not load is refused. Other faults may be of inputs that are yet to come.
void CheckCode(Warehouse& warehouse, const pipeline::Project& project) {
  pipeline::Progress progress;
  std::vector<Error> errors;
  try {
    errors = DryRun(warehouse, LoadCode(warehouse, project, /*is_read_only=*/true), {}, progress);
  } catch (const Error& error) {
    if (!error.Is("WRITE_IN_DRY_RUN")) throw;
    errors = {error};
  }
  for (const Error& error : errors) {
    Warn(error.Is("WRITE_IN_DRY_RUN")
             ? fmt::format("{} is not checked past the write at {}", project.name,
                           error.place().ToString())
             : fmt::format("an update of {} would fail now: {}", project.name, error.ToString()));
  }
}

bool Holds(Warehouse& warehouse, const Deployment& deployment, const Snapshot& snapshot) {
  try {
    return Snapshot::Read(warehouse, deployment.Folder(warehouse)) == snapshot;
  } catch (const Error&) {  // A damaged deployment is mended by a new one.
    return false;
  }
}

Deployment Store(Warehouse& warehouse, const std::string& pipeline, const Snapshot& snapshot) {
  int64_t number = 1;
  for (const storage::FileInfo& old : warehouse.files().List(SnapshotsOf(warehouse, pipeline))) {
    const std::string_view name = storage::BaseName(old.path);
    number = std::max(number, ParseInt(name.substr(0, name.find('-'))).value_or(0) + 1);
  }
  Deployment deployment{pipeline, number, NowMillis(),
                        fmt::format("{:06}-{}", number, NewUuid().substr(0, 8))};
  snapshot.Write(warehouse, deployment.Folder(warehouse));
  return deployment;
}

void RemoveOldSnapshots(Warehouse& warehouse, const std::string& pipeline) {
  const auto all = warehouse.files().List(SnapshotsOf(warehouse, pipeline));
  for (size_t i = 0; i + kSnapshotsKept < all.size(); ++i)
    warehouse.files().RemoveTree(all[i].path);
}

/// The deployed pipelines that the project speaks for: with a whole bundle, all of its target.
std::map<std::string, Deployment> Covered(Warehouse& warehouse,
                                          const std::vector<PipelineSpec>& specs, bool is_whole) {
  const PipelineSpec& first = specs.at(0);
  const std::string& name = first.project.name;
  const std::string target = name.substr(0, name.size() - first.request.pipeline.size());
  const bool is_bundle = !first.request.pipeline.empty();
  std::map<std::string, Deployment> covered;
  for (const Deployment& deployment : Deployments(warehouse)) {
    if (is_whole && is_bundle ? deployment.pipeline.starts_with(target)
                              : deployment.pipeline == name)
      covered[deployment.pipeline] = deployment;
  }
  return covered;
}

}  // namespace

std::string Deployment::Folder(const Warehouse& warehouse) const {
  return storage::JoinPath(SnapshotsOf(warehouse, pipeline), snapshot);
}

std::vector<Deployment> Deployments(Warehouse& warehouse) {
  std::vector<Deployment> all;
  for (const std::string& text :
       warehouse.catalog().Look([](const auto& names) { return names.RecordsOf(kKind, ""); }))
    all.push_back(Json::parse(text).get<Deployment>());
  return all;
}

std::vector<std::string> Deploy(Warehouse& warehouse, const pipeline::ProjectRequest& request,
                                bool removes) {
  std::vector<PipelineSpec> specs = ReadSpecs(request, warehouse);
  std::map<std::string, Deployment> old = Covered(warehouse, specs, request.pipeline.empty());
  if (removes && old.empty())
    throw Error("RESOURCE_DOES_NOT_EXIST", "{} is not deployed", specs[0].project.name);
  if (removes) specs.clear();
  std::map<std::string, Snapshot> snapshots;
  for (const PipelineSpec& spec : specs) {
    if (!spec.refused_tasks.empty()) throw Error(spec.refused_tasks[0]);
    snapshots.emplace(spec.project.name, Snapshot::Take(spec));
    CheckCode(warehouse, spec.project);
  }

  std::vector<std::string> lines;
  std::vector<Deployment> stored;
  for (const auto& [name, snapshot] : snapshots) {
    const auto last = old.extract(name);
    if (last && Holds(warehouse, last.mapped(), snapshot)) {
      lines.push_back(
          fmt::format("{} is unchanged since deployment {}", name, last.mapped().number));
      continue;
    }
    stored.push_back(Store(warehouse, name, snapshot));
    lines.push_back(fmt::format("{} is at deployment {}, of {} file{}", name, stored.back().number,
                                snapshot.file_count(), snapshot.file_count() == 1 ? "" : "s"));
  }
  warehouse.catalog().Update([&](catalog::NamesEditor& names) {
    for (const PipelineSpec& spec : specs) RecordProject(spec.project, warehouse, names);
    for (const Deployment& deployment : stored)
      names.PutRecord(kKind, deployment.pipeline, JsonText(deployment));
    for (const auto& [name, deployment] : old) names.RemoveRecord(kKind, name);
  });
  for (const auto& [name, deployment] : old)
    lines.push_back(fmt::format("{} is no longer deployed; its tables stay", name));
  for (const Deployment& deployment : stored) RemoveOldSnapshots(warehouse, deployment.pipeline);
  return lines;
}

}  // namespace headrace::server
