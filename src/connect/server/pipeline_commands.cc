#include "base/clock.h"
#include "base/text.h"
#include "base/uuid.h"
#include "connect/plans/trees.h"
#include "connect/protocol/types.h"
#include "connect/server/calls.h"
#include "connect/server/table_columns.h"
#include "pipeline/update/update.h"
#include "sql/parser.h"
#include "types/schema_json.h"
#include "types/setting_table.h"

namespace headrace::connect {
namespace {

using pipeline::Definition;
using Kind = pipeline::DatasetDefinition::Kind;

template <class Use>
auto WithGraph(Request& request, const Message& command, Use use) {
  return request.session().WithKept([&](Kept& kept) {
    const auto graph = kept.graphs.find(command.Text("dataflow_graph_id"));
    if (graph == kept.graphs.end()) {
      throw Error("DATAFLOW_GRAPH_NOT_FOUND", "there is no such dataflow graph");
    }
    return use(graph->second);
  });
}

Place PlaceOf(const Message& definition) {
  const Message location = definition["source_code_location"];
  return {std::make_shared<std::string>(location.Text("file_name")),
          static_cast<int>(location.Int("line_number")), 1};
}

void CreateGraph(Request& request, const Message& create, const Reply& reply) {
  const std::string id = NewUuid();
  request.session().WithSql([&](session::Session& sql) {
    warehouse::Scope scope = sql.scope();
    scope.defaults = {Lower(create.TextIfAny("default_catalog").value_or(scope.defaults.catalog)),
                      Lower(create.TextIfAny("default_database").value_or(scope.defaults.schema))};
    scope.configuration.SetAll(create.TextMap("sql_conf"));
    CheckSettings(scope.configuration);
    scope.in_pipeline = true;
    request.session().WithKept([&](Kept& kept) {
      kept.graphs[id].project.scope = scope;
      kept.unstarted_graphs.insert(id);
    });
  });
  reply([&](const Draft& out) {
    out["pipeline_command_result"]["create_dataflow_graph_result"].Set("dataflow_graph_id", id);
  });
}

void DefineOutput(Definition& graph, const Message& output) {
  const std::string_view type = output.Enum("output_type");
  if (type == "SINK") {
    const Message sink = output["sink_details"];
    return graph.datasets.push_back(
        {.kind = Kind::kSink,
         .name = sql::ParseName(output.Text("output_name")),
         .scope = graph.project.scope,
         .place = PlaceOf(output),
         .sink = {Lower(sink.Text("format")), sink.TextMap("options")}});
  }
  const Message details = output["table_details"];
  sql::TableDefinition table = TableWithColumns(
      details.Has("schema_data_type") ? TypeToJson(ReadType(details["schema_data_type"]))
                                      : details.Text("schema_string"),
      graph.project.scope.configuration);
  table.format = Lower(details.Text("format"));
  table.partition_columns = details.Texts("partition_cols");
  for (const std::string& name : details.Texts("clustering_columns")) {
    table.cluster_columns.push_back(ParseColumnName(name));
  }
  table.properties = details.TextMap("table_properties");
  table.comment = output.TextIfAny("comment");
  const Kind kind = type == "TABLE"            ? Kind::kStreamingTable
                    : type == "TEMPORARY_VIEW" ? Kind::kTemporaryView
                                               : Kind::kMaterializedView;
  graph.datasets.push_back({kind, sql::ParseName(output.Text("output_name")), graph.project.scope,
                            PlaceOf(output), std::move(table)});
}

std::optional<sql::ColumnSet> ColumnSetOf(Translator& t, const Message& changes,
                                          std::string_view included, std::string_view excluded) {
  const bool except = changes.List(included).empty();
  if (!except && !changes.List(excluded).empty()) {
    throw Error("CONNECT_INVALID_PLAN", "give {} or {}, not both", included, excluded);
  }
  sql::ColumnSet set{.except = except};
  for (const sql::ExprPtr& column : t.Exprs(changes, except ? excluded : included)) {
    if (!column->As<sql::ColumnName>()) throw Unsupported("an expression in a list of columns");
    set.names.push_back(JoinText(column->As<sql::ColumnName>()->name, "."));
  }
  return set.names.empty() ? std::nullopt : std::optional(set);
}

sql::ChangeCapture CaptureOf(Translator t, const Message& m) {
  if (m.HasUnknownFields() || m.Enum("stored_as_scd_type").starts_with("UNKNOWN")) {
    throw Unsupported("the CDC options that Spark's runner gained after 4.2, such as SCD type 2")
        .Hint("use `headrace run`");
  }
  const auto optional = [&](std::string_view field) {
    return m.Has(field) ? t.Expr(m[field]) : nullptr;
  };
  const auto ignored = ColumnSetOf(t, m, "ignore_null_updates_column_list",
                                   "ignore_null_updates_except_column_list");
  return {.keys = t.Exprs(m, "keys"),
          .ignore_null_updates = ignored.has_value(),
          .ignore_null_columns = ignored,
          .delete_when = optional("apply_as_deletes"),
          .truncate_when = optional("apply_as_truncates"),
          .sequence_by = optional("sequence_by"),
          .columns = ColumnSetOf(t, m, "column_list", "except_column_list")};
}

void DefineFlow(Request& request, const Message& m) {
  sql::QueryPtr query;
  decltype(sql::Flow::mode) mode;
  if (m.Has("auto_cdc_flow_details")) {
    const Message changes = m["auto_cdc_flow_details"];
    query = sql::MakeQuery(sql::Table{sql::ParseName(changes.Text("source")), /*streaming=*/true});
    mode = CaptureOf(Translator(request), changes);
  } else if (m.Has("relation_flow_details")) {
    query = request.Translate(m["relation_flow_details"]["relation"]);
  } else {
    throw m.Refusal("details", "kind of flow");
  }
  WithGraph(request, m, [&](Definition& graph) {
    pipeline::FlowDefinition flow{sql::ParseName(m.Text("flow_name")),
                                  sql::ParseName(m.Text("target_dataset_name")),
                                  graph.project.scope,
                                  PlaceOf(m),
                                  [query](plan::Environment&) { return query; },
                                  m.Bool("once"),
                                  mode};
    flow.scope.configuration.SetAll(m.TextMap("sql_conf"));
    CheckSettings(flow.scope.configuration);
    request.session().OfferFunctions(flow.scope);
    for (pipeline::DatasetDefinition& view : graph.datasets) {
      if (view.kind != Kind::kTemporaryView || view.name != flow.target) continue;
      view.query = flow.query;
      view.scope = flow.scope;
      return;
    }
    graph.flows.push_back(std::move(flow));
  });
}

void StartRun(Request& request, const Message& start, const Reply& reply) {
  Definition graph = WithGraph(request, start, [](const Definition& found) { return found; });
  for (const pipeline::DatasetDefinition& dataset : graph.datasets) {
    if (dataset.kind != Kind::kTemporaryView || dataset.query) continue;
    throw Error("PIPELINE_DATASET_WITHOUT_FLOW", "the view has no query").At(dataset.place);
  }
  // The runner sends no name. Its storage is what stays the same from run to run.
  graph.project.name = start.Text("storage");
  if (graph.project.name.empty())
    throw Error("PIPELINE_STORAGE_ROOT_INVALID", "`storage` is empty");
  const auto tell = [&](const std::string& message) {
    reply([&](const Draft& out) {
      const Draft event = out["pipeline_event_result"]["event"].Set("message", message);
      event["timestamp"].Set("seconds", NowMicros() / 1'000'000);
    });
  };
  std::mutex mutex;
  std::set<std::string> told;
  const WarningScope::Listener warn = [&](const std::string& message) {
    const std::lock_guard lock(mutex);
    if (told.insert(message).second) tell("warning: " + message);
  };
  for (const std::string& message : request.session().graph_warnings().Take()) warn(message);
  const WarningScope warnings(&warn);
  pipeline::Progress progress([&](const pipeline::FlowReport& report) {
    tell(fmt::format("Flow {} is {}.", report.flow, StatusText(report.status)));
  });
  const pipeline::Selection selection{start.Texts("refresh_selection"),
                                      start.Texts("full_refresh_selection"),
                                      start.Bool("full_refresh_all")};
  warehouse::Warehouse& warehouse = request.session().warehouse();
  const std::vector<Error> errors =
      start.Bool("dry") ? DryRun(warehouse, graph, selection, progress)
                        : RunUpdate(warehouse, graph, selection, progress, request.stop());
  for (const Error& error : errors) tell(error.ToString());
  if (!errors.empty()) throw Error(errors[0]);
  tell("Run is COMPLETED.");
}

}  // namespace

void ExecutePipelineCommand(Request& request, const Message& command, const Reply& reply) {
  const std::string_view kind = command.Which("command_type");
  if (kind.empty()) throw command.Refusal("command_type", "pipeline command");
  request.session().access().RequireAdmin("define pipelines");
  const Message m = command[kind];
  const WarningScope warnings(request.session().graph_warnings().listener());
  if (kind == "start_run" || kind == "drop_dataflow_graph") {
    request.session().WithKept(
        [&](Kept& kept) { kept.unstarted_graphs.erase(m.Text("dataflow_graph_id")); });
  }
  if (kind == "create_dataflow_graph") return CreateGraph(request, m, reply);
  if (kind == "define_flow") return DefineFlow(request, m);
  if (kind == "start_run") return StartRun(request, m, reply);
  if (kind == "define_output") {
    return WithGraph(request, m, [&](Definition& graph) { DefineOutput(graph, m); });
  }
  if (kind == "define_sql_graph_elements") {
    return WithGraph(request, m, [&](Definition& graph) {
      AddSqlSource(graph, m.Text("sql_text"), m.Text("sql_file_path"));
    });
  }
  if (kind == "drop_dataflow_graph") {
    return request.session().WithKept(
        [&](Kept& kept) { kept.graphs.erase(m.Text("dataflow_graph_id")); });
  }
  throw command.Refusal("command_type", "pipeline command");
}

}  // namespace headrace::connect
