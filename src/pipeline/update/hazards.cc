#include "pipeline/update/hazards.h"

#include <algorithm>

#include "base/log.h"
#include "dataflow/changes/branches.h"
#include "dataflow/changes/matching.h"
#include "dataflow/survey.h"
#include "pipeline/update/checkpoint.h"
#include "pipeline/update/resumption.h"

namespace headrace::pipeline {
namespace {

using dataflow::Kinship;

constexpr const char* kAllowsLoss = "headrace.fullRefresh.allowLoss";

bool IsStoredAs(const Flow& flow, const StoredFlow& stored) {
  return flow.name.Within(flow.target.name.parent) == stored.name;
}

std::string LostOf(const dataflow::StreamSource& source, const StoredFlow& stored,
                   const std::string& key) {
  const auto* survey = dynamic_cast<const dataflow::Surveyable*>(&source);
  const dataflow::StreamState& state = stored.manifest.stream;
  try {
    if (KinshipOf(source, state, key, stored.folder) < Kinship::kSameKind) return "";
    if (dynamic_cast<const dataflow::Expiring*>(&source))
      return fmt::format("{} may no longer give the records that were read", source.Describe());
    if (!survey) return "";
    return survey->Lost(state.positions.at(key), dataflow::SourceFolder(stored.folder, key));
  } catch (const Error& error) {
    // A full refresh is the cure for a damaged checkpoint.
    if (error.Is(kCheckpointUnreadable) || error.Is(storage::kPathNotFound)) return "";
    return fmt::format("{} did not say what it holds: {}", source.Describe(), error.message());
  }
}

/// Asks, of each position, the source that is most like the one that stored it.
void AddLosses(const StoredFlow& stored, const std::vector<const dataflow::StreamSource*>& sources,
               std::vector<std::string>& losses) {
  const dataflow::StreamState& state = stored.manifest.stream;
  for (const auto& [key, position] : state.positions) {
    const auto mark = std::ranges::find(state.marks, key, &dataflow::StreamMark::key);
    if (sources.empty() || (mark != state.marks.end() && !mark->is_read)) continue;
    const auto* nearest = std::ranges::max(sources, {}, [&](const dataflow::StreamSource* source) {
      try {
        return KinshipOf(*source, state, key, stored.folder);
      } catch (const Error&) {  // LostOf tells of it.
        return Kinship::kSameKind;
      }
    });
    std::string lost = LostOf(*nearest, stored, key);
    if (!lost.empty() && std::ranges::count(losses, lost) == 0) losses.push_back(std::move(lost));
  }
}

/// Whether the flow keeps a history, and its source gives only the present when it starts afresh.
bool OutlivesItsSource(const Flow& flow) {
  if (!flow.changes || !flow.changes->rules.history) return false;
  if (flow.changes->written.from_snapshot) return !flow.changes->snapshots;
  return std::ranges::any_of(dataflow::BranchesOf(*flow.query.rel), [](const auto& input) {
    return !dynamic_cast<const dataflow::Surveyable*>(input.source);
  });
}

/// The flows that have written to the table, or for a new sink to any other, and have left the
/// code.
std::vector<StoredFlow> FormerFlows(const Dataset& table, const Graph& graph) {
  std::vector<StoredFlow> flows = StoredFlows(table);
  std::erase_if(flows, [&](const StoredFlow& stored) {
    return std::ranges::any_of(table.flows, [&](auto* flow) { return IsStoredAs(*flow, stored); });
  });
  if (!table.ledger || !table.ledger_id.empty() || !graph.project.standalone_folder.empty())
    return flows;
  storage::FileSystem& files = graph.warehouse.files();
  for (const std::string& root :
       RootsUnder(files, graph.warehouse.PipelineFolder(graph.project.name) + "/sinks")) {
    const auto has_it = [&](const Dataset& sink) {
      return sink.ledger && sink.ledger->root() == root;
    };
    if (std::ranges::any_of(graph.datasets, has_it)) continue;
    for (StoredFlow& flow : ManifestsAt(files, root)) {
      flow.name += fmt::format(" into {}", storage::BaseName(root));
      flows.push_back(std::move(flow));
    }
  }
  return flows;
}

/// Whether `name` is that of a table that the pipeline has had, or that is gone.
bool HasLeft(const std::string& name, const Graph& graph) {
  if (std::ranges::count(graph.datasets, name, &Dataset::FullName) > 0) return false;
  const std::vector<catalog::Relation> all =
      graph.warehouse.catalog().Look([](const catalog::Names& names) { return names.Relations(); });
  return std::ranges::none_of(all, [&](const catalog::Relation& table) {
    return table.name.ToString() == name && table.pipeline != graph.project.name;
  });
}

/// What `flow` reads of the rows that `gone` has written; empty for nothing.
std::string SharedInput(const Flow& flow, const StoredFlow& gone, const Graph& graph) {
  const dataflow::StreamState& state = gone.manifest.stream;
  for (const dataflow::StreamInput& input : dataflow::BranchesOf(*flow.query.rel)) {
    for (const auto& [key, position] : state.positions) {
      const Kinship kinship = KinshipOf(*input.source, state, key, gone.folder);
      // A table of the pipeline may have been renamed along with the flow.
      const bool may_be_copy = kinship == Kinship::kReplacement && HasLeft(key, graph);
      const bool is_namesake = key == input.source->Key();
      if (kinship >= Kinship::kOverlapping || may_be_copy || is_namesake)
        return input.source->Describe();
    }
  }
  if (!flow.definition.once) return "";
  for (const std::string& table : TablesReadBy(flow)) {
    if (gone.manifest.tables.contains(table) && !flow.query.rel->is_stream) return table;
  }
  return gone.manifest.query == QueryDigest(flow) ? "the same rows" : "";
}

}  // namespace

std::vector<std::string> LossesOf(const Dataset& table) {
  std::vector<std::string> losses;
  if (table.kind != Dataset::Kind::kStreamingTable || table.stored->files.empty()) return losses;
  std::vector<const dataflow::StreamSource*> sources;
  for (const Flow* flow : table.flows) {
    if (!flow->query.rel) continue;
    for (const auto& input : dataflow::BranchesOf(*flow->query.rel))
      sources.push_back(input.source);
  }
  for (const StoredFlow& stored : StoredFlows(table)) {
    AddLosses(stored, sources, losses);
    const bool has_past =
        stored.manifest.previous >= 0 && std::ranges::any_of(table.flows, [&](auto* flow) {
          return IsStoredAs(*flow, stored) && OutlivesItsSource(*flow);
        });
    if (has_past)
      losses.emplace_back("its source may not give the earlier versions of its rows again");
  }
  return losses;
}

std::vector<std::string> RepeatsOf(const Dataset& table, const Graph& graph) {
  std::vector<std::string> repeats;
  const auto is_new = [&](const Flow* flow) {
    return flow->query.rel && !(table.stored && table.stored->VersionOf(flow->AppId()));
  };
  if (table.reset || table.replays || table.kind == Dataset::Kind::kMaterializedView ||
      std::ranges::none_of(table.flows, is_new))
    return repeats;
  for (const StoredFlow& gone : FormerFlows(table, graph)) {
    for (const Flow* flow : table.flows) {
      const std::string input = is_new(flow) ? SharedInput(*flow, gone, graph) : "";
      if (input.empty()) continue;
      repeats.push_back(fmt::format(
          "the flow {} is new, and reads {} from the start, as the flow {} has before it left the "
          "code",
          flow->label, input, gone.name));
    }
  }
  repeats.erase(std::ranges::unique(repeats).begin(), repeats.end());
  return repeats;
}

std::vector<Error> CheckHazards(const Graph& graph) {
  std::vector<std::string> lines;
  bool loses = false, is_allowed = true;
  for (const Dataset& table : graph.datasets) {
    if (!table.selected || table.is_settled || table.is_reset_by_policy) continue;
    for (const std::string& loss : table.reset ? LossesOf(table) : std::vector<std::string>()) {
      lines.push_back(fmt::format("a full refresh of {} loses rows: {}", table.label, loss));
      loses = true;
      is_allowed &= graph.project.scope.configuration.Bool(kAllowsLoss, false);
    }
    for (const std::string& repeat : RepeatsOf(table, graph)) {
      lines.push_back(fmt::format("{} may get rows twice: {}", table.label, repeat));
      is_allowed = false;
    }
  }
  for (const std::string& line : lines) Warn(line);
  if (is_allowed || graph.asked.is_confirmed) return {};
  const char* ways =
      loses ? "`headrace plan` tells what else can be done"
            : "the flow's earlier name goes on where it stopped, and a full refresh starts afresh";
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
