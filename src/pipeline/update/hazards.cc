#include "pipeline/update/hazards.h"

#include <algorithm>

#include "base/log.h"
#include "pipeline/update/checkpoint.h"
#include "pipeline/update/flow_facts.h"
#include "pipeline/update/losses.h"
#include "pipeline/update/shared_input.h"

namespace headrace::pipeline {
namespace {

using warehouse::PathUnder;
using warehouse::Warehouse;

constexpr const char* kAllowsLoss = "headrace.fullRefresh.allowLoss";

/// For a new sink, the flows into sinks that have left the code.
std::vector<StoredFlow> FlowsOfFormerSinks(const Dataset& sink, const Graph& graph) {
  std::vector<StoredFlow> flows;
  if (!sink.ledger.log || !sink.ledger.id.empty() || !graph.project.standalone_folder.empty())
    return flows;
  storage::FileSystem& files = graph.warehouse.files();
  for (const std::string& root :
       RootsUnder(files, graph.warehouse.PipelineFolder(graph.project.name) + "/sinks")) {
    const auto has_it = [&](const Dataset& it) {
      return it.ledger.log && it.ledger.log->root() == root;
    };
    if (std::ranges::any_of(graph.datasets, has_it)) continue;
    for (StoredFlow& flow : ManifestsAt(files, root)) {
      flow.name += fmt::format(" into {}", storage::BaseName(root));
      flows.push_back(std::move(flow));
    }
  }
  return flows;
}

/// Whether the table is new only in that it has become private, or has ceased to be.
bool LeavesRowsBehind(const Dataset& table, const Graph& graph) {
  if (table.stored || table.kind != Dataset::Kind::kStreamingTable) return false;
  Warehouse& warehouse = graph.warehouse;
  const auto published = table.definition.is_private ? warehouse.Find(table.name) : std::nullopt;
  if (table.definition.is_private && (!published || published->pipeline != graph.project.name))
    return false;
  const std::string hidden = warehouse.PipelineFolder(graph.project.name) + "/tables";
  const delta::SnapshotPtr before =
      (published ? warehouse.LogOf(*published) : warehouse.LogAt(PathUnder(hidden, table.name)))
          ->Find();
  return before && !before->files.empty();
}

/// What a new flow does to the rows of `former`, which has left the code; else empty.
std::string Takeover(const Flow& flow, const StoredFlow& former, const Graph& graph) {
  if (flow.As<OverwriteFlow>() && flow.target.stored && !flow.target.stored->files.empty())
    return fmt::format("replaces all rows, also those of the flow {}", former.name);
  const std::string& was = former.manifest.sequence.columns;
  const std::string is = SequenceOf(flow, graph.project).columns;
  if (was.empty() || is.empty() || was == is) return "";
  return fmt::format("has the sequence [{}], and the stored ones are of [{}]", is, was);
}

}  // namespace

std::vector<std::string> HazardsOf(const Dataset& table, const Graph& graph) {
  std::vector<std::string> lines;
  if (table.refresh.is_full || table.refresh.replays ||
      table.kind == Dataset::Kind::kMaterializedView)
    return lines;
  if (LeavesRowsBehind(table, graph))
    lines.emplace_back("starts again without its rows, as PRIVATE was added or removed");
  std::vector<StoredFlow> stored = FlowsOfFormerSinks(table, graph);
  if (table.stored) {
    const std::string prefix = AppIdPrefix(table, table.generation);
    const auto is_of_another = [&](const auto& app) {
      return app.first.starts_with(prefix) && app.first != table.flows[0]->AppId();
    };
    if (table.flows.size() > 1 || std::ranges::any_of(table.stored->apps, is_of_another))
      std::ranges::move(StoredFlows(table), std::back_inserter(stored));
  }
  for (const StoredFlow& other : stored) {
    const auto named = std::ranges::find_if(table.flows, [&](auto* it) { return other.IsOf(*it); });
    const Flow* successor = named == table.flows.end() ? nullptr : *named;
    for (const Flow* flow : table.flows) {
      if (flow == successor || !flow->query.rel) continue;
      const auto own = std::ranges::find_if(stored, [&](auto& it) { return it.IsOf(*flow); });
      const bool is_new = own == stored.end();
      const std::string input =
          SharedInput(*flow, is_new ? nullptr : &*own, other, successor, graph);
      const std::string takeover = is_new && !successor ? Takeover(*flow, other, graph) : "";
      if (!takeover.empty()) {
        lines.push_back(fmt::format("may lose rows: the new flow {} {}", flow->label, takeover));
      } else if (!input.empty()) {
        lines.push_back(fmt::format(
            "may get rows twice: the flow {} reads {} from the start, as the flow {} has before",
            flow->label, input, other.name));
      }
    }
  }
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return lines;
}

std::vector<Error> CheckHazards(Graph& graph) {
  std::vector<std::string> lines;
  bool loses = false, is_allowed = true;
  for (Dataset& table : graph.datasets) {
    if (!table.refresh.is_selected || table.run.is_settled || table.refresh.is_by_policy) continue;
    for (const std::string& loss :
         table.refresh.is_full ? LossesOf(table, graph.warehouse) : std::vector<std::string>()) {
      lines.push_back(fmt::format("a full refresh of {} loses rows: {}", table.label, loss));
      loses = table.refresh.loses_rows = true;
      is_allowed &= table.definition.scope.configuration.Bool(kAllowsLoss, false);
    }
    for (const std::string& hazard : HazardsOf(table, graph)) {
      lines.push_back(fmt::format("{} {}", table.label, hazard));
      is_allowed = false;
    }
  }
  for (const std::string& line : lines) Warn(line);
  if (is_allowed || graph.asked.is_confirmed) return {};
  const char* ways =
      loses ? "`headrace plan` tells what else can be done"
            : "the earlier code goes on where it stopped, and a full refresh starts afresh";
  if (graph.asked.can_ask) {
    return {Error(loses ? kFullRefreshNotConfirmed : kNewFlowNotConfirmed, "nothing was written")
                .Hint(fmt::format("--yes agrees to that; {}", ways))};
  }
  return {
      Error(loses ? kFullRefreshNotConfirmed : kNewFlowNotConfirmed, "{}", JoinText(lines, "; "))
          .Hint(fmt::format("to agree, use `run --yes`, `\"confirmed\": true` in a request{}; {}",
                            loses ? fmt::format(", or the setting {}", kAllowsLoss) : "", ways))};
}

bool IsUnconfirmed(const Error& error) {
  return error.Is(kFullRefreshNotConfirmed) || error.Is(kNewFlowNotConfirmed);
}

}  // namespace headrace::pipeline
