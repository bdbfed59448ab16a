#include "cli/replay.h"

#include "base/counts.h"
#include "cli/interrupt.h"
#include "cli/run.h"
#include "cli/terminal.h"
#include "pipeline/update/update.h"

namespace headrace::cli {

int Replay(const CommonArguments& common, RunArguments arguments, const std::string& table) {
  if (ChoosesRefresh(arguments, "replay")) return kExitUsage;
  arguments.continuous = false;
  const auto warehouse = common.OpenWarehouse();
  const pipeline::Definition definition = Load(common, arguments, *warehouse);
  const Interrupt interrupt;
  pipeline::Progress progress;
  const std::vector<Error> errors = RunUpdate(
      *warehouse, definition, {.refresh = {table}, .replay = true}, progress, interrupt.token());
  for (const pipeline::FlowReport& flow : progress.Flows()) {
    if (flow.status != pipeline::FlowStatus::kCompleted) continue;
    fmt::print(stderr, "{}: {} written, {} still in quarantine\n", Printable(flow.flow),
               CountText(flow.rows, "row"), flow.dropped);
  }
  return ReportAll(errors);
}

}  // namespace headrace::cli
