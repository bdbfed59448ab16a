#pragma once

#include <map>
#include <string>

#include "connectors/parsers/schema_home.h"
#include "plan/environment.h"
#include "warehouse/access.h"
#include "warehouse/warehouse.h"

namespace headrace::warehouse {

/// What the names and paths in a piece of SQL mean.
struct Scope {
  /// `path`, from `base_folder` if it is relative.
  std::string Locate(const std::string& path) const;
  /// Whether the views and functions that it names may be what hides rows from the reader.
  bool IsRestricted() const { return !principal.empty() || definer; }

  catalog::SchemaName defaults;
  Options configuration;
  /// What `:name` stands for.
  Options parameters;
  /// Empty for the working folder.
  std::string base_folder;
  /// Whether `LIVE.t` means `t`.
  bool in_pipeline = false;
  /// For the user's own functions; may be empty.
  std::function<plan::FunctionBinder(const std::string& name)> find_function;
  /// For what a session has beside the catalog, and asked before that; may be empty.
  std::function<std::optional<plan::ResolvedQuery>(const plan::TableRequest&)> find_table;
  /// For sources of the project's own, which are read as table functions; may be empty, or give
  /// null. A flow's source may keep its schema in the folder.
  std::function<kernel::SourcePtr(const plan::TableFunctionRequest&, const std::string& folder)>
      find_source;
  /// Who asks; empty for whoever has the warehouse's files.
  std::string principal;
  /// Inside a view or a function: its owner, whose privileges count in place of the principal's.
  std::optional<std::string> definer;
  /// How many views and functions this lies in.
  int depth = 0;
  /// Whether a view is resolved only for `information_schema` to list its columns.
  bool lists_columns = false;
};

/// The tables, views and files that a warehouse gives to a query. One thread uses it at a time.
class WarehouseEnvironment : public plan::Environment {
 public:
  WarehouseEnvironment(Warehouse& warehouse, Scope scope)
      : warehouse_(warehouse), scope_(std::move(scope)) {}

  plan::FoundTable FindTable(const plan::TableRequest& request) override;
  kernel::SourcePtr CallTableFunction(const plan::TableFunctionRequest& request) override;
  sql::ExprPtr FindParameter(const std::string& name) const override;
  plan::FunctionBinder FindFunction(const std::string& name) const override;

  Settings settings() const override { return Settings::From(scope_.configuration); }
  std::string current_catalog() const override { return scope_.defaults.catalog; }
  std::string current_schema() const override { return scope_.defaults.schema; }

  Warehouse& warehouse() const { return warehouse_; }
  Scope& scope() { return scope_; }
  const Scope& scope() const { return scope_; }
  Access access() const { return {warehouse_, scope_.definer.value_or(scope_.principal)}; }
  /// The scope of the text of a stored view or function. Throws if they nest too deep.
  Scope Inside(const Securable& stored, catalog::SchemaName defaults) const;

 protected:
  /// `name` without a `LIVE.` that means nothing.
  sql::Name WithoutLive(sql::Name name) const;
  /// Through its row filter and masks: the catalog's, with those that are `declared`, if given.
  plan::FoundTable ReadDelta(const plan::TableRequest& request, const delta::LogPtr& log,
                             const catalog::TableName& name, const Schema& schema,
                             const catalog::Policies* declared = nullptr);

  /// Where a stream over `path` keeps its inferred schema; empty for nowhere.
  virtual std::string SchemaFolder(const std::string& /*path*/) const { return ""; }
  /// For from_json's `schemaLocationKey`.
  virtual connectors::SchemaHome HomeOfJson(const std::string& key) const;
  /// For the query of a view in the catalog.
  virtual std::shared_ptr<plan::Environment> ForView(Scope scope);
  /// Names beside the catalog's that a hint may suggest.
  virtual std::vector<std::string> OtherNames() const { return {}; }

 private:
  kernel::SourcePtr DeltaSource(const delta::LogPtr& log, const std::string& name,
                                const Schema& schema, const Options& options, bool streaming);
  kernel::SourcePtr ReadPath(const std::string& format, const plan::TableRequest& request);
  kernel::SourcePtr ReadFiles(const plan::TableFunctionRequest& request);
  kernel::SourcePtr ReadChanges(const plan::TableFunctionRequest& request);
  kernel::SourcePtr ReadEventLog(const plan::TableFunctionRequest& request);

  Warehouse& warehouse_;
  Scope scope_;
  /// One source for all plain mentions of a table, so that a query sees one version of it.
  std::map<std::string, kernel::SourcePtr> batch_sources_;
};

/// Whether `name` is format.`path`.
bool NamesPath(const sql::Name& name);

}  // namespace headrace::warehouse
