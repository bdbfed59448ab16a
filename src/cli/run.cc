#include <algorithm>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/progress_display.h"
#include "cli/python_support.h"
#include "cli/terminal.h"
#include "cli/workday.h"
#include "pipeline/ingestion.h"
#include "pipeline/update/update.h"

namespace headrace::cli {

pipeline::Definition Load(const CommonArguments& common, const RunArguments& arguments,
                          pipeline::Warehouse& warehouse, bool is_read_only) {
  pipeline::Project project = pipeline::LoadProject(arguments.project);
  project.production |= arguments.production;
  project.continuous = arguments.continuous.value_or(project.continuous);
  if (!arguments.remote.empty())
    project.remote = common.Python().open_spark(arguments.remote, common.warehouse, common.mounts);
  pipeline::Definition loaded =
      pipeline::LoadDefinition(std::move(project), [&](auto& definition, const auto& paths) {
        common.Python().add_sources({warehouse, warehouse.secrets(), is_read_only}, definition,
                                    paths);
      });
  AddIngestion(loaded, warehouse);
  return loaded;
}

int ReportAll(const std::vector<Error>& errors) {
  int status = 0;
  for (const Error& error : errors) status = std::max(status, Report(error));
  return status;
}

int Run(const CommonArguments& common, const RunArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const auto warehouse = common.OpenWarehouse();
  const pipeline::Definition definition = Load(common, arguments, *warehouse);
  ConfirmLosses(*warehouse, definition, arguments);
  const Interrupt interrupt;
  return ShowUpdate(*warehouse, definition, arguments.selection, start, interrupt.token());
}

int ShowUpdate(pipeline::Warehouse& warehouse, const pipeline::Definition& definition,
               const pipeline::Selection& selection, std::chrono::steady_clock::time_point start,
               const std::stop_token& stop) {
  ProgressDisplay display;
  const std::vector<Error> errors =
      RunUpdate(warehouse, definition, selection, display.progress(), stop);
  display.Finish();
  for (const std::string& line : display.progress().SchemaChanges())
    fmt::print(stderr, "{}\n", Printable(line));
  const int status = ReportAll(errors);
  fmt::print(stderr, "Update of {} {} {:.2f} s\n", Printable(definition.project.name),
             status == 0 && !definition.project.continuous ? "completed in"
             : status == kExitFailed                       ? "failed after"
                                                           : "stopped after",
             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return status;
}

int DryRun(const CommonArguments& common, const RunArguments& arguments) {
  const auto warehouse = common.OpenWarehouse();
  const pipeline::Definition definition =
      Load(common, arguments, *warehouse, /*is_read_only=*/true);
  pipeline::Progress progress;
  const std::vector<Error> errors = DryRun(*warehouse, definition, arguments.selection, progress);
  if (!errors.empty()) return ReportAll(errors);
  for (const pipeline::FlowReport& flow : progress.Flows()) {
    const bool excluded = flow.status == pipeline::FlowStatus::kExcluded;
    fmt::print(stderr, "{}: {}\n", Printable(flow.flow), excluded ? "excluded" : flow.kind);
  }
  fmt::print(stderr, "{} is valid; nothing was written\n", Printable(definition.project.name));
  return 0;
}

}  // namespace headrace::cli
