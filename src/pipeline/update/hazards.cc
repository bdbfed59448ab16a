#include "pipeline/update/hazards.h"

#include <algorithm>

#include "base/log.h"
#include "dataflow/checkpoint/branches.h"
#include "dataflow/checkpoint/matching.h"
#include "pipeline/update/checkpoint.h"
#include "pipeline/update/losses.h"
#include "pipeline/update/resumption.h"

namespace headrace::pipeline {
namespace {

using dataflow::Kinship;
using dataflow::StreamSource;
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

/// Whether `name` is that of a table that the pipeline has had, or that is gone.
bool HasLeft(const std::string& name, const Graph& graph) {
  if (std::ranges::count(graph.datasets, name, &Dataset::FullName) > 0) return false;
  const std::vector<catalog::Relation> all =
      graph.warehouse.catalog().Look([](const catalog::Names& names) { return names.Relations(); });
  return std::ranges::none_of(all, [&](const catalog::Relation& table) {
    return table.name.ToString() == name && table.pipeline != graph.project.name;
  });
}

/// Whether the stream goes on from a position that `stored` has of the same data.
bool GoesOn(const dataflow::StreamInput& input, const StoredFlow& stored) {
  const dataflow::StreamState& state = stored.manifest.stream;
  if (!state.positions.contains(input.key)) return false;
  // A bus knows its topics within its position.
  const bool is_bus = !dynamic_cast<const dataflow::RecognizesPositions*>(input.source);
  return KinshipOf(*input.source, state, input.key, stored.folder) >=
         (is_bus ? Kinship::kSameKind : Kinship::kOverlapping);
}

/// The files or partitions of `source` that the stream `key` of `stored` has read, wherever they
/// lie now. Empty for a source without such parts.
std::set<std::string> PartsRead(const StreamSource& source, const StoredFlow& stored,
                                const std::string& key) {
  const dataflow::StreamState& state = stored.manifest.stream;
  const auto* parts = dynamic_cast<const dataflow::ListsParts*>(&source);
  if (!parts || !state.positions.contains(key) ||
      KinshipOf(source, state, key, stored.folder) < Kinship::kSameKind)
    return {};
  try {
    return parts->PartsIn(state.positions.at(key), dataflow::SourceFolder(stored.folder, key));
  } catch (const Error& error) {  // Format 1 does not say where its files lay.
    if (!error.Is("STREAM_SOURCE_AMBIGUOUS")) throw;
    return {};
  }
}

/// Whether `source` has data that the stream `key` of `stored` has read.
bool Overlaps(const StreamSource& source, const StoredFlow& stored, const std::string& key) {
  return KinshipOf(source, stored.manifest.stream, key, stored.folder) >= Kinship::kOverlapping ||
         !PartsRead(source, stored, key).empty();
}

/// Whether `input` would read files or partitions that `other` has read, and that neither `own` has
/// nor `successor` still covers. That is so when flows are merged or split.
bool TakesOverParts(const dataflow::StreamInput& input, const StoredFlow* own,
                    const StoredFlow& other, const Flow* successor) {
  if (successor && (successor->streams.empty() || successor->definition.once)) return false;
  for (const auto& [key, position] : other.manifest.stream.positions) {
    std::set<std::string> parts = PartsRead(*input.source, other, key);
    const auto leave_out = [&](const StreamSource& source, const StoredFlow& by,
                               const std::string& its_key) {
      if (parts.empty()) return;
      for (const std::string& part : PartsRead(source, by, its_key)) parts.erase(part);
    };
    if (own) leave_out(*input.source, *own, input.key);
    for (size_t i = 0; successor && i < successor->streams.size(); ++i)
      leave_out(*successor->streams[i].source, other, key);
    if (!parts.empty()) return true;
  }
  return false;
}

/// The streams that feed the pipeline's table `name`, directly or through others of its tables.
void AddFeeders(const std::string& name, const Graph& graph,
                std::set<const StreamSource*>& feeders) {
  const auto table = std::ranges::find(graph.datasets, name, &Dataset::FullName);
  if (table == graph.datasets.end()) return;
  for (const Flow* flow : table->flows) {
    if (!flow->query.rel) continue;
    for (const dataflow::StreamInput& input : dataflow::BranchesOf(*flow->query.rel)) {
      if (feeders.insert(input.source).second) AddFeeders(input.source->Describe(), graph, feeders);
    }
  }
}

/// Whether `source` and the stream `key` of `stored` get the same data by different routes: one of
/// them through a table of the pipeline, or both.
bool SharesOrigin(const StreamSource& source, const StoredFlow& stored, const std::string& key,
                  const Graph& graph) {
  std::set<const StreamSource*> ours = {&source}, theirs;
  AddFeeders(source.Describe(), graph, ours);
  const std::vector<dataflow::StreamMark>& marks = stored.manifest.stream.marks;
  const auto mark = std::ranges::find(marks, key, &dataflow::StreamMark::key);
  const std::string name = mark == marks.end() ? key : mark->Name();
  AddFeeders(name, graph, theirs);
  return std::ranges::any_of(ours, [&](const StreamSource* our) {
    return Overlaps(*our, stored, key) ||
           std::ranges::count(theirs, our->Describe(), &StreamSource::Describe) > 0;
  });
}

/// What `flow` reads from the start of that which `other` has read and reads no more; else empty.
/// `own` is null for a new flow, and `successor` for one that has left the code.
std::string SharedInput(const Flow& flow, const StoredFlow* own, const StoredFlow& other,
                        const Flow* successor, const Graph& graph) {
  const dataflow::StreamState& state = other.manifest.stream;
  // Looking at parts takes listings, so flows that go on as they were are spared it.
  const bool is_as_before = own && successor && own->manifest.query == QueryDigest(flow) &&
                            successor->query.rel && other.manifest.query == QueryDigest(*successor);
  for (const dataflow::StreamInput& input : flow.streams) {
    if (!is_as_before && TakesOverParts(input, own, other, successor))
      return input.source->Describe();
    if (own && GoesOn(input, *own)) continue;
    if (!successor && other.manifest.tables.contains(input.source->Describe()))
      return input.source->Describe();
    for (const auto& [key, position] : state.positions) {
      const auto keeps_it = [&](const auto& its) { return its.key == key && GoesOn(its, other); };
      if (successor &&
          (successor->definition.once || std::ranges::any_of(successor->streams, keeps_it)))
        continue;
      const Kinship kinship = KinshipOf(*input.source, state, key, other.folder);
      // A table of the pipeline may have been renamed along with the flow.
      const bool may_be_copy = kinship == Kinship::kReplacement && HasLeft(key, graph);
      const bool is_namesake = key == input.source->Key();
      if (may_be_copy || is_namesake || SharesOrigin(*input.source, other, key, graph))
        return input.source->Describe();
    }
  }
  if (!flow.definition.once || own || successor) return "";
  for (const auto& [table, rows] : TablesReadBy(flow)) {
    if (other.manifest.tables.contains(table) && !flow.query.rel->is_stream) return table;
  }
  return other.manifest.query == QueryDigest(flow) ? "the same rows" : "";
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
