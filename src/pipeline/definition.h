#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dataflow/stream_sink.h"
#include "incremental/cdc/snapshot_supplier.h"
#include "pipeline/project/project.h"
#include "sql/statement.h"

// What a pipeline's code defines, in any language, before a name in it is looked up.
namespace headrace::pipeline {

/// Gives a query when the graph comes to resolve it. Meanwhile it may resolve other queries with
/// the environment, on the same thread. It is called again after a schema change, and for a view
/// once for each mention.
using QuerySupplier = std::function<sql::QueryPtr(plan::Environment&)>;

/// Where flows send rows that no table of the pipeline keeps. One of its three parts is set.
struct SinkDefinition {
  /// "kafka" or "delta".
  std::string format;
  Options options;
  /// Makes a sink for rows of the given columns.
  std::function<dataflow::SinkOpener(const Schema& columns)> open;
  /// Takes the rows of a whole epoch. After a failure it gets the same rows under the same number.
  std::function<void(const kernel::SourcePtr& rows, int64_t epoch, const std::stop_token&)> take;
};

struct DatasetDefinition {
  enum class Kind {
    kStreamingTable,
    kMaterializedView,
    kEitherTable,  ///< A streaming table if its flow reads a stream, else a materialized view.
    kTemporaryView,
    kView,
    kSink,
  };

  Kind kind = Kind::kStreamingTable;
  sql::Name name;
  warehouse::Scope scope;
  Place place;
  sql::TableDefinition table;
  bool is_private = false;
  sql::CreateDataset::RefreshPolicy refresh_policy = sql::CreateDataset::RefreshPolicy::kAuto;
  /// Of a view; a table's queries are flows.
  QuerySupplier query;
  /// Of a published view, which the catalog stores.
  std::string query_text;
  SinkDefinition sink;
};

/// A table's own query is a flow of the table's name.
struct FlowDefinition {
  sql::Name name;
  sql::Name target;
  warehouse::Scope scope;
  Place place;
  QuerySupplier query;
  bool once = false;
  decltype(sql::Flow::mode) mode;
  incremental::SnapshotSupplier snapshots;
};

struct Event;

struct Definition {
  Project project;
  std::vector<DatasetDefinition> datasets;
  std::vector<FlowDefinition> flows;
  /// Each hears of every event, one event at a time, on any thread, and must return soon.
  std::vector<std::function<void(const Event&)>> hooks;
};

/// Adds what the statements of `text` define. `file` names it in errors.
void AddSqlSource(Definition& definition, std::string text, const std::string& file);

/// Adds what the given Python files and notebooks define. It runs first, so the SQL files get any
/// functions that it puts in the project's scope.
using PythonLoader = std::function<void(Definition&, const std::vector<std::string>& paths)>;

/// Reads the project's sources. Without a loader, Python is refused.
Definition LoadDefinition(Project project, const PythonLoader& load_python = {});

}  // namespace headrace::pipeline
