#include "pipeline/update/shared_input.h"

#include <algorithm>

#include "dataflow/checkpoint/branches.h"
#include "dataflow/checkpoint/matching.h"
#include "pipeline/update/flow_facts.h"

namespace headrace::pipeline {
namespace {

using dataflow::Kinship;
using dataflow::StreamSource;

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

}  // namespace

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

}  // namespace headrace::pipeline
