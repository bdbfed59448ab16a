#include "pipeline/graph/sinks.h"

#include <algorithm>

#include "connectors/kafka/kafka_sink.h"
#include "delta/features.h"
#include "sql/parser.h"
#include "warehouse/evolution.h"
#include "warehouse/generation.h"
#include "warehouse/stream_listing.h"
#include "warehouse/table_definition.h"
#include "warehouse/table_location.h"
#include "warehouse/write_options.h"

namespace headrace::pipeline {
namespace {

using catalog::Relation;
using warehouse::AddDefaultProperties;
using warehouse::CheckTakes;
using warehouse::CheckWriteOptions;
using warehouse::Evolve;
using warehouse::kGenerationApp;
using warehouse::MergesSchema;
using warehouse::PathUnder;
using warehouse::RefuseUnderStream;
using warehouse::Scope;

delta::LogPtr DeltaTableOf(Dataset& sink, Graph& graph) {
  const Scope& scope = sink.definition.scope;
  const Options& options = sink.definition.sink.options;
  const std::optional<std::string> path = options.Get("path"), name = options.Get("tableName");
  if (!path && !name)
    throw Error("INVALID_OPTION_VALUE", "a Delta sink needs the option `path` or `tableName`");
  if (!name) return graph.warehouse.LogAt(scope.Locate(*path));

  const sql::Name parts = sql::ParseName(*name);
  const auto full = catalog::TableName::Of(parts, scope.defaults);
  const std::optional<Relation> existing = graph.warehouse.Find(full);
  if (graph.Find(parts, scope) || (existing && existing->kind != Relation::Kind::kTable)) {
    throw Error("WRONG_COMMAND_FOR_OBJECT_TYPE",
                "a sink cannot write to {}, which is a view or a pipeline's table", full.ToString())
        .Hint("name another table, or give the flow that table as its target");
  }
  if (existing && path) warehouse::CheckLocation(graph.warehouse, *existing, scope.Locate(*path));
  if (!existing)
    sink.ledger.new_relation = {.name = full, .location = path ? scope.Locate(*path) : ""};
  return graph.warehouse.LogOf(existing ? *existing : *sink.ledger.new_relation);
}

void KeepTable(Dataset& sink, const Schema& queried) {
  const std::vector<std::string> partitions = sink.plan.wanted.partition_columns;
  sink.plan.wanted = delta::DefinitionOf(*sink.stored);
  if (!partitions.empty() &&
      !std::ranges::equal(partitions, sink.plan.wanted.partition_columns, EqualsIgnoreCase)) {
    throw Error("CANNOT_UPDATE_PARTITION_COLUMNS", "the table is partitioned by ({}), not by ({})",
                JoinText(sink.plan.wanted.partition_columns, ", "), JoinText(partitions, ", "));
  }
  if (MergesSchema(sink.definition.sink.options, sink.definition.scope.configuration)) {
    Evolve(sink.plan.wanted, queried);
    sink.plan.redefinition = delta::Define(sink.stored.get(), sink.plan.wanted);
  }
  CheckTakes(sink.plan.wanted.schema, queried);
}

}  // namespace

void LocateSink(Dataset& sink, Graph& graph) {
  const SinkDefinition& written = sink.definition.sink;
  if (!written.open && !written.take && written.format != "delta" && written.format != "kafka") {
    throw Unsupported(fmt::format("a sink of the format `{}`", written.format))
        .Hint("use delta or kafka");
  }
  const Project& project = graph.project;
  sink.ledger.log = graph.warehouse.LogAt(
      project.standalone_folder.empty()
          ? PathUnder(graph.warehouse.PipelineFolder(project.name) + "/sinks", sink.name)
          : project.standalone_folder + "/ledger");
  if (const delta::SnapshotPtr ledger = sink.ledger.log->Find()) {
    sink.ledger.id = ledger->metadata.id;
    sink.generation = ledger->VersionOf(kGenerationApp).value_or(0);
  }
  sink.log = written.format == "delta" ? DeltaTableOf(sink, graph) : sink.ledger.log;
  if (sink.log != sink.ledger.log)
    RefuseUnderStream(graph.warehouse, sink.log->root(), "stream into");
  // Files that a cut-off DROP left are not the table's.
  if (!sink.ledger.new_relation || !sink.ledger.new_relation->location.empty())
    sink.stored = sink.log->Find();
}

void PlanDeltaSink(Dataset& sink, const Schema& queried) {
  CheckWriteOptions(sink.definition.sink.options, /*of_stream=*/true);
  sink.plan.wanted = {queried};
  if (const auto partitions = sink.definition.sink.options.Get("partitionBy")) {
    for (const std::string& name : SplitText(*partitions, ','))
      sink.plan.wanted.partition_columns.emplace_back(Trim(name));
  }
  if (sink.stored) {
    KeepTable(sink, queried);
  } else {
    AddDefaultProperties(sink.plan.wanted.properties, sink.definition.scope.configuration);
    sink.plan.redefinition = delta::Define(nullptr, sink.plan.wanted);
  }
  sink.plan.table = delta::Redefined(sink.stored.get(), sink.log->root(), sink.plan.redefinition);
  delta::CheckWritable(sink.plan.table);
}

void BindOutsideSink(Flow& flow) {
  const DatasetDefinition& definition = flow.target.definition;
  dataflow::SinkOpener& open = flow.kind.emplace<SinkFlow>().open;
  if (definition.sink.open) open = definition.sink.open(flow.query.schema);
  if (definition.sink.format != "kafka") return;
  const Settings settings = Settings::From(flow.definition.scope.configuration);
  Options options{{"timeZone", settings.zone.name()}};
  if (!settings.ignore_null_fields) options.Set("ignoreNullFields", "false");
  options.SetAll(definition.sink.options);
  storage::FileSystem& files = flow.target.log->engine().files();
  open = connectors::KafkaSink(options, flow.query.schema, [&files, &definition](const auto& path) {
    return files.ReadAll(definition.scope.Locate(path));
  });
}

}  // namespace headrace::pipeline
