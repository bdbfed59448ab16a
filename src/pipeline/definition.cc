#include "pipeline/definition.h"

#include "base/log.h"
#include "base/overloaded.h"
#include "pipeline/project/notebooks.h"
#include "sql/script.h"
#include "types/setting_table.h"

namespace headrace::pipeline {
namespace {

using warehouse::Scope;
using Kind = DatasetDefinition::Kind;

QuerySupplier Supplying(const sql::QueryPtr& query) {
  return [query](plan::Environment&) { return query; };
}

/// Takes the statements of one file, in order.
class SqlSource {
 public:
  explicit SqlSource(Definition& definition)
      : definition_(definition), scope_(definition.project.scope) {}

  const Options& configuration() const { return scope_.configuration; }

  void Add(const sql::Statement& statement) {
    const Place& place = statement.place;
    std::visit(
        Overloaded{
            [&](const sql::CreateDataset& create) { AddTable(create, place); },
            [&](const sql::CreateView& create) {
              if (!create.schema_mode.empty() && create.schema_mode != "EVOLUTION") {
                throw Unsupported(fmt::format("WITH SCHEMA {} in a pipeline", create.schema_mode))
                    .Hint("a pipeline's view follows its query; make this one with `headrace sql`");
              }
              definition_.datasets.push_back({create.temporary ? Kind::kTemporaryView : Kind::kView,
                                              create.name,
                                              scope_,
                                              place,
                                              create.definition,
                                              false,
                                              {},
                                              Supplying(create.query),
                                              create.query_text});
            },
            [&](const sql::CreateFlow& create) {
              AddFlow(create.name.empty() ? create.target : create.name, create.target, create.flow,
                      place);
            },
            [&](const sql::CreateSink& create) {
              definition_.datasets.push_back({.kind = Kind::kSink,
                                              .name = create.name,
                                              .scope = scope_,
                                              .place = place,
                                              .sink = {Lower(create.format), create.options}});
            },
            [&](const sql::Set& set) {
              if (set.value) ApplySet(scope_.configuration, set.key, *set.value);
            },
            [&](const sql::Use& use) {
              scope_.defaults =
                  use.kind == sql::NamespaceKind::kSchema
                      ? scope_.defaults.Complete(use.name)
                      : scope_.defaults.Complete({sql::FormatName(use.name), "default"});
            },
            [&](const auto&) {
              throw Error("PIPELINE_SQL_GRAPH_ELEMENT_REGISTRATION_ERROR",
                          "a pipeline takes only definitions of streaming tables, materialized "
                          "views, views, sinks and flows, and SET and USE")
                  .Hint("run other statements with `headrace sql`");
            }},
        statement.node);
  }

 private:
  void AddTable(const sql::CreateDataset& create, const Place& place) {
    const bool streaming = create.kind == sql::CreateDataset::Kind::kStreamingTable;
    definition_.datasets.push_back({streaming ? Kind::kStreamingTable : Kind::kMaterializedView,
                                    create.name, scope_, place, create.definition,
                                    create.is_private, create.refresh_policy});
    if (create.flow) AddFlow(create.name, create.name, *create.flow, place);
  }

  void AddFlow(const sql::Name& name, const sql::Name& target, const sql::Flow& flow,
               const Place& place) {
    definition_.flows.push_back(
        {name, target, scope_, place, Supplying(flow.query), flow.once, flow.mode});
  }

  Definition& definition_;
  Scope scope_;
};

void AddStatements(SqlSource& source, std::string text, const std::string& file,
                   const Options& parameters) {
  sql::Script script(std::move(text), file, parameters);
  const auto warn_of_keys = [&] {
    for (const auto& [key, place] : script.undefined_keys()) {
      Warn(fmt::format(
          "{}: ${{{}}} has no value, and stands for nothing; set it with --conf {}=VALUE",
          place.ToString(), key, key));
    }
  };
  Place place;
  try {
    while (const std::optional<sql::Statement> statement = script.Next(source.configuration())) {
      place = statement->place;
      source.Add(*statement);
    }
  } catch (Error& error) {
    warn_of_keys();
    throw error.At(place);
  }
  warn_of_keys();
}

/// As on Databricks, a pipeline passes over the cells that start with a magic command.
void AddNotebook(Definition& definition, const SqlNotebook& notebook) {
  for (const auto& [place, command] : notebook.magic_cells)
    Warn(fmt::format("{}: a pipeline passes over this {} cell", place, command));
  SqlSource source(definition);
  for (const auto& [text, name] : notebook.parts)
    AddStatements(source, text, name, definition.project.scope.parameters);
}

}  // namespace

void AddSqlSource(Definition& definition, std::string text, const std::string& file) {
  AddNotebook(definition, {{{std::move(text), file}}});
}

Definition LoadDefinition(Project project, const PythonLoader& load_python) {
  Definition definition{std::move(project)};
  std::vector<std::string> sql, python;
  for (const std::string& path : definition.project.sources) {
    (SqlNotebook::Is(path) ? sql : python).push_back(path);
  }
  if (!python.empty() && !load_python) {
    throw Unsupported(fmt::format("Python sources and notebooks: {}", python[0]));
  }
  if (!python.empty()) load_python(definition, python);
  // Not before: for Python the program may start anew, and would warn again.
  CheckSettings(definition.project.scope.configuration);
  for (const std::string& path : sql) AddNotebook(definition, SqlNotebook::Read(path));
  return definition;
}

}  // namespace headrace::pipeline
