#include "pipeline/update/losses.h"

#include <algorithm>

#include "connectors/delta/delta_stream.h"
#include "dataflow/checkpoint/branches.h"
#include "dataflow/checkpoint/matching.h"
#include "dataflow/survey.h"
#include "incremental/changes/plans.h"
#include "pipeline/update/checkpoint.h"
#include "pipeline/update/flow_facts.h"
#include "warehouse/positioned_rows.h"

namespace headrace::pipeline {
namespace {

using dataflow::Kinship;
using dataflow::StreamSource;
using incremental::Positional;
using incremental::ProjectAs;
using incremental::Runner;
using warehouse::PositionedRows;
using warehouse::Warehouse;

/// Whether the flow keeps a history, and its source gives only the present when it starts afresh.
bool OutlivesItsSource(const Flow& flow) {
  if (!flow.As<CdcFlow>() || !flow.As<CdcFlow>()->rules.history) return false;
  if (flow.As<CdcFlow>()->written.from_snapshot) return !flow.As<CdcFlow>()->snapshots;
  return std::ranges::any_of(dataflow::BranchesOf(*flow.query.rel), [](const auto& input) {
    return !dynamic_cast<const dataflow::ReportsBacklog*>(input.source);
  });
}

/// Whether the table has rows that the condition of a REPLACE WHERE flow does not cover.
bool HasUncoveredRows(const Flow& flow) {
  if (!flow.As<ReplaceFlow>() || !flow.As<ReplaceFlow>()->condition) return false;
  const Dataset& table = flow.target;
  const ReplaceFlow& rule = *flow.As<ReplaceFlow>();
  // The condition is over the new columns. One that the stored rows lack is NULL in them.
  const Schema& stored = table.stored->metadata.schema;
  const kernel::RelPtr scan = PositionedRows(table.log->engine(), table.stored, {}).scan;
  std::vector<kernel::ExprPtr> values;
  for (const Field& field : table.plan.table.metadata.schema) {
    const auto at = FindField(stored, field.name);
    const bool fits = at && Positional(stored[*at].type) == Positional(field.type);
    values.push_back(fits ? scan->output[*at].Ref() : kernel::MakeLiteral({}, field.type));
  }
  const kernel::ExprPtr is_uncovered = MakeTest(
      kernel::Op::kNot, {MakeTest(kernel::Op::kNullSafeEqual,
                                  {rule.condition, kernel::MakeLiteral(true, TypeId::kBoolean)})});
  const kernel::RelPtr rows = MakeFilter(ProjectAs(rule.row, values, scan), is_uncovered);
  return !Runner{table.log->engine()}.Hold(MakeRel(kernel::Limit{1}, {rows}, rule.row)).empty();
}

class LossFinder {
 public:
  LossFinder(const Dataset& table, Warehouse& warehouse) : table_(table), warehouse_(warehouse) {
    for (const Flow* flow : table.flows) {
      if (!flow->query.rel) continue;
      flows_.push_back(flow);
      for (const auto& input : dataflow::BranchesOf(*flow->query.rel)) {
        sources_.push_back(input.source);
        branches_.insert(input.branch);
      }
      if (flow->definition.once) parts_.merge(PartsReadBy(*flow));
      if (flow->definition.once) backfills_.merge(TablesReadBy(*flow));
    }
  }

  std::vector<std::string> Run() {
    const std::vector<StoredFlow> all = StoredFlows(table_);
    for (const StoredFlow& stored : all) {
      for (const auto& [key, position] : stored.manifest.stream.positions) AddStream(stored, key);
      AddBatch(stored);
      for (const Flow* flow : flows_) {
        if (stored.manifest.previous >= 0 && OutlivesItsSource(*flow))
          Add("its source may not give the earlier versions of its rows again");
      }
    }
    if (IsEdited(table_, all)) {
      Add("statements have changed its rows, and what they did is undone");
    } else if (std::ranges::any_of(flows_, [](auto* flow) { return HasUncoveredRows(*flow); })) {
      Add("it has rows that the condition of REPLACE WHERE does not cover");
    }
    return std::move(losses_);
  }

 private:
  void Add(std::string loss) {
    if (!loss.empty() && std::ranges::count(losses_, loss) == 0) losses_.push_back(std::move(loss));
  }

  /// A flow that waits for the rows of another table may yet read it.
  void AddUnread(const std::string& source) {
    if (flows_.size() == table_.flows.size())
      Add(fmt::format("it has rows from {}, which its flows no longer read", source));
  }

