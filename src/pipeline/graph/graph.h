#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dataflow/checkpoint/stream_state.h"
#include "delta/definition.h"
#include "incremental/changes/helper_tables.h"
#include "pipeline/definition.h"
#include "pipeline/graph/flow_kinds.h"
#include "pipeline/graph/trigger.h"
#include "warehouse/access_checks.h"
#include "warehouse/quality.h"
#include "warehouse/write_rules.h"

namespace headrace::pipeline {

struct Flow;
class StandIns;

/// What an update is asked to do to a table.
struct RefreshRequest {
  bool is_selected = true;
  bool is_full = false;
  /// Whether the table's own properties asked for the full refresh, and not the user.
  bool is_by_policy = false;
  /// Whether the sources no longer hold all that the full refresh removes.
  bool loses_rows = false;
  /// As the Selection has them.
  bool keeps_state = false;
  bool replays = false;
};

/// What a table is to become, once it is resolved.
struct TablePlan {
  delta::Definition wanted;
  /// The table with that definition, and the actions that make it so.
  delta::Snapshot table;
  delta::Actions redefinition;
};

/// A table of no rows, which holds a sink's generation and its flows' checkpoints. The flows commit
/// to the sink's Delta table if it has one, and else to the ledger.
struct SinkLedger {
  delta::LogPtr log;
  std::string id;  ///< Empty until the ledger is made.
  /// What the catalog is to say of a Delta sink's table, if it does not know it yet.
  std::optional<catalog::Relation> new_relation;
};

/// How far an update has come with a table.
struct DatasetRun {
  /// Whether the update has yet to complete a flow into it.
  bool is_stale = false;
  /// Whether it stays unresolved, as its query or an input's ran an action on a stale table.
  bool waits = false;
  /// Whether an earlier graph of the update has dealt with it, so that it is read as it is stored.
  bool is_settled = false;
  /// For flows that cannot write to it at the same time.
  std::unique_ptr<std::mutex> write_mutex = std::make_unique<std::mutex>();
  /// Of an AUTO CDC target, under that mutex: a version whose rows its kept events agree with.
  int64_t reconciled_version = -1;
};

struct Dataset {
  using Kind = DatasetDefinition::Kind;

  bool IsView() const { return kind == Kind::kTemporaryView || kind == Kind::kView; }
  /// Whether it is a sink that is no Delta table.
  bool IsOutside() const { return kind == Kind::kSink && log == ledger.log; }
  /// Whether its properties allow a full refresh.
  bool IsResettable() const;
  std::string FullName() const;
  bool Waits() const { return run.waits; }
  /// "streaming table" and so on.
  std::string_view KindText() const;

  const DatasetDefinition& definition;
  Kind kind;
  catalog::TableName name;  ///< A temporary view's has an empty parent.
  std::string label;        ///< The name as short as the pipeline's defaults allow.
  std::vector<Flow*> flows;

  // Of a table.
  delta::LogPtr log;
  delta::SnapshotPtr stored;  ///< When the graph was made; null if there was none.
  /// How many full refreshes it has had, this update's included.
  int64_t generation = 0;
  RefreshRequest refresh;
  TablePlan plan;
  SinkLedger ledger;
  DatasetRun run;
};

struct Flow {
  Flow(const FlowDefinition& of, catalog::TableName full_name, std::string short_name,
       Dataset& into)
      : definition(of),
        name(std::move(full_name)),
        label(std::move(short_name)),
        target(into),
        quality(label) {}

  /// Null unless the flow is of that kind.
  template <class Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&kind);
  }

  /// Whether each of its commits takes the place of all rows.
  bool ReplacesAllRows() const {
    return As<OverwriteFlow>() || target.kind == Dataset::Kind::kMaterializedView;
  }
  /// Its name within its table's schema.
  std::string NameInTable() const { return name.Within(target.name.parent); }
  /// What its checkpoint is kept under: the same until a full refresh.
  std::string AppId() const;
  std::string CheckpointFolder() const;

  const FlowDefinition& definition;
  catalog::TableName name;
  std::string label;
  Dataset& target;
  warehouse::Quality quality;

  // Once it is resolved.
  plan::ResolvedQuery query;
  FlowKind kind;
  kernel::ExprPtr gate;  ///< Of the target's expectations; null if it has none.
  std::optional<warehouse::WriteRules> rules;
  Trigger trigger;
  dataflow::OutputMode mode = dataflow::OutputMode::kTable;
  /// The pipeline's datasets that it reads, through views too.
  std::set<Dataset*> inputs;
  warehouse::AccessChecks access;

  /// Once it is matched with its checkpoint.
  std::vector<dataflow::StreamInput> streams;
};

/// Which tables an update refreshes, by the names that the user gave.
struct Selection {
  std::vector<std::string> refresh;
  std::vector<std::string> full_refresh;
  bool full_refresh_all = false;
  /// Whether stored state is converted for a query that has changed.
  bool keep_state = false;
  /// Whether flows take their quarantined rows, in place of what their sources have.
  bool replay = false;
  /// Whether the tables that the named ones read are refreshed too, and nothing else is looked at.
  bool with_inputs = false;
  StandIns* stand_ins = nullptr;
  /// Whether the user has agreed to what the update would lose or repeat.
  bool is_confirmed = false;
  /// Whether the caller asks the user after a refusal, which is then kept out of the event log.
  bool can_ask = false;
};

/// A pipeline's datasets and flows, named, linked and matched with the warehouse. Making it writes
/// nothing. It is valid while `definition` is.
class Graph {
 public:
  /// Without `resets`, the tables of a full refresh count as reset already.
  Graph(warehouse::Warehouse& warehouse, const Definition& definition, const Selection& selection,
        bool resets);
  Graph(const Graph&) = delete;

  /// The dataset that a query reads under `name` in `scope`, or null.
  Dataset* Find(const sql::Name& name, const warehouse::Scope& scope);

  warehouse::Warehouse& warehouse;
  const Project& project;
  const Selection asked;
  std::deque<Dataset> datasets;
  std::deque<Flow> flows;

 private:
  void AddDataset(const DatasetDefinition& definition);
  void AddFlow(const FlowDefinition& definition);
  void Locate(Dataset& table);
  void Select(const Selection& selection, bool resets);
  Dataset& TableToRefresh(const std::string& name);
  std::vector<std::string> TableLabels() const;

  std::map<catalog::TableName, Dataset*> by_name_;
  std::map<catalog::TableName, const Flow*> flow_names_;
};

/// The folder of a flow's checkpoint, by the flow's name within its table's schema.
std::string CheckpointFolder(const Dataset& table, int64_t generation, const std::string& flow);
/// What the app ids of that generation's flows start with. The same name follows.
std::string AppIdPrefix(const Dataset& table, int64_t generation);

/// Throws if `existing` keeps the pipeline from using its name for `dataset`.
void CheckOwner(const catalog::Relation& existing, const Dataset& dataset, const Project& project);

/// What the catalog is to say of a dataset that is published.
catalog::Relation RelationOf(const Dataset& dataset, const Project& project);

}  // namespace headrace::pipeline