  /// Whether the flow now reads another source in place of a Delta table that is still there.
  bool IsExchanged(const StoredFlow& stored, const std::string& key,
                   const std::string& name) const {
    const auto& positions = stored.manifest.stream.positions;
    const auto offset = connectors::DeltaOffset::Of(positions.at(key));
    const auto has_as_many = [&](const Flow* flow) {
      return stored.IsOf(*flow) &&
             dataflow::BranchesOf(*flow->query.rel).size() >= positions.size();
    };
    if (!offset || std::ranges::none_of(flows_, has_as_many)) return false;
    const std::vector<catalog::Relation> all =
        warehouse_.catalog().Look([](const catalog::Names& names) { return names.Relations(); });
    return std::ranges::any_of(all, [&](const catalog::Relation& relation) {
      if (relation.name.ToString() != name || relation.kind == catalog::Relation::Kind::kView)
        return false;
      const delta::SnapshotPtr found = warehouse_.LogOf(relation)->Find();
      return found && found->metadata.id == offset->table_id && !found->files.empty();
    });
  }

  /// Whether the branch is in no flow as it was, and was not edited in place.
  bool HasLeft(const dataflow::StreamMark& mark, const StoredFlow& stored) const {
    if (mark.branch.empty() || branches_.contains(mark.branch) ||
        flows_.size() < table_.flows.size())
      return false;
    const auto was_read =
        std::ranges::count(stored.manifest.stream.marks, true, &dataflow::StreamMark::is_read);
    return !mark.is_read || std::ranges::none_of(flows_, [&](const Flow* flow) {
      return stored.IsOf(*flow) && std::ssize(dataflow::BranchesOf(*flow->query.rel)) >= was_read;
    });
  }

  /// Asks the source that is most like the one that stored the position.
  void AddStream(const StoredFlow& stored, const std::string& key) {
    const dataflow::StreamState& state = stored.manifest.stream;
    const auto mark = std::ranges::find(state.marks, key, &dataflow::StreamMark::key);
    const std::string name = mark == state.marks.end() ? key : mark->Name();
    try {
      const auto kinship = [&](auto* it) { return KinshipOf(*it, state, key, stored.folder); };
      const StreamSource* source =
          sources_.empty() ? nullptr : std::ranges::max(sources_, {}, kinship);
      if (!source || kinship(source) < Kinship::kSameKind) {
        if ((mark == state.marks.end() || mark->is_read) && IsExchanged(stored, key, name)) return;
        if (std::ranges::count(sources_, name, &StreamSource::Describe) == 0)
          return AddUnread(name);
        Add(fmt::format("it has rows from an earlier {}, which was dropped", name));
      } else if (mark != state.marks.end() && HasLeft(*mark, stored)) {
        Add(fmt::format("it has rows of a branch over {} that has left the code", name));
      } else if (dynamic_cast<const dataflow::Expiring*>(source)) {
        Add(fmt::format("{} may no longer give the records that were read", source->Describe()));
      } else if (const auto* survey = dynamic_cast<const dataflow::ReportsBacklog*>(source)) {
        Add(survey->Lost(state.positions.at(key), dataflow::SourceFolder(stored.folder, key)));
      }
    } catch (const Error& error) {
      // A full refresh is the cure for a damaged checkpoint.
      if (error.Is(kCheckpointUnreadable) || error.Is(storage::kPathNotFound)) return;
      Add(fmt::format("{} did not say what it holds: {}", name, error.message()));
    }
  }

  /// For a flow that has read no stream.
  void AddBatch(const StoredFlow& stored) {
    const Manifest& manifest = stored.manifest;
    if (!manifest.stream.positions.empty() && manifest.tables.empty()) return;
    const size_t known = losses_.size();
    for (const auto& [name, rows] : manifest.tables) {
      if (const auto now = backfills_.find(name); now == backfills_.end()) {
        if (std::ranges::count(sources_, name, &StreamSource::Describe) == 0) AddUnread(name);
      } else if (now->second < rows) {
        Add(fmt::format("{} has shrunk since the flow {} read it", name, stored.name));
      }
    }
    const auto is_heir = [&](const Flow* flow) {
      return stored.IsOf(*flow) || !flow->query.rel || QueryDigest(*flow) == manifest.query;
    };
    if (losses_.size() > known) return;
    if (manifest.stream.positions.empty() && std::ranges::none_of(table_.flows, is_heir)) {
      Add(fmt::format("it has rows of the flow {}, which has left the code", stored.name));
    } else if (!parts_.empty() && !std::ranges::includes(parts_, manifest.parts)) {
      Add(fmt::format("a file or a table that the flow {} read is gone or replaced", stored.name));
    }
  }

  const Dataset& table_;
  Warehouse& warehouse_;
  /// Those that are resolved, their streams and branches, and what the ONCE flows read whole.
  std::vector<const Flow*> flows_;
  std::vector<const StreamSource*> sources_;
  std::map<std::string, int64_t> backfills_;
  std::set<std::string> branches_;
  std::set<std::string> parts_;
  std::vector<std::string> losses_;
};

}  // namespace

std::vector<std::string> LossesOf(const Dataset& table, Warehouse& warehouse) {
  if (table.kind != Dataset::Kind::kStreamingTable || table.stored->files.empty()) return {};
  return LossFinder(table, warehouse).Run();
}

}  // namespace headrace::pipeline
